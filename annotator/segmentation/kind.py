"""Segmentation as a kind of run."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.core.home import Home
from annotator.runs.kinds import OwnModel, PageExplainer, PictureChoice, RunKind
from annotator.runs.stored import ModelLayer
from annotator.runs.tables import Explanation, Model, Run, RunPage
from annotator.segmentation.stored import MapsSummary, source_of
from assessment.language import N_
from assessment.language import gettext as _

if TYPE_CHECKING:
    from assessment.report.model import Section

_AT = "annotator.segmentation.commands"
_COMMANDS = {
    "train segmentation": (f"{_AT}.models:train", "Train a U-Net on images and masks."),
    "model patches": (f"{_AT}.models:patches", "Measure how patch size disturbs a model."),
    "run segmentation": (f"{_AT}.runs:segmentation", "Make and score attribution maps."),
    "run maps": (f"{_AT}.runs:maps", "Import and score maps made elsewhere."),
}
_INVERTED = N_("the class's target is not positive, so its maps may be inverted")


class Segmentation(RunKind):
    title = N_("Segmentation")
    run_page = "segmentation.show_run"
    new_run_page = "segmentation.new_run"
    jobs = ("mask_import", "map_import", "unet_training", "patch_analysis")
    commands = _COMMANDS

    def page_explainer(self, home: Home, run: Run) -> PageExplainer:
        from annotator.segmentation.explaining import MapExplainer

        return MapExplainer(home, run)

    def sections(self, session: Session, run: Run, *, site: str, whole: bool) -> "list[Section]":
        from annotator.segmentation.report import sections

        return sections(session, run)

    def notices(self, session: Session, run: Run) -> list[str]:
        from annotator.segmentation.report import notices

        return notices(session, run)

    def figures(self, session: Session, run: Run) -> Mapping[str, object]:
        from annotator.segmentation.means import figures_of, tallies_of

        return asdict(figures_of(session, run, tallies_of(session, run)))

    def picture(self, session: Session, page: RunPage, chosen: PictureChoice) -> bytes:
        from annotator.segmentation.figure import grid_figure

        return grid_figure(session, page, chosen)

    def barred(self, session: Session, run: Run) -> dict[int, str]:
        query = select(Explanation.id, Explanation.target, RunPage.summary).join(RunPage)
        unratable = session.execute(query.where(RunPage.run_id == run.id, ~Explanation.ratable))
        return {
            number: _INVERTED
            for number, target, summary in unratable
            if target in summary.read(MapsSummary).flagged
        }

    def takes_model(self, own: OwnModel) -> bool:
        return True

    def add_model(self, session: Session, own: OwnModel) -> Model:
        from annotator.segmentation.commands.models import add

        return add(session, own)

    def layers(self, model: Model) -> dict[str, ModelLayer]:
        source = source_of(model)
        return {source.label_of(layer.name): layer for layer in source.layers}

    def held_out_score(self, model: Model) -> str | None:
        best = source_of(model).best
        return _("Accuracy %(value).3f", value=best.scores.accuracy) if best else None


SEGMENTATION = Segmentation()
