"""The store of imported and computed files, each named by the hash of its content."""

import hashlib
import os
import re
import secrets
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from annotator.core.errors import ConflictError
from assessment.language import gettext as _

_PARTIAL = ".partial-"
_NOTE = "writing-"
_WRITERS = 4
_CHUNK = 2**18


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


def name_of(content: bytes, suffix: str) -> str:
    return hashlib.sha256(content).hexdigest() + suffix


def name_of_copy(source: Path) -> str:
    return digest(source) + source.suffix.lower()


def _chunks(source: Path, name: str) -> Iterator[bytes]:
    """A stored file is never written again, so other content must not take its name."""
    read = hashlib.sha256()
    with source.open("rb") as file:
        while chunk := file.read(_CHUNK):
            read.update(chunk)
            yield chunk
    if not name.startswith(read.hexdigest()):
        raise ConflictError(_("%(name)s changed while it was read. Try again.", name=source))


@dataclass(frozen=True)
class FileStore:
    root: Path
    #: Keeps files that no row names yet from being removed.
    hold: Callable[[Iterable[str]], None] = lambda _names: None

    def put(self, content: bytes, suffix: str) -> str:
        """Store `content` once and return its name, which ends in `suffix` (".png")."""
        self.hold([name := name_of(content, suffix)])
        self._write(name, content)
        return name

    def copy(self, source: Path) -> str:
        """Store a file of any size and return its name."""
        self.hold([name := name_of_copy(source)])
        self._write(name, source)
        return name

    def put_all(self, contents: Mapping[str, bytes | Path]) -> None:
        """Store many under the names that the above would give. They wait for the disk together."""
        if not contents:
            return
        self.hold(contents)
        with ThreadPoolExecutor(_WRITERS) as threads:
            # The context holds the language of messages.
            writes = [
                threads.submit(copy_context().run, self._write, name, content)
                for name, content in contents.items()
            ]
            for write in writes:
                write.result()

    def _write(self, name: str, content: bytes | Path) -> None:
        if not self.path(name).exists():
            with replacing(self.path(name)) as file:
                file.writelines(_chunks(content, name) if isinstance(content, Path) else [content])

    @staticmethod
    def is_name(text: str) -> bool:
        return re.fullmatch(r"[0-9a-f]{64}(\.\w+)*", text) is not None

    def path(self, name: str) -> Path:
        return self.root / name[:2] / name

    def names(self) -> list[str]:
        return sorted(path.name for path in self.root.glob("??/[!.]*"))

    def is_intact(self, name: str) -> bool:
        return name.startswith(digest(self.path(name)))
