"""Average a run's scores as the SegClarity paper's Table A1 does."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple


class ScoredMap(NamedTuple):
    method: str
    layer: str
    target: str
    scores: Mapping[str, float | None]


@dataclass(frozen=True)
class Mean:
    """The mean over all classes (A) and over foreground classes (fA), and the maps behind A."""

    all: float | None
    foreground: float | None
    maps: int


@dataclass(frozen=True)
class Row:
    method: str
    layer: str
    maps: int
    means: dict[str, Mean]


def summarise(
    maps: Iterable[ScoredMap], metrics: Sequence[str], *, background: Collection[str]
) -> list[Row]:
    """One row for each method and layer.

    A class's score is its mean over the pages, and each class then weighs the same. Undefined
    scores are left out.
    """
    groups: dict[tuple[str, str], list[ScoredMap]] = defaultdict(list)
    for scored in maps:
        groups[scored.method, scored.layer].append(scored)
    return [
        Row(*key, len(group), {metric: _mean(group, metric, background) for metric in metrics})
        for key, group in groups.items()
    ]


def _mean(maps: list[ScoredMap], metric: str, background: Collection[str]) -> Mean:
    scores: dict[str, list[float]] = defaultdict(list)
    for scored in maps:
        if (score := scored.scores.get(metric)) is not None:
            scores[scored.target].append(score)
    classes = {target: fmean(values) for target, values in scores.items()}
    foreground = [mean for target, mean in classes.items() if target not in background]
    return Mean(
        fmean(classes.values()) if classes else None,
        fmean(foreground) if foreground else None,
        sum(map(len, scores.values())),
    )
