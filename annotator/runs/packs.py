"""The one `.npz` file in which a run keeps the arrays of a page.

Its members are compressed with Zstandard: deflating them would take half as long as making them.
"""

import io
import sys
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


def pack(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_ZSTANDARD, compresslevel=1) as archive:
        for key, values in arrays.items():
            with archive.open(f"{key}.npy", "w") as member:
                np.save(member, values)
    return content.getvalue()


def unpack(session: Session, page: RunPage, key: str) -> NDArray[Any] | None:
    with zipfile.ZipFile(home_of(session).files.path(page.file or "")) as archive:
        if f"{key}.npy" not in archive.namelist():
            return None
        with archive.open(f"{key}.npy") as member:
            values: NDArray[Any] = np.lib.format.read_array(member)
    return values
