"""A report for programs: as JSON, and as one long CSV table with a row for each cell."""

import json
from collections.abc import Hashable, Iterator

from assessment.files.csv_export import write_csv
from assessment.report.model import Cell, Grid, Link, Number, Report
from assessment.report.terms import key_of
from assessment.statistics.figures import Figure

FIGURE_PARTS = ("value", "low", "high", "n", "unit", "reason")


def figure_parts(figure: Figure) -> list[float | str | None]:
    low, high = figure.interval or (None, None)
    return [figure.value, low, high, figure.n, figure.unit, figure.reason or None]


def write_json(report: Report) -> bytes:
    def plain(cell: Cell) -> object:
        if isinstance(cell, Figure):
            return dict(zip(FIGURE_PARTS, figure_parts(cell), strict=True))
        if isinstance(cell, Link):
            return {"text": cell.text, "link": cell.address}
        return key_of(cell) if isinstance(cell, str) else cell

    tables = {
        grid.key: {
            "section": section.title,
            "title": grid.title,
            "note": " ".join(filter(None, [section.caution, grid.note])),
            "columns": list(map(key_of, grid.columns)),
            "rows": [list(map(plain, row)) for row in grid.rows],
        }
        for section in report.parts
        for grid in map(Grid.with_deviations, section.grids)
    }
    content = {
        "title": report.title,
        **({"read_as": " ".join(report.reading)} if report.reading else {}),
        "notices": list(report.notices),
        **({"answer": report.opening.answer} if report.opening else {}),
        "findings": list(report.findings),
        "tables": tables,
        "omitted": report.omissions,
        "methods": report.methods,
    }
    text = json.dumps(content, ensure_ascii=False, indent=1, allow_nan=False)
    return text.encode(errors="replace")


def write_figures_csv(report: Report) -> bytes:
    def prose(key: str, *sentences: str) -> list[list[Hashable]]:
        return [[key, None, None, None, None, None, None, None, None, s] for s in sentences if s]

    rows = prose("read_as", *report.reading) + prose("notices", *report.notices)
    rows += prose("answer", report.opening.answer) if report.opening else []
    rows += prose("findings", *report.findings)
    rows += [row for grid in report.grids for row in _cells(grid.with_deviations())]
    rows += prose("omitted", *report.omissions) + prose("methods", report.methods)
    return write_csv(["table", "row", "column", *FIGURE_PARTS, "text"], rows)


def _cells(grid: Grid) -> Iterator[list[Hashable]]:
    for row in grid.rows:
        label = " / ".join(key_of(cell) for cell in row[: grid.labels] if cell is not None)
        for column, cell in list(zip(map(key_of, grid.columns), row, strict=True))[grid.labels :]:
            if isinstance(cell, Figure):
                yield [grid.key, label, column, *figure_parts(cell), None]
            elif isinstance(cell, int | float):
                number = float(cell) if isinstance(cell, Number) else cell
                yield [grid.key, label, column, number, *[None] * 6]
            elif cell is not None:
                yield [grid.key, label, column, *[None] * 6, key_of(cell)]
