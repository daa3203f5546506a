"""The three kinds of run that explain a classifier."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from sqlalchemy.orm import Session

from annotator.runs.kinds import RunKind
from annotator.runs.tables import Run
from assessment.language import N_

if TYPE_CHECKING:
    from assessment.report.model import Section

_AT = "annotator.classification.commands"
_COMMANDS = {
    "run bring": (
        f"{_AT}.importing:bring",
        "Import a classifier's maps, token scores or pictures.",
    ),
}


class _Classified(RunKind):
    run_page = "classification.show_run"

    def sections(self, session: Session, run: Run, *, site: str, whole: bool) -> "list[Section]":
        from annotator.classification.report import sections

        return sections(session, run)

    def figures(self, session: Session, run: Run) -> Mapping[str, object]:
        from annotator.classification.report import figures

        return figures(session, run)


class Classification(_Classified):
    title = N_("Classification")
    jobs = ("explanation_import",)
    commands = _COMMANDS


class ScoredText(_Classified):
    title = N_("Scored text")


class FinishedPictures(_Classified):
    title = N_("Finished pictures")


CLASSIFICATION, TEXT, PICTURE = Classification(), ScoredText(), FinishedPictures()
