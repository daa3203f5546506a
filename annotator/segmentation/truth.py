"""A collection's classes and its pages' labels, as they are stored."""

from collections.abc import Sequence

import numpy as np

from annotator.core.files import FileStore
from annotator.formats.images import read_image
from annotator.pages.tables import Collection, Page
from xai_core.segmentation.classes import IGNORE
from xai_core.segmentation.masks import Labels


def class_names(collection: Collection) -> list[str]:
    return [entry.name for entry in collection.classes or ()]


def background_name(collection: Collection) -> str | None:
    return next((entry.name for entry in collection.classes or () if entry.background), None)


def load_labels(files: FileStore, page: Page, names: Sequence[str]) -> Labels | None:
    """A page's labels as positions in `names`. Any other class gets the label `len(names)`."""
    if page.mask is None:
        return None
    stored = class_names(page.collection)
    table = np.full(IGNORE + 1, IGNORE, np.uint8)
    table[: len(stored)] = [names.index(name) if name in names else len(names) for name in stored]
    return table.take(np.asarray(read_image(files.path(page.mask))))
