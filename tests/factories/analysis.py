"""Small inputs for the statistics and the reports."""

from collections import namedtuple

import numpy as np
import pandas as pd

from assessment.factors import WITH_EXPLANATION, WITHOUT_EXPLANATION, YES_NO
from assessment.files.tables import to_truth
from assessment.judgments import Judgments
from assessment.records import FieldRecord, Scale
from assessment.report.terms import key_of
from assessment.statistics.answers import Answers
from assessment.statistics.figures import Figure

_DEFAULTS = {"role": "main"} | dict.fromkeys(["page", "method", "layer", "model", "target"], "")
_DEFAULTS |= {"correct": None, "explained": True, "group": "", "expected": None, "seconds": None}
_DEFAULTS |= {"metrics": {}, "skipped": False}
#: One judgment, which is easier to write and to change than columns are.
Rating = namedtuple(
    "Rating", ["item", "rater", "question", "value", *_DEFAULTS], defaults=_DEFAULTS.values()
)


def columns_of(ratings):
    rows = [rating._asdict() for rating in ratings]
    for row in rows:
        row["condition"] = WITH_EXPLANATION if row.pop("explained") else WITHOUT_EXPLANATION
        row["correct"] = YES_NO[row["correct"]]
    return Judgments.of(rows)


def rows_of(judgments):
    cells = {name: list(judgments[name]) for name in Rating._fields}
    cells |= {name: [cell or None for cell in cells[name]] for name in ("value", "expected")}
    cells["correct"] = map(to_truth, cells["correct"])
    cells["explained"] = (~judgments["condition"].equals(WITHOUT_EXPLANATION)).tolist()
    cells["seconds"] = [None if np.isnan(time) else time for time in judgments.seconds.tolist()]
    cells["skipped"] = judgments.skipped.tolist()
    cells["metrics"] = [
        {name: own[row] for name, own in judgments.metrics.items() if not np.isnan(own[row])}
        for row in range(len(judgments))
    ]
    return list(map(Rating._make, zip(*cells.values(), strict=True)))


def answers_of(matrix, scale=None, *, level="ordinal", pages=None):
    """From items × raters, with None for no answer."""
    scale = scale or sorted({value for row in matrix for value in row if value is not None})
    labels = tuple(str(float(value)) for value in scale)
    question = Scale(key="q", title="Q", labels=labels, scores=tuple(scale), level=level)
    ratings = [
        Rating(f"{i:06}", f"R{j}", "q", str(float(value)), page=str(pages[i]) if pages else "")
        for i, row in enumerate(matrix)
        for j, value in enumerate(row)
        if value is not None
    ]
    return Answers.of(question, columns_of(ratings))


def span(*words, text=None, status="ok", boxes=()):
    return FieldRecord(status, frozenset(words), (text,) if text else (), tuple(boxes))


def table_of(report, key):
    """A report's table as {row label: {column: cell}}; several labels make a tuple."""
    [grid] = [grid for grid in report.grids if grid.key == key]
    return {
        (key_of(row[0]) if grid.labels == 1 else tuple(map(key_of, row[: grid.labels]))): dict(
            zip(map(key_of, grid.columns), row, strict=True)
        )
        for row in grid.rows
    }


def figures_of(report):
    cells = (cell for grid in report.grids for row in grid.rows for cell in row)
    return [cell for cell in cells if isinstance(cell, Figure)]


def uneven_table():
    """Simulated raters, each with some of the items: three methods and two layers on 14 pages."""
    rng, rows = np.random.default_rng(3), []
    leniency, taste = rng.normal(0, 0.5, 9), rng.normal(0, 0.4, (9, 3))
    for page in range(14):
        ease, suited = rng.normal(0, 0.6), rng.normal(0, 0.4, 3)
        for number in range(9):
            method = number % 3
            layer = int(rng.random() < 0.2 + 0.3 * method)
            quality = 3 + 0.3 * method + 0.8 * layer + ease + suited[method] + rng.normal(0, 0.5)
            for rater in rng.permutation(9)[: rng.integers(1, 6)]:
                seen = quality + leniency[rater] + taste[rater, method] + rng.normal(0, 0.7)
                names = f"p{page}", f"p{page}-{number}", f"R{rater}", "abc"[method], f"L{layer}"
                rows.append((*names, int(np.clip(round(seen), 1, 6))))
    return pd.DataFrame(rows, columns=["page", "item", "rater", "method", "layer", "rating"])
