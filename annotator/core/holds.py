"""When a stored file goes: as soon as no row names it and no work holds it.

Work holds a file from before it stores it until its rows are committed, and from before it deletes
rows until they are gone. What it held is looked at when the work ends or, if it was killed, at the
next start. No other file is ever removed unasked, so opening the wrong database harms none.
"""

import os
import shutil
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, select

from annotator.core.database import Base
from annotator.core.scratch import short_hash

if TYPE_CHECKING:
    from annotator.core.home import Home

# Folders of the cache whose entries are made from a stored file, and named by its hash.
_DERIVED = ("thumbnails", "kie")
_HASH_LENGTH = 64


def files_in_use(connection: Connection) -> set[str]:
    columns = [c for table in Base.metadata.sorted_tables for c in table.c if c.info.get("file")]
    return {name for column in columns for name in connection.scalars(select(column)) if name}


class Holds:
    """Each thread lists what it holds in a file of the process's scratch folder."""

    def __init__(self, home: "Home") -> None:
        self._home = home
        database = home.engine.url.render_as_string() if home.database_url else "SQLite"
        self._prefix = f"held-{short_hash(database)}-"

    def _own_list(self) -> Path:
        return self._home.scratch.path / f"{self._prefix}{threading.get_ident()}"

    def add(self, names: Iterable[str], *, durably: bool = False) -> None:
        self._home.scratch.folder()
        with self._home.lock(), self._own_list().open("a") as file:
            file.writelines(f"{name}\n" for name in names)
            if durably:
                file.flush()
                os.fsync(file)

    def forget(self) -> None:
        """Let go of this thread's files, all of which rows now name."""
        self._own_list().unlink(missing_ok=True)

    def release(self) -> int:
        """Let go of this thread's files. Returns how many were unused, and so removed."""
        return self._release([self._own_list()]) if self._own_list().exists() else 0

    def release_abandoned(self) -> bool:
        """Clear up after processes that were killed. Returns whether there were any."""
        found = False
        for folder in self._home.scratch.abandoned():
            found = True
            if lists := list(folder.glob(f"{self._prefix}*")):
                self._release(lists)
        return found

    def _release(self, lists: list[Path]) -> int:
        home = self._home
        with home.lock():
            # Lists before rows: work commits its rows before it lets go.
            others = set(home.scratch.root.glob("*/held-*")).difference(lists)
            unused = set(filter(home.files.is_name, _listed(lists) - _listed(others)))
            with home.engine.connect() as connection:
                unused -= files_in_use(connection)
            _remove_derived(home.cache, {name[:_HASH_LENGTH] for name in unused})
            for path in [*map(home.files.path, unused), *lists]:
                path.unlink(missing_ok=True)
        return len(unused)


def _listed(lists: Iterable[Path]) -> set[str]:
    names: set[str] = set()
    for path in lists:
        with suppress(FileNotFoundError):
            names.update(path.read_text().split())
    return names


def _remove_derived(cache: Path, hashes: set[str]) -> None:
    for folder in _DERIVED if hashes else ():
        for entry in (cache / folder).glob("*"):
            if entry.name[:_HASH_LENGTH] not in hashes:
                continue
            if entry.is_dir():
                shutil.rmtree(entry, ignore_errors=True)
            else:
                entry.unlink(missing_ok=True)
