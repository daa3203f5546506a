"""The three kinds of run that explain a classifier."""

from typing import TYPE_CHECKING

from sqlalchemy.orm import Session

from annotator.classification.classifier_kind import ONLY_AS_BLIND, ClassifierKind
from annotator.core.home import Home
from annotator.runs.kinds import OwnModel, PageExplainer
from annotator.runs.stored import ModelLayer, OwnSource
from annotator.runs.tables import Explanation, Model, Run
from assessment.language import N_

if TYPE_CHECKING:
    from PIL.Image import Image


_AT = "annotator.classification.commands"
_COMMANDS = {
    "run classification": (f"{_AT}.explaining:classification", "Explain an image classifier."),
    "run bring": (
        f"{_AT}.importing:bring",
        "Import a classifier's maps, token scores or pictures.",
    ),
}


class Classification(ClassifierKind):
    title = N_("Classification")
    cell = "map"
    new_run_page = "classification.new_run"
    jobs = ("explanation_import", "classifier_adding")
    commands = _COMMANDS

    def draw(
        self, session: Session, explanation: Explanation, candidate: int, side: int, **look: str
    ) -> "Image":
        from annotator.classification.loading import draw_map

        return draw_map(session, explanation, candidate, side, **look)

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


class ScoredText(ClassifierKind):
    title = N_("Scored text")
    cell = "text"


class FinishedPictures(ClassifierKind):
    title = N_("Finished pictures")
    cell = "picture"
    caveats = (ONLY_AS_BLIND,)

    def draw(
        self, session: Session, explanation: Explanation, candidate: int, side: int, **look: str
    ) -> "Image":
        from annotator.classification.loading import load_picture

        return load_picture(session, explanation, candidate)


CLASSIFICATION, TEXT, PICTURE = Classification(), ScoredText(), FinishedPictures()
