"""Methods, metrics and answers in a report: people read their titles, and programs their keys."""

from collections.abc import Callable, Iterable
from typing import Self

from assessment.language import N_
from assessment.language import gettext as _
from assessment.titles import title

# The words that the presets store as answers.
_ANSWERS = {
    *(N_("right"), N_("wrong"), N_("unclear"), N_("yes"), N_("no")),
    *(N_("practitioner"), N_("researcher"), N_("other")),
}


class Term(str):
    """A title that remembers its key."""

    key: str

    def __new__(cls, text: str, key: str) -> Self:
        term = super().__new__(cls, text)
        term.key = key
        return term

    def __reduce__(self) -> tuple[type[Self], tuple[str, str]]:
        return type(self), (str(self), self.key)


def key_of(cell: object) -> str:
    return cell.key if isinstance(cell, Term) else str(cell)


def titled(keys: Iterable[str]) -> list[str]:
    """Methods or metrics."""
    return _terms(list(keys), title)


def worded(answers: Iterable[str]) -> list[str]:
    """Answers, of which those of the presets follow the reader's language."""
    return _terms(list(answers), lambda answer: _(answer) if answer in _ANSWERS else answer)


def _terms(keys: list[str], show: Callable[[str], str]) -> list[str]:
    texts = list(map(show, keys))
    # An imported "Grad-CAM" beside a run's own "gradcam" must stay apart from it.
    return list(map(Term, texts, keys)) if len(set(texts)) == len(set(keys)) else keys
