"""The figures of a segmentation run, for its page and for the terminal."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from annotator.jobs.tables import Job
from annotator.runs.operations import summaries_of
from annotator.runs.tables import Explanation, Run
from annotator.segmentation.stored import MapsSummary, settings_of
from annotator.segmentation.summary import MethodSummary, Tally, summarise
from xai_core.segmentation.catalogue import SCORES

if TYPE_CHECKING:
    from xai_core.segmentation.metrics.accuracy import Accuracy

ClassChoice = Literal["predicted", "in_mask"]
Tallies = list[tuple[Tally, bool]]

LOWER_IS_BETTER = ("infidelity", "sensitivity")


@dataclass(frozen=True)
class Results:
    """`skipped` and `flagged` count classes on pages: not predicted, and with a target <= 0."""

    metrics: list[str]
    tables: dict[ClassChoice, list[MethodSummary]]
    accuracy: "Accuracy | None"
    skipped: int
    flagged: int
    refused: list[str]


@dataclass(frozen=True)
class ClassMaps:
    """One page's maps of one class, by method and layer."""

    target: str
    maps: dict[tuple[str, str], Explanation]

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(method for method, _layer in self.maps))

    @property
    def layers(self) -> list[str]:
        return list(dict.fromkeys(layer for _method, layer in self.maps))


def maps_of(session: Session, run: Run, page_id: int, target: str | None) -> ClassMaps:
    """By default, of a foreground class that has maps."""
    query = select(Explanation).filter_by(run_id=run.id, page_id=page_id).order_by(Explanation.id)
    everything = session.scalars(query).all()
    settings = settings_of(run)
    foreground = (e.target for e in everything if e.target != settings.background)
    target = target or next(foreground, settings.names[0])
    return ClassMaps(target, {(e.method, e.layer): e for e in everything if e.target == target})


def latest_patches(session: Session, run: Run) -> Job | None:
    analyses = select(Job).where(
        Job.kind == "patch_analysis",
        Job.params["model_id"].as_integer() == run.model_id,
        Job.params["collection_id"].as_integer() == run.collection_id,
    )
    return session.scalar(analyses.order_by(Job.id.desc()).limit(1))


def results_of(session: Session, run: Run, tallies: Tallies) -> Results:
    notes = summaries_of(session, run, MapsSummary).values()
    metrics = [
        metric for metric in _asked(run) if any(tally.sums[metric][1] for tally, _ in tallies)
    ]
    chosen: dict[ClassChoice, list[Tally]] = {
        "predicted": [tally for tally, _in_mask in tallies],
        "in_mask": [tally for tally, in_mask in tallies if in_mask],
    }
    background = settings_of(run).background
    return Results(
        metrics,
        {
            choice: summarise(some, metrics, background=background)
            for choice, some in chosen.items()
        },
        _accuracy([note.confusion for note in notes if note.confusion]),
        skipped=sum(len(note.skipped) for note in notes),
        flagged=sum(len(note.flagged) for note in notes),
        refused=list(dict.fromkeys(reason for note in notes for reason in note.refused)),
    )


def _asked(run: Run) -> list[str]:
    settings = settings_of(run)
    asked = {"infidelity": settings.infidelity, "sensitivity": settings.sensitivity}
    return [*filter(asked.get, asked), *SCORES]


def tallies_of(session: Session, run: Run) -> Tallies:
    """Summed by the database, apart for the pages whose mask has the class and for the others."""
    metrics = _asked(run)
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

    from xai_core.segmentation.metrics.accuracy import segmentation_scores

    return segmentation_scores(np.sum(matrices, axis=0)) if matrices else None
