"""The store of imported and computed files, each named by the hash of its content."""

import hashlib
import os
import re
import secrets
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

_PARTIAL = ".partial-"
_NOTE = "writing-"
_WRITERS = 4


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that appears whole, and on disk, or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.absolute().with_name(_PARTIAL + secrets.token_hex(8))
    # By this note, the next start finds the partial file of a process that was killed.
    with tempfile.NamedTemporaryFile(prefix=_NOTE, buffering=0) as note:
        note.write(bytes(partial))
        try:
            with open(partial, "xb", opener=_open_privately) as file:
                yield file
                _write_to_disk(file)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _write_to_disk(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file)
    if sys.platform == "darwin":
        import fcntl

        # There, fsync stops at the drive's cache. Shares have no cache to flush, and refuse this.
        with suppress(OSError):
            fcntl.fcntl(file, fcntl.F_FULLFSYNC)


def remove_partial_files(temporary_folder: Path) -> None:
    """Remove what `replacing` was writing for the process that had this temporary folder."""
    for note in temporary_folder.glob(f"{_NOTE}*"):
        with suppress(OSError):
            partial = Path(os.fsdecode(note.read_bytes()))
            if partial.name.startswith(_PARTIAL):
                partial.unlink()


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _name_of(content: bytes, suffix: str) -> str:
    return hashlib.sha256(content).hexdigest() + suffix


@dataclass(frozen=True)
class FileStore:
    root: Path
    #: Keeps files that no row names yet from being removed.
    hold: Callable[[Iterable[str]], None] = lambda _names: None

    def put(self, content: bytes, suffix: str) -> str:
        """Store `content` once and return its name, which ends in `suffix` (".png")."""
        self.hold([name := _name_of(content, suffix)])
        self._write(name, content)
        return name

    def put_all(self, files: Sequence[tuple[bytes, str]]) -> list[str]:
        """`put` for many contents with their suffixes, which wait for the disk together."""
        names = [_name_of(*file) for file in files]
        self.hold(names)
        contents = {name: content for name, (content, _suffix) in zip(names, files, strict=True)}
        with ThreadPoolExecutor(_WRITERS) as threads:
            list(threads.map(self._write, contents, contents.values()))
        return names

    def _write(self, name: str, content: bytes) -> None:
        if not self.path(name).exists():
            with replacing(self.path(name)) as file:
                file.write(content)

    def copy(self, source: Path) -> str:
        """Store a file of any size and return its name."""
        name = digest(source) + source.suffix.lower()
        self.hold([name])
        if not self.path(name).exists():
            with source.open("rb") as original, replacing(self.path(name)) as file:
                shutil.copyfileobj(original, file)
        return name

    @staticmethod
    def is_name(text: str) -> bool:
        return re.fullmatch(r"[0-9a-f]{64}(\.\w+)*", text) is not None

    def path(self, name: str) -> Path:
        return self.root / name[:2] / name

    def names(self) -> list[str]:
        return sorted(path.name for path in self.root.glob("??/[!.]*"))

    def is_intact(self, name: str) -> bool:
        return name.startswith(digest(self.path(name)))
