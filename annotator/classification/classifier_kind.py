"""What a classifier's kinds of run share. Pages import it, so it reaches no model."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from sqlalchemy.orm import Session

from annotator.runs.kinds import RunKind
from annotator.runs.tables import Explanation, Run
from assessment.language import N_

if TYPE_CHECKING:
    from PIL.Image import Image

    from assessment.report.model import Section

ONLY_AS_BLIND = N_(
    "The explanations are finished pictures. They are shown at one size and without metadata, but "
    "are only as blind as their look: a colour map, a title or a style can give a method away."
)


class ClassifierKind(RunKind):
    run_page = "classification.show_run"
    #: Of the template that shows one explanation, in templates/classification/cells/.
    cell: str
    #: What its report must say, in English.
    caveats: tuple[str, ...] = ()

    def draw(
        self, session: Session, explanation: Explanation, candidate: int, side: int, **look: str
    ) -> "Image | None":
        """One explanation for the run's page, if it is an image. `look` is a view and a palette."""
        return None

    def sections(self, session: Session, run: Run, *, site: str, whole: bool) -> "list[Section]":
        from annotator.classification.report import sections

        return sections(session, run, self.caveats)

    def figures(self, session: Session, run: Run) -> Mapping[str, object]:
        from annotator.classification.report import figures

        return figures(session, run)
