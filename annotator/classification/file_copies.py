"""Images that a generator or a data set gives as paths. It may write the next to the same file."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any

from annotator.classification.batches import snapshot


class _FileCopy(os.PathLike[str]):
    """Opens as a temporary copy, which lasts as long as this does, and prints as the original."""

    def __init__(self, original: str) -> None:
        handle, self._path = tempfile.mkstemp(Path(original).suffix, "blindmark-")
        os.close(handle)
        weakref.finalize(self, Path(self._path).unlink, missing_ok=True)
        self._original = original
        shutil.copyfile(original, self._path)

    def __fspath__(self) -> str:
        return self._path

    def __str__(self) -> str:
        return self._original


def image_snapshot(item: Any) -> Any:
    """`snapshot`, and of a path, its file as it is now."""
    # A file that cannot be read is refused later, by its position.
    if isinstance(item, str | os.PathLike) and os.access(item, os.R_OK) and Path(item).is_file():
        return _FileCopy(os.fspath(item))
    return snapshot(item)
