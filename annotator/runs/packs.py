"""The one `.npz` file in which a run keeps the arrays of a page.

Its members are compressed with Zstandard: deflating them would take half as long as making them.
"""

import io
import sys
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy.orm import Session

from annotator.core.home import home_of
from annotator.runs.tables import RunPage

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile


class Pack:
    """Compresses each array as it is added."""

    def __init__(self) -> None:
        self._content = io.BytesIO()
        self._archive = zipfile.ZipFile(self._content, "w", zipfile.ZIP_ZSTANDARD, compresslevel=1)
        # If the page fails, the collector might close the content first, and the archive complain.
        self._close = weakref.finalize(self, self._archive.close)

    def add(self, key: str, values: NDArray[Any]) -> None:
        with self._archive.open(f"{key}.npy", "w") as member:
            np.save(member, values)

    def finish(self) -> bytes:
        self._close()
        return self._content.getvalue()


def pack(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    packed = Pack()
    for key, values in arrays.items():
        packed.add(key, values)
    return packed.finish()


def unpack(session: Session, page: RunPage, key: str) -> NDArray[Any] | None:
    with zipfile.ZipFile(home_of(session).files.path(page.file or "")) as archive:
        if f"{key}.npy" not in archive.namelist():
            return None
        with archive.open(f"{key}.npy") as member:
            values: NDArray[Any] = np.lib.format.read_array(member)
    return values
