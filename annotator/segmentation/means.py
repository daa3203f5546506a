"""Average a run's scores as the SegClarity paper's Table A1 does."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from annotator.runs.operations import summaries_of
from annotator.runs.tables import Explanation, Run
from annotator.segmentation.settings import settings_of
from annotator.segmentation.stored import MapsSummary
from xai_core.segmentation.catalogue import SCORES
from xai_core.segmentation.metrics.accuracy import Accuracy, segmentation_scores

LOWER_IS_BETTER = ("infidelity", "sensitivity")


class Tally(NamedTuple):
    """Some maps of one method, layer and class, with each metric's sum and count where defined."""

    method: str
    layer: str
    target: str
    maps: int
    sums: Mapping[str, tuple[float, int]]
    in_mask: bool = True


@dataclass(frozen=True)
class ClassMean:
    """The mean over all classes (A) and over foreground classes (fA), and the maps behind A."""

    all: float | None
    foreground: float | None
    maps: int


@dataclass(frozen=True)
class MethodMeans:
    method: str
    layer: str
    maps: int
    means: dict[str, ClassMean]


@dataclass(frozen=True)
class MapFigures:
    """`skipped` and `flagged` count classes on pages: not predicted, and with a target <= 0."""

    metrics: list[str]
    tables: dict[str, list[MethodMeans]]
    accuracy: Accuracy | None
    skipped: int
    flagged: int
    refused: list[str]


def figures_of(session: Session, run: Run, tallies: Sequence[Tally]) -> MapFigures:
    pages = summaries_of(session, run, MapsSummary).values()
    metrics = [name for name in _asked(run) if any(tally.sums[name][1] for tally in tallies)]
    chosen = {"predicted": tallies, "in_mask": [tally for tally in tallies if tally.in_mask]}
    background = settings_of(run).background
    matrices = [page.confusion for page in pages if page.confusion]
    return MapFigures(
        metrics,
        {key: summarise(some, metrics, background=background) for key, some in chosen.items()},
        segmentation_scores(np.sum(matrices, axis=0)) if matrices else None,
        skipped=sum(len(page.skipped) for page in pages),
        flagged=sum(len(page.flagged) for page in pages),
        refused=list(dict.fromkeys(reason for page in pages for reason in page.refused)),
    )


def _asked(run: Run) -> list[str]:
    settings = settings_of(run)
    asked = {"infidelity": settings.infidelity, "sensitivity": settings.sensitivity}
    return [*filter(asked.get, asked), *SCORES]


def tallies_of(session: Session, run: Run) -> list[Tally]:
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
        tallies.append(Tally(method, layer, target, maps, sums, bool(present)))
    return tallies


def summarise(
    tallies: Iterable[Tally], metrics: Sequence[str], *, background: str | None
) -> list[MethodMeans]:
    """One row for each method and layer.

    A class's score is its mean over the pages, and each class then weighs the same.
    """
    groups: dict[tuple[str, str], list[Tally]] = defaultdict(list)
    for tally in tallies:
        groups[tally.method, tally.layer].append(tally)
    return [
        MethodMeans(
            *key,
            maps=sum(tally.maps for tally in group),
            means={metric: _mean(group, metric, background) for metric in metrics},
        )
        for key, group in groups.items()
    ]


def _mean(tallies: list[Tally], metric: str, background: str | None) -> ClassMean:
    totals: dict[str, float] = defaultdict(float)
    counts: Counter[str] = Counter()
    for tally in tallies:
        total, count = tally.sums[metric]
        totals[tally.target] += total
        counts[tally.target] += count
    classes = {target: totals[target] / count for target, count in counts.items() if count}
    foreground = [mean for target, mean in classes.items() if target != background]
    return ClassMean(
        fmean(classes.values()) if classes else None,
        fmean(foreground) if foreground else None,
        counts.total(),
    )
