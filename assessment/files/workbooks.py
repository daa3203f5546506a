"""The cells of the one sheet of an XLSX workbook that holds a table."""

import io
import os
import pickle
import subprocess
import sys
import zipfile
from typing import Any

import numpy as np

from assessment.errors import AssessmentError
from assessment.files import limits, sheet_process
from assessment.files.cells import Grid, Merge, as_text
from assessment.language import gettext as _


def read_workbook(data: bytes, *, name: str, sheet: str | None) -> tuple[Grid, list[Merge], str]:
    """With the sheet's merged cells and its title."""
    titles, coded, merges = _read_apart(data, name, sheet)
    grids = {title: _grid(*each) for title, each in coded.items()}
    # A cover sheet or a page of notes has no second column, so it is no rival for the table.
    tables = [title for title, grid in grids.items() if (grid.filled() > 1).sum() > 1]
    if len(tables) > 1 or not grids:
        raise AssessmentError(
            _(
                "%(name)s has the sheets %(sheets)s. Save the table alone, or name its sheet.",
                name=name,
                sheets=", ".join(titles),
            ),
            "sheet",
        )
    title = tables[0] if tables else max(grids, key=lambda title: grids[title].filled().sum())
    return grids[title], merges[title], title


def _read_apart(data: bytes, name: str, sheet: str | None) -> Any:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise _unreadable(name) from None
    limits.check_size(unpacked, limits.MAX_UNPACKED, name)
    # Python itself passes over what is not text, such as a Path that a notebook has appended.
    folders = [folder for folder in sys.path if folder and isinstance(folder, str)]
    done = subprocess.run(
        [sys.executable, "-P", sheet_process.__file__],
        input=pickle.dumps((data, sheet, limits.MAX_CELLS)),
        capture_output=True,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(folders)},
    )
    if done.returncode == sheet_process.UNREADABLE:
        raise _unreadable(name)
    if done.returncode:
        far = _("A stray cell far from the table counts with all the cells between.")
        raise AssessmentError(f"{limits.too_large(name)} {far}")
    return pickle.loads(done.stdout)


def _unreadable(name: str) -> AssessmentError:
    return AssessmentError(
        _("%(name)s is not a readable XLSX workbook. Save it again as XLSX or CSV.", name=name)
    )


def _grid(values: list[Any], cells: Any, width: int) -> Grid:
    codes = np.frombuffer(cells, np.intc).reshape(-1, width or 1)
    return Grid.of_codes(list(map(as_text, values)), codes, np.arange(1, len(codes) + 1))
