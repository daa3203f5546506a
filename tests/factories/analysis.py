"""Small inputs for the statistics and the reports."""

from assessment.answers import Answers
from assessment.figures import Figure
from assessment.records import FieldAnswer, Question, Rating
from assessment.report.terms import key_of


def answers_of(matrix, scale=None, *, level="ordinal", pages=None):
    """From items × raters, with None for no answer."""
    scale = scale or sorted({value for row in matrix for value in row if value is not None})
    labels = tuple(str(float(value)) for value in scale)
    question = Question(key="q", title="Q", labels=labels, scores=tuple(scale), level=level)
    ratings = [
        Rating(f"{i:06}", f"R{j}", "q", str(float(value)), page=str(pages[i]) if pages else "")
        for i, row in enumerate(matrix)
        for j, value in enumerate(row)
        if value is not None
    ]
    return Answers.of(question, ratings)


def span(*words, text=None, status="ok", boxes=()):
    return FieldAnswer(status, frozenset(words), (text,) if text else (), tuple(boxes))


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
