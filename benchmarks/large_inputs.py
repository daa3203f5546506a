"""Tables of millions of simulated ratings, in each layout and format."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from openpyxl import Workbook
from openpyxl.utils import get_column_letter

from assessment.files.ratings.table_options import Kind

Rows = Iterable[Sequence[str | int]]
_EACH = 6


class Table(NamedTuple):
    layout: Kind
    header: list[str]
    rows: Rows


def simulated(shape: str, ratings: int) -> Table:
    """`shape` is a layout, or `described`: a long table with pages, methods and 200 raters."""
    rng, items = np.random.default_rng(7), ratings // _EACH
    points = _points(rng, items, _EACH)
    if shape == "raters-in-columns":
        return wide("raters-in-columns", points, "item", "rater ")
    if shape == "raters-in-rows":
        return wide("raters-in-rows", _points(rng, ratings // 200, 200).T, "rater", "item ")
    if shape == "counts":
        return wide("counts", (points[..., None] == range(1, 8)).sum(axis=1), "item", "")
    if shape == "long":
        rows = ((f"s{i}", f"W{r}", p) for i, r, p in _shuffled(rng, points, 40))
        return Table("long", ["item", "rater", "value"], rows)
    described = (
        (f"s{i}", f"p{i // 4}", f"m{i % 4}", f"W{r}", p) for i, r, p in _shuffled(rng, points, 200)
    )
    return Table("long", ["item", "page", "method", "rater", "value"], described)


def classes(items: int, raters: int) -> Table:
    """The answers are 150 classes."""
    rng = np.random.default_rng(8)
    truth = rng.integers(150, size=(items, 1))
    given = np.where(rng.random((items, raters)) < 0.95, truth, (truth + 1) % 150)
    return wide("raters-in-columns", given, "item", "rater ")


def wide(layout: Kind, cells: np.ndarray, down: str, across: str) -> Table:
    header = [down, *(f"{across}{n + 1}" for n in range(cells.shape[1]))]
    return Table(layout, header, ((i, *own.data) for i, own in enumerate(cells)))


def _points(rng: np.random.Generator, items: int, raters: int) -> np.ndarray:
    seen = rng.normal(3, 1.3, (items, 1)) + rng.normal(0, 0.9, (items, raters))
    return np.asarray(np.clip(seen.round(), 0, 6) + 1, dtype=int)


def _shuffled(
    rng: np.random.Generator, points: np.ndarray, crowd: int
) -> Iterator[tuple[int, int, int]]:
    """Each rating's item, rater and answer."""
    first = rng.integers(crowd, size=(len(points), 1))
    step = rng.integers(1, crowd // _EACH + 1, (len(points), 1))
    raters = (first + step * range(_EACH)) % crowd
    item, turn = np.divmod(rng.permutation(points.size), _EACH)
    return zip(item.data, raters[item, turn].data, points[item, turn].data, strict=True)


def write(table: Table, path: Path) -> Path:
    """The end of the name chooses the format."""
    if path.suffix == ".xlsx":
        _write_workbook(table, path)
        return path
    if path.suffix == ".jsonl":
        records = (dict(zip(table.header, row, strict=True)) for row in table.rows)
        lines = (json.dumps(record) for record in records)
    else:
        lines = (",".join(map(str, row)) for row in _with_header(table))
    with path.open("w") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


def _with_header(table: Table) -> Iterator[Sequence[str | int]]:
    yield table.header
    yield from table.rows


def _write_workbook(table: Table, path: Path) -> None:
    """The cells must be numbers. openpyxl, which would take minutes, writes only the header."""
    book = Workbook()
    book.active.append(table.header)
    book.save(empty := io.BytesIO())
    letters = [get_column_letter(n + 1) for n in range(len(table.header))]
    cells = "".join(f'<c r="{a}{{0}}"><v>{{{n}}}</v></c>' for n, a in enumerate(letters, 1))
    row = f'<row r="{{0}}">{cells}</row>'
    with (
        zipfile.ZipFile(empty) as old,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as new,
    ):
        for name in old.namelist():
            start, tag, end = old.read(name).partition(b"</sheetData>")
            with new.open(name, "w") as part:
                part.write(start)
                for line, own in enumerate(table.rows if tag else (), 2):
                    part.write(row.format(line, *own).encode())
                part.write(tag + end)
