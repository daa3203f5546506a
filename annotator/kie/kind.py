"""Key information extraction as a kind of run."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from annotator.core.home import Home
from annotator.kie.checkpoints import save_checkpoints
from annotator.kie.stored import FieldsSummary, TaggerSource
from annotator.kie.tables import FrozenGold
from annotator.runs.kinds import PageExplainer, PictureChoice, RunKind
from annotator.runs.operations import summaries_of
from annotator.runs.tables import Explanation, Model, Run, RunPage
from assessment.language import N_

if TYPE_CHECKING:
    from assessment.report.model import Section

_AT = "annotator.kie.commands"
_COMMANDS = {
    "train kie": (f"{_AT}:train", "Fine-tune a layout model on a study's gold or rules."),
    "model kie": (f"{_AT}:add", "Register your own fine-tuned layout model."),
    "run kie": (f"{_AT}:explain", "Predict and explain fields, and score the explanations."),
    "run words": (f"{_AT}:words", "Import and score word scores made elsewhere."),
    "run drafts": (f"{_AT}:drafts", "Make a KIE run's predictions a study's drafts."),
    "run figures": (f"{_AT}:figures", "Write every figure of a KIE run to a CSV file."),
}


class FieldExtraction(RunKind):
    title = N_("Field extraction")
    run_page = "kie.show_run"
    model_page = "kie.show_model"
    new_run_page = "kie.new_run"
    jobs = ("kie_training", "kie_adding")
    commands = _COMMANDS

    def page_explainer(self, home: Home, run: Run) -> PageExplainer:
        from annotator.kie.explaining import page_explainer

        return page_explainer(home, run)

    def sections(self, session: Session, run: Run, *, site: str, whole: bool) -> "list[Section]":
        from annotator.kie.report import sections

        return sections(session, run, site=site, whole=whole)

    def stamp(self, session: Session, run: Run) -> int:
        return session.scalar(select(func.count()).where(FrozenGold.run_id == run.id)) or 0

    def notices(self, session: Session, run: Run) -> list[str]:
        from annotator.kie.report import notices

        return notices(session, run)

    def figures(self, session: Session, run: Run) -> Mapping[str, object]:
        from annotator.kie.results import records_of

        return records_of(session, run)

    def raw_csv(self, session: Session, run: Run) -> bytes:
        from annotator.kie.results import figures_csv

        return figures_csv(session, run)

    def picture(self, session: Session, page: RunPage, chosen: PictureChoice) -> bytes:
        from annotator.kie.figure import evidence_figure

        return evidence_figure(session, page, chosen)

    def barred(self, session: Session, run: Run) -> dict[int, str]:
        unratable = select(Explanation.id).filter_by(run_id=run.id, ratable=False)
        return dict.fromkeys(session.scalars(unratable), N_("the model predicted no value"))

    def measures_gold(self, run: Run) -> bool:
        return run.model is not None

    def measured_otherwise(self, session: Session, run: Run) -> set[tuple[int, str]]:
        summaries = summaries_of(session, run, FieldsSummary) if run.model else {}
        return {
            (page_id, field)
            for page_id, summary in summaries.items()
            for field, predicted in summary.fields.items()
            if not predicted.is_gold
        }

    def save_model(self, home: Home, model: Model, target: Path) -> None:
        save_checkpoints(home, model, target)

    def held_out_score(self, model: Model) -> str | None:
        from annotator.kie.extraction import pooled_f1

        f1 = pooled_f1(model.source.read(TaggerSource).outcomes)
        return None if f1 is None else f"F1 {f1}"


KIE = FieldExtraction()
