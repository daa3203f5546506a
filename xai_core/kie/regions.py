"""Plausibility: whether the best words lie on the value, or on a person's rationale (§3.3.1)."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np
import shapely

from xai_core.kie.measurements import Measurement
from xai_core.kie.options import KS
from xai_core.kie.pages import Box, Page, Truth, joined, lying_under
from xai_core.kie.ranking import WordScores, top_words


def plausibility(
    page: Page,
    scores: WordScores,
    reference: Sequence[int],
    *,
    drawn: Sequence[Box] = (),
    ignored: Iterable[int] = (),
    dilation: float = 0,
) -> dict[str, float]:
    """IoU@k by exact area, set F1@k and Hit@1; empty when there is no word to rank.

    `ignored` words are dropped before the top k are taken. `dilation` grows each reference box on
    every side by that share of its size, and words whose centres then lie inside join it (§5.2).
    So do words under a `drawn` box.
    """
    wanted = {*reference, *lying_under(drawn, page.boxes)}
    dropped = set(ignored) - wanted
    ranked = [word for word in top_words(scores) if word not in dropped]
    if not ranked:
        return {}
    region = _union([*(page.boxes[word] for word in reference), *drawn], dilation)
    if dilation:
        wanted |= {
            word for word in ranked if region.covers(shapely.box(*page.boxes[word]).centroid)
        }
    figures = {"hit@1": float(ranked[0] in wanted)}
    for k in KS:
        top = ranked[:k]
        marked = _union([page.boxes[word] for word in top])
        shared = marked.intersection(region).area
        if either := marked.area + region.area - shared:
            figures[f"iou@{k}"] = min(shared / either, 1.0)
        figures[f"f1@{k}"] = 2 * len(wanted.intersection(top)) / (len(top) + len(wanted))
    return figures


def measure_plausibility(
    page: Page, truth: Truth, field: str, scores: Mapping[str, WordScores], *, dilation: float = 0
) -> Iterator[Measurement]:
    """Each method against the field's value and, where one was marked, its rationale."""
    gold = truth[field]
    ignored = joined([span for each in truth.values() for span in each.secondary])
    references = (("value", gold.words, gold.drawn), ("rationale", gold.rationale, ()))
    for condition, words, drawn in references:
        for method in scores if words else ():
            figures = plausibility(
                page, scores[method], words, drawn=drawn, ignored=ignored, dilation=dilation
            )
            for metric, value in figures.items():
                yield Measurement("plausibility", method, condition, metric, value)


def _union(boxes: Iterable[Box], dilation: float = 0) -> shapely.Geometry:
    return _sorted_union(tuple(sorted(map(tuple, boxes))), dilation)


# Every method has the same reference, and many have the same best words.
@lru_cache(maxsize=256)
def _sorted_union(boxes: tuple[Box, ...], dilation: float) -> shapely.Geometry:
    edges = np.array(boxes, float).reshape(-1, 4)
    sizes = edges[:, 2:] - edges[:, :2]
    grown = (edges + dilation * np.hstack([-sizes, sizes]))[sizes.all(1)]
    shapes = shapely.box(*grown.T)
    return shapes[0] if len(shapes) == 1 else shapely.union_all(shapes)
