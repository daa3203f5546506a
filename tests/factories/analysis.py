"""Small inputs for the statistics and the reports."""

import numpy as np
import pandas as pd

from assessment.records import FieldRecord, Rating, Scale
from assessment.report.terms import key_of
from assessment.statistics.answers import Answers
from assessment.statistics.figures import Figure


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
    return Answers.of(question, ratings)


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
