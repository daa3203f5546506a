"""A script that leaves no byte of a deleted row in a SQLite database or its WAL.

`secure_delete` zeroes a row where it lies. But when SQLite rearranges a page, old copies of rows
can stay in the unused gap between the page's cell pointers and its cells, where they outlive the
rows. VACUUM would remove them, but it stops every writer for seconds. This zeroes the gaps, which
the file format gives no meaning (sqlite.org/fileformat2.html, "B-tree Pages"), a slice at a time.

It prints the share that is done as it goes, and may be killed at any moment.
"""

import os
import sqlite3
import sys
import time
from contextlib import closing
from typing import BinaryIO

_SLICE_BYTES = 8 * 2**20
_PAUSE_SECONDS = 0.06
# By a page's first byte, the length of its header: interior pages, then leaves.
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
# Other pages start with a page number, whose first byte is 0 or 1 below this many pages.
_MOST_PAGES = 2**25


def scrub(path: str) -> None:
    # The file is closed last, since closing it ends the connections' locks.
    with (
        open(path, "r+b", buffering=0) as file,  # noqa: PTH123 - pathlib is slow to import
        closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as writer,
        closing(sqlite3.connect(path, timeout=0.1, isolation_level=None)) as checkpointer,
    ):
        page_bytes = _pragma(writer, "page_size")
        if _pragma(writer, "auto_vacuum") or _pragma(writer, "page_count") >= _MOST_PAGES:
            sys.exit("cannot be wiped, because it has auto_vacuum or too many pages.")
        checkpointer.execute("PRAGMA checkpoint_fullfsync=ON")
        # The first page holds only the schema.
        start = page_bytes
        while start < (size := _pragma(writer, "page_count") * page_bytes):
            if _scrub_slice(writer, checkpointer, file, start, page_bytes):
                start += _SLICE_BYTES
            if start < size:
                _pause(start / size)
        os.fsync(file)
        while _pragma(checkpointer, "wal_checkpoint(TRUNCATE)"):
            _pause(1)


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchall()[0][0])


def _pause(fraction: float) -> None:
    print(fraction, flush=True)
    time.sleep(_PAUSE_SECONDS)


def _scrub_slice(
    writer: sqlite3.Connection,
    checkpointer: sqlite3.Connection,
    file: BinaryIO,
    start: int,
    page_bytes: int,
) -> bool:
    """False if someone still reads an older state, so that the file is not the present one."""
    _is_checkpointed(checkpointer)  # Most of that work needs no lock.
    writer.execute("BEGIN IMMEDIATE")
    if not any(_is_checkpointed(checkpointer, after=wait) for wait in (0, 0.005, 0.01, 0.02)):
        writer.execute("ROLLBACK")
        return False
    # Nobody can write, and no checkpoint has anything left to copy, so the file stands still.
    file.seek(start)
    content = file.read(_SLICE_BYTES)
    for offset in range(0, len(content), page_bytes):
        at, gap = _gap(content[offset : offset + page_bytes])
        if gap.count(0) < len(gap):
            file.seek(start + offset + at)
            file.write(bytes(len(gap)))
    # A commit makes every connection drop the pages that it has cached, gaps and all.
    writer.execute(f"PRAGMA user_version={_pragma(writer, 'user_version')}")
    writer.execute("COMMIT")
    return True


def _is_checkpointed(connection: sqlite3.Connection, after: float = 0) -> bool:
    time.sleep(after)
    [(is_busy, written, copied)] = connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
    return bool(not is_busy and written == copied)


def _gap(page: bytes) -> tuple[int, bytes]:
    """Where the page's unused gap starts, and what it holds."""
    if page[0] not in _HEADER_BYTES:
        return 0, b""
    cells, first_cell = int.from_bytes(page[3:5]), int.from_bytes(page[5:7]) or 2**16
    start = _HEADER_BYTES[page[0]] + 2 * cells
    return start, page[start:first_cell]


if __name__ == "__main__":
    scrub(sys.argv[1])
