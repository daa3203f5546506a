"""The three kinds of run that explain a classifier."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from sqlalchemy.orm import Session

from annotator.core.home import Home
from annotator.runs.kinds import OwnModel, PageExplainer, RunKind
from annotator.runs.stored import ModelLayer, OwnSource
from annotator.runs.tables import Model, Run
from assessment.language import N_

if TYPE_CHECKING:
    from assessment.report.model import Section

_AT = "annotator.classification.commands"
_COMMANDS = {
    "run classification": (f"{_AT}.explaining:classification", "Explain an image classifier."),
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
    new_run_page = "classification.new_run"
    jobs = ("explanation_import", "classifier_adding")
    commands = _COMMANDS

    def page_explainer(self, home: Home, run: Run) -> PageExplainer:
        from annotator.classification.explaining import ClassExplainer

        return ClassExplainer(home, run)

    def takes_model(self, own: OwnModel) -> bool:
        from xai_core.classification.loading import is_classifier

        is_unet = own.source.endswith(".safetensors")
        return not is_unet and is_classifier(own.source, own.preprocessing)

    def add_model(self, session: Session, own: OwnModel) -> Model:
        from annotator.classification.commands.explaining import add

        return add(session, own)

    def layers(self, model: Model) -> dict[str, ModelLayer]:
        return {layer.name: layer for layer in model.source.read(OwnSource).layers}


class ScoredText(_Classified):
    title = N_("Scored text")


class FinishedPictures(_Classified):
    title = N_("Finished pictures")


CLASSIFICATION, TEXT, PICTURE = Classification(), ScoredText(), FinishedPictures()
