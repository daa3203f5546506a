"""The figures of a segmentation run, for its page and for the terminal."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from annotator.runs.tables import Explanation, Run, RunPage
from annotator.segmentation.summary import Row, Tally, summarise
from xai_core.segmentation.catalogue import SCORES

if TYPE_CHECKING:
    from xai_core.segmentation.accuracy import Accuracy

ClassChoice = Literal["predicted", "in_mask"]

LOWER_IS_BETTER = ("infidelity", "sensitivity")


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
    notes = session.scalars(select(RunPage.summary).filter_by(run_id=run.id)).all()
    asked = [*filter(run.settings.get, LOWER_IS_BETTER), *SCORES]
    tallies = _tallies(session, run, asked)
    metrics = [metric for metric in asked if any(tally.sums[metric][1] for tally, _ in tallies)]
    chosen: dict[ClassChoice, list[Tally]] = {
        "predicted": [tally for tally, _in_mask in tallies],
        "in_mask": [tally for tally, in_mask in tallies if in_mask],
    }
    background = run.settings["background"]
    return Results(
        metrics,
        {
            choice: summarise(some, metrics, background=background)
            for choice, some in chosen.items()
        },
        _accuracy([note["confusion"] for note in notes if "confusion" in note]),
        skipped=sum(len(note.get("skipped", ())) for note in notes),
        flagged=sum(len(note.get("flagged", ())) for note in notes),
        refused=list(dict.fromkeys(reason for note in notes for reason in note.get("refused", ()))),
    )


def _tallies(session: Session, run: Run, metrics: list[str]) -> list[tuple[Tally, bool]]:
    """Summed by the database, apart for the pages whose mask has the class and for the others."""
    in_mask = Explanation.data["in_mask"].as_boolean().label("in_mask")
    keys = in_mask, Explanation.method, Explanation.layer, Explanation.target
    scores = [Explanation.scores[metric].as_float() for metric in metrics]
    rows = session.execute(
        select(*keys, func.count(), *map(func.sum, scores), *map(func.count, scores))
        .where(Explanation.run_id == run.id)
        .group_by(*keys)
        .order_by(func.min(Explanation.id))
    )
    tallies = []
    for present, method, layer, target, maps, *figures in rows:
        totals, counts = figures[: len(metrics)], figures[len(metrics) :]
        sums = {m: (total or 0, n) for m, total, n in zip(metrics, totals, counts, strict=True)}
        tallies.append((Tally(method, layer, target, maps, sums), bool(present)))
    return tallies


def _accuracy(matrices: list[list[list[int]]]) -> "Accuracy | None":
    import numpy as np

    from xai_core.segmentation.accuracy import segmentation_scores

    return segmentation_scores(np.sum(matrices, axis=0)) if matrices else None
