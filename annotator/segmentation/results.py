"""The figures of a segmentation run, for its page and for the terminal."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.runs.tables import Explanation, Run, RunPage
from annotator.segmentation.summary import Row, ScoredMap, summarise
from assessment.language import N_

if TYPE_CHECKING:
    from xai_core.segmentation.accuracy import Accuracy

ClassChoice = Literal["predicted", "in_mask"]

METRIC_TITLES = {
    "infidelity": N_("Infidelity"),
    "sensitivity": N_("Max-sensitivity"),
    "pg": "PG",
    "ch": "CH",
    "acs": "ACS",
    "acs_otsu": N_("ACS, Otsu"),
}
LOWER_IS_BETTER = ("infidelity", "sensitivity")
METHOD_TITLES = {
    "gradcam": "Grad-CAM",
    "gradient_x_input": "Gradient × Input",
    "deeplift": "DeepLIFT",
    "lrp": "LRP",
    "rise": "RISE",
    "misure": "MiSuRe",
}


@dataclass(frozen=True)
class Results:
    """`skipped` and `flagged` count classes on pages: not predicted, and with a target <= 0."""

    metrics: list[str]
    tables: dict[ClassChoice, list[Row]]
    accuracy: "Accuracy | None"
    skipped: int
    flagged: int
    refused: list[str]


def results_of(session: Session, run: Run) -> Results:
    pages = select(RunPage.page_id, RunPage.summary).where(RunPage.run_id == run.id)
    notes = {row.page_id: row.summary for row in session.execute(pages)}
    rows = session.execute(
        select(
            Explanation.page_id,
            Explanation.method,
            Explanation.layer,
            Explanation.target,
            Explanation.scores,
        )
        .where(Explanation.run_id == run.id)
        .order_by(Explanation.id)
    )
    # A page that ends between the two queries is left for the next look.
    maps = [(notes[row[0]], ScoredMap._make(row[1:])) for row in rows if row[0] in notes]
    measured = {metric for _note, scored in maps for metric in scored.scores}
    metrics = [metric for metric in METRIC_TITLES if metric in measured]
    chosen: dict[ClassChoice, list[ScoredMap]] = {
        "predicted": [scored for _note, scored in maps],
        "in_mask": [scored for note, scored in maps if scored.target in note.get("in_mask", ())],
    }
    background = [run.settings["background"]]
    refused = (reason for note in notes.values() for reason in note.get("refused", ()))
    return Results(
        metrics,
        {
            choice: summarise(some, metrics, background=background)
            for choice, some in chosen.items()
        },
        _accuracy([note["confusion"] for note in notes.values() if "confusion" in note]),
        skipped=sum(len(note.get("skipped", ())) for note in notes.values()),
        flagged=sum(len(note.get("flagged", ())) for note in notes.values()),
        refused=list(dict.fromkeys(refused)),
    )


def _accuracy(matrices: list[list[list[int]]]) -> "Accuracy | None":
    import numpy as np

    from xai_core.segmentation.accuracy import segmentation_scores

    return segmentation_scores(np.sum(matrices, axis=0)) if matrices else None
