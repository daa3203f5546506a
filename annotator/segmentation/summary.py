"""Average a run's scores as the SegClarity paper's Table A1 does."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple


class Tally(NamedTuple):
    """Some maps of one method, layer and class, with each metric's sum and count where defined."""

    method: str
    layer: str
    target: str
    maps: int
    sums: Mapping[str, tuple[float, int]]


@dataclass(frozen=True)
class Mean:
    """The mean over all classes (A) and over foreground classes (fA), and the maps behind A."""

    all: float | None
    foreground: float | None
    maps: int


@dataclass(frozen=True)
class MethodSummary:
    method: str
    layer: str
    maps: int
    means: dict[str, Mean]


def summarise(
    tallies: Iterable[Tally], metrics: Sequence[str], *, background: str | None
) -> list[MethodSummary]:
    """One row for each method and layer.

    A class's score is its mean over the pages, and each class then weighs the same.
    """
    groups: dict[tuple[str, str], list[Tally]] = defaultdict(list)
    for tally in tallies:
        groups[tally.method, tally.layer].append(tally)
    return [
        MethodSummary(
            *key,
            maps=sum(tally.maps for tally in group),
            means={metric: _mean(group, metric, background) for metric in metrics},
        )
        for key, group in groups.items()
    ]


def _mean(tallies: list[Tally], metric: str, background: str | None) -> Mean:
    totals: dict[str, float] = defaultdict(float)
    counts: Counter[str] = Counter()
    for tally in tallies:
        total, count = tally.sums[metric]
        totals[tally.target] += total
        counts[tally.target] += count
    classes = {target: totals[target] / count for target, count in counts.items() if count}
    foreground = [mean for target, mean in classes.items() if target != background]
    return Mean(
        fmean(classes.values()) if classes else None,
        fmean(foreground) if foreground else None,
        counts.total(),
    )
