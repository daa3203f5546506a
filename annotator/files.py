"""The store of imported and computed files, each named by the hash of its content."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that appears whole, and on disk, or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".partial-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class FileStore:
    root: Path

    def put(self, content: bytes, suffix: str) -> str:
        """Store `content` once and return its name, which ends in `suffix` (".png")."""
        name = hashlib.sha256(content).hexdigest() + suffix
        if not self._refresh(name):
            with replacing(self.path(name)) as file:
                file.write(content)
        return name

    def copy(self, source: Path) -> str:
        """Store a file of any size and return its name."""
        name = digest(source) + source.suffix.lower()
        if not self._refresh(name):
            with source.open("rb") as original, replacing(self.path(name)) as file:
                shutil.copyfileobj(original, file)
        return name

    def _refresh(self, name: str) -> bool:
        """Whether the file is there. If so it now counts as new, which keeps pruning off it."""
        try:
            os.utime(self.path(name))
        except FileNotFoundError:
            return False
        return True

    @staticmethod
    def is_name(text: str) -> bool:
        return re.fullmatch(r"[0-9a-f]{64}(\.\w+)*", text) is not None

    def path(self, name: str) -> Path:
        return self.root / name[:2] / name

    def names(self) -> list[str]:
        return sorted(path.name for path in self.root.glob("??/[!.]*"))

    def is_intact(self, name: str) -> bool:
        return name.startswith(digest(self.path(name)))
