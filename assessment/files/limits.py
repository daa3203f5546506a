"""How large a table may be."""

from contextlib import suppress
from pathlib import Path

from assessment.errors import AssessmentError
from assessment.files.text import read_bytes
from assessment.language import gettext as _

MAX_BYTES = 100_000_000
MAX_CELLS = 30_000_000
MAX_UNPACKED = 5 * MAX_BYTES


def read_within_limit(path: Path) -> bytes:
    """A larger file is refused unread."""
    with suppress(OSError):  # Reading names the cause.
        check_size(path.stat().st_size, MAX_BYTES, str(path))
    return read_bytes(path)


def check_size(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise AssessmentError(too_large(name))


def check_cells(count: int, name: str) -> None:
    check_size(count, MAX_CELLS, name)


def too_large(name: str) -> str:
    return _(
        "%(name)s is too large: a table may have %(size)d MB (a workbook, %(unpacked)d MB "
        "once unpacked) and %(cells)d million cells.",
        name=name,
        size=MAX_BYTES // 10**6,
        unpacked=MAX_UNPACKED // 10**6,
        cells=MAX_CELLS // 10**6,
    )
