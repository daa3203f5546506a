"""How alike two answers for one field of one page are. `None` where a measure does not apply."""

from collections.abc import Sequence

from assessment.records import Box, FieldRecord
from assessment.statistics.values import value_norm

STATUSES = ("ok", "absent", "string_na")
#: Two drawn boxes that overlap this much count as the same word.
SAME_BOX = 0.5


def is_present(answer: FieldRecord) -> bool:
    return answer.status != "absent"


def same_answer(a: FieldRecord, b: FieldRecord) -> bool:
    return same_status(a, b) and exact_span(a, b) is not False and string_match(a, b) is not False


def same_status(a: FieldRecord, b: FieldRecord) -> bool:
    return a.status == b.status


def span_jaccard(a: FieldRecord, b: FieldRecord) -> float | None:
    """Shared words over all words, where both find the field. Two empty spans are equal."""
    if not (is_present(a) and is_present(b)):
        return None
    shared = len(a.words & b.words) + _shared_boxes(a.boxes, b.boxes)
    union = len(a.words) + len(a.boxes) + len(b.words) + len(b.boxes) - shared
    return shared / union if union else 1.0


def exact_span(a: FieldRecord, b: FieldRecord) -> bool | None:
    jaccard = span_jaccard(a, b)
    return None if jaccard is None else jaccard == 1


def string_match(a: FieldRecord, b: FieldRecord) -> bool | None:
    """Whether the normalised values are the same, in any order, where both could read them.

    Programs join the words of one span in different orders, which is no annotator's doing.
    """
    if not (a.status == b.status == "ok" and a.values and b.values):
        return None
    if a.words and a.words == b.words and _bags(a.values) == _bags(b.values):
        return True
    return sorted(map(value_norm, a.values)) == sorted(map(value_norm, b.values))


def _bags(values: Sequence[str]) -> list[list[str]]:
    return sorted(sorted(value.split()) for value in values)


def box_iou(a: FieldRecord, b: FieldRecord) -> float | None:
    """Intersection over union of the drawn areas, where both drew."""
    return _iou(a.boxes, b.boxes) if a.boxes and b.boxes else None


def _iou(first: Sequence[Box], second: Sequence[Box]) -> float:
    import shapely

    a, b = (shapely.union_all([shapely.box(*box) for box in boxes]) for boxes in (first, second))
    union = a.union(b).area
    return float(a.intersection(b).area / union) if union else float(first == second)


def same_boxes(first: Sequence[Box], second: Sequence[Box]) -> bool:
    return len(first) == len(second) == _shared_boxes(first, second)


def _shared_boxes(first: Sequence[Box], second: Sequence[Box]) -> int:
    matches = [(a, b) for a in first for b in second if _iou([a], [b]) >= SAME_BOX]
    return min(len({a for a, _b in matches}), len({b for _a, b in matches}))
