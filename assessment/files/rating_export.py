"""The raw export, one row a judgment."""

import math
from collections.abc import Hashable, Iterable, Sequence
from itertools import starmap

import numpy as np

from assessment.blinding import disclosed
from assessment.factors import YES_NO
from assessment.files.csv_export import write_csv
from assessment.files.ratings.declarations import DECLARED, declaration
from assessment.records import RatingStudy
from assessment.statistics.intervals import Floats

#: Then come any document, further factors and declarations, `background`, and the metrics.
_COLUMNS = (
    *("item", "page", "rater", "simulated", "group", "excluded", "role", "question", "value"),
    *("score", "applicable", "level", "scale", "expected", "seconds", "condition", "correct"),
    *("target", "model", "method", "layer"),
)
SKIPPED, BLANK = "skipped", "blank"


def further_columns(header: Sequence[str]) -> tuple[range, range] | None:
    """Where a raw export has further factors, and where metrics. `None` for any other table."""
    if tuple(header[: len(_COLUMNS)]) != _COLUMNS or "background" not in header:
        return None
    end = header.index("background")
    return range(len(_COLUMNS), end), range(end + 1, len(header))


def raw_csv(study: RatingStudy) -> bytes:
    """Everything that `blindmark agreement` needs to arrive at the report's figures again."""
    study = disclosed(study)
    questions, every = {question.key: question for question in study.questions}, study.judgments
    every = every.where(np.argsort(every["question"].each(list(questions).index), kind="stable"))
    rater, question, value = every["rater"], every["question"], every["value"]
    said = {key: declaration(scale) for key, scale in questions.items()}
    declared = [name for name in DECLARED if any(cells[name] for cells in said.values())]
    scores = {
        (q.key, label): score
        for q in study.questions
        for label, score in zip(q.labels, q.scores or (), strict=False)
    }
    for key in (key for key, scale in questions.items() if scale.kind == "number"):
        scores |= {(key, text): float(text) for text in value[question.equals(key)].present if text}
    applicable = zip(every.skipped.data, every["blank"], value, strict=True)
    made: dict[str, Iterable[Hashable]] = {
        "simulated": (YES_NO[name in study.facts.simulated] for name in rater),
        "excluded": map(study.excluded.get, rater),
        "score": map(scores.get, zip(question, value, strict=True)),
        "applicable": starmap(_applicable, applicable),
        "seconds": _numbers(every.seconds),
        "background": map(study.backgrounds.get, rater),
    }
    for name in ("level", "scale", *declared):
        made[name] = map({key: cells[name] for key, cells in said.items()}.get, question)
    further = [name for name in ("document", *every.factors) if any(every[name].present)]
    header = list(dict.fromkeys([*_COLUMNS, *further, *declared, "background"]))
    columns = [made.get(name) or every[name] for name in header]
    columns += map(_numbers, every.metrics.values())
    return write_csv([*header, *every.metrics], zip(*columns, strict=True))


def _applicable(is_skipped: int, blank: str, value: str) -> str:
    if is_skipped:
        return SKIPPED
    return BLANK if blank else YES_NO[bool(value)]


def _numbers(values: Floats) -> Iterable[float | None]:
    return (None if math.isnan(value) else value for value in values.data)
