"""Each process's temporary files, in a folder of the home that a later process can clear away.

A process keeps a lock for as long as it lives. So a folder whose lock can be taken was abandoned.
"""

import hashlib
import secrets
import shutil
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from annotator.core.files import remove_partial_files

# Not every share passes locks on from one machine to the next.
_OTHER_MACHINE_SECONDS = 7 * 24 * 3600


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


class Scratch:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._machine = short_hash(socket.gethostname())
        self.path = root / f"{self._machine}-{secrets.token_hex(4)}"
        self._lock = _lock_of(self.path)
        self._making = threading.Lock()

    def folder(self) -> Path:
        """This process's own, made on first use."""
        with self._making:
            if not self._lock.is_locked:
                self.root.mkdir(exist_ok=True)
                self._lock.acquire()
            self.path.mkdir(exist_ok=True)
        return self.path

    @contextmanager
    def subfolder(self) -> Iterator[Path]:
        """Removed after the block. The system's temporary folder may be too small for weights."""
        with tempfile.TemporaryDirectory(dir=self.folder(), ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    @contextmanager
    def as_temporary_folder(self) -> Iterator[None]:
        """Have `tempfile` work here, for us and for every library."""
        before, tempfile.tempdir = tempfile.tempdir, str(self.folder())
        try:
            yield
        finally:
            tempfile.tempdir = before

    def abandoned(self) -> Iterator[Path]:
        """The folders of processes that were killed. Each is removed once it has been looked at."""
        for folder in self.root.glob("*/"):
            with suppress(Timeout, FileNotFoundError):
                is_old = time.time() - folder.stat().st_mtime > _OTHER_MACHINE_SECONDS
                if folder != self.path and (is_old or folder.name.startswith(self._machine)):
                    lock = _lock_of(folder)
                    with lock.acquire(blocking=False):
                        yield folder
                        _remove(folder)
                    Path(lock.lock_file).unlink(missing_ok=True)

    def close(self) -> None:
        if self._lock.is_locked:
            _remove(self.path)
            self._lock.release()
            Path(self._lock.lock_file).unlink(missing_ok=True)


def _lock_of(folder: Path) -> BaseFileLock:
    return FileLock(folder.with_suffix(".lock"), thread_local=False)


def _remove(folder: Path) -> None:
    remove_partial_files(folder)
    shutil.rmtree(folder, ignore_errors=True)
