"""The one `.npz` file in which a run keeps the arrays of a page."""

import io
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy.orm import Session

from annotator.core.home import home_of
from annotator.runs.tables import RunPage


def pack(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    content = io.BytesIO()
    # `np.savez_compressed` has no fast level.
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for key, values in arrays.items():
            with archive.open(f"{key}.npy", "w") as member:
                np.save(member, values)
    return content.getvalue()


def unpack(session: Session, page: RunPage, key: str) -> NDArray[Any] | None:
    with np.load(home_of(session).files.path(page.file or "")) as arrays:
        values: NDArray[Any] | None = arrays.get(key)
    return values
