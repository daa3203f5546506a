"""The raw export, one row a judgment."""

import math
from collections.abc import Callable, Hashable, Sequence
from itertools import chain

import numpy as np

from assessment.blinding import disclosed
from assessment.factors import YES_NO
from assessment.files.csv_columns import Coded, write_columns
from assessment.files.ratings.declarations import DECLARED, declaration
from assessment.judgments import Column
from assessment.records import RatingStudy
from assessment.statistics.arrays import Floats
from assessment.statistics.inference.groupings import last_rows

#: Then come any document, further factors and declarations, `background`, and the metrics.
_COLUMNS = (
    *("item", "page", "rater", "simulated", "group", "excluded", "role", "question", "value"),
    *("score", "applicable", "level", "scale", "expected", "seconds", "condition", "correct"),
    *("target", "model", "method", "layer"),
)
SKIPPED, BLANK = "skipped", "blank"


def further_columns(header: Sequence[str]) -> tuple[list[int], list[int]] | None:
    """Where a raw export has further factors, and where metrics. `None` for any other table.

    Columns that were put in front, as pandas puts its index, are neither.
    """
    if not {*_COLUMNS, "background"} <= set(header):
        return None
    start, end = header.index(_COLUMNS[-1]), header.index("background")
    own = [i for i in range(start, len(header)) if header[i] not in _COLUMNS]
    return ([i for i in own if i < end], [i for i in own if i > end]) if start < end else None


def is_altered_export(header: Sequence[str]) -> bool:
    """Whether it has titles that only a raw export has together, but cannot be read as one."""
    telling = {"item", "rater", "role", "question", "value", "applicable", "level"}
    return telling <= set(header) and not further_columns(header)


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
    skipped = Column(["", SKIPPED], every.skipped.view(np.uint8))
    made = {
        "simulated": _derived(lambda name: YES_NO[name in study.facts.simulated], rater),
        "excluded": _derived(study.excluded.get, rater),
        "score": _derived(lambda *answer: scores.get(answer), question, value),
        "applicable": _derived(_applicable, skipped, every["blank"], value),
        "seconds": _numbers(every.seconds),
        "background": _derived(study.backgrounds.get, rater),
    }
    for name in ("level", "scale", *declared):
        made[name] = _derived({key: cells[name] for key, cells in said.items()}.get, question)
    further = [name for name in ("document", *every.factors) if any(every[name].present)]
    header = list(dict.fromkeys([*_COLUMNS, *further, *declared, "background"]))
    columns = (made.get(name) or Coded(every[name].names, every[name].codes) for name in header)
    metrics = map(_numbers, every.metrics.values())
    return write_columns([*header, *every.metrics], chain(columns, metrics))


def _derived(make: Callable[..., Hashable], *columns: Column) -> Coded:
    examples = last_rows(kind := Column.kinds(*columns))
    return Coded(list(map(make, *(column[examples] for column in columns))), kind)


def _applicable(skipped: str, blank: str, value: str) -> str:
    return skipped or (BLANK if blank else YES_NO[bool(value)])


def _numbers(values: Floats) -> Coded:
    numbers, codes = np.unique(values, return_inverse=True)
    return Coded([None if math.isnan(number) else number for number in numbers.tolist()], codes)
