"""The one way to look up a kind: a question, a task, a stimulus, a run, a study or a job."""

from pkgutil import resolve_name
from typing import Generic, TypeVar

from assessment.errors import AssessmentError
from assessment.language import gettext as _

Kind = TypeVar("Kind")


class Kinds(dict[str, str], Generic[Kind]):
    """Stable names, each with the "module:attribute" that is imported when it is first used."""

    def load(self, name: str) -> Kind:
        if name not in self:
            raise AssessmentError(
                _(
                    "There is no kind “%(name)s”. Choose from: %(names)s.",
                    name=name,
                    names=", ".join(self),
                )
            )
        kind: Kind = resolve_name(self[name])
        return kind
