"""Images in a folder for each class: their collection, and the truth that the folders give."""

import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from pathlib import Path, PurePosixPath

from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.files import digest
from annotator.core.terminal import collection_name
from annotator.formats.folders import gather
from annotator.pages.operations import collection_named, pages_of
from annotator.pages.tables import Page
from assessment.files.tables import fold, natural_order
from assessment.language import gettext as _

_WORDNET = re.compile(r"(n\d{8}) (.+)")
_NAMED = 5


def collection_name_for(session: Session, path: Path) -> str:
    """The folder's name, numbered if that collection holds a page that the folder does not.

    Every data set has a folder called val, and a picture that was moved has another class.
    """
    own, files = collection_name([path]), None
    for name in (f"{own} ({number})" if number > 1 else own for number in count(1)):
        if (collection := collection_named(session, name)) is None:
            break
        files = _files_in(path) if files is None else files
        pages = pages_of(session, collection)
        if all((page.meta.get("file"), _scan_of(page)) in files for page in pages):
            break
    return name


def _files_in(path: Path) -> set[tuple[str, str]]:
    with tempfile.TemporaryDirectory(prefix="blindmark-") as scratch:
        return {(file.name, digest(file.path)) for file in gather([path], Path(scratch))[0]}


def _scan_of(page: Page) -> str:
    return (page.origin or "").partition(":")[0]


def folder_of(page: Page) -> str:
    """The one that the image lay directly in."""
    return PurePosixPath(page.meta.get("folder", "")).name


def class_finder(classes: Sequence[str]) -> Callable[[str], int | None]:
    """By a whole name, or a part that no other has: "n02123045 tabby, tabby cat" has three."""
    whole: dict[str, set[int]] = defaultdict(set)
    parts: dict[str, set[int]] = defaultdict(set)
    for index, name in enumerate(classes):
        whole[fold(name)].add(index)
        for part in _WORDNET.sub(r"\1,\2", name).split(","):
            parts[fold(part)].add(index)

    def find(folder: str) -> int | None:
        if folder in classes:
            return classes.index(folder)
        found = whole.get(fold(folder)) or parts.get(fold(folder)) or set()
        return min(found) if len(found) == 1 else None

    return find


def names_from_folders(pages: Iterable[Page], class_count: int) -> list[str]:
    """For a model with no names: the folders, in the order of ImageFolder, if they are as many."""
    names = sorted({folder_of(page) for page in pages})
    if len(names) != class_count or "" in names:
        return []
    if names != sorted(names, key=str.casefold) or names != natural_order(names):
        message = _(
            "The model does not name its classes, and programs sort these folders in different "
            "ways: %(names)s. Add the model with a class list.",
            names=_some(names),
        )
        raise UserError(message)
    return names


def unmatched_note(pages: Iterable[Page], classes: Sequence[str]) -> list[str]:
    find = class_finder(classes)
    folders = Counter(map(folder_of, pages))
    lost = {name: size for name, size in folders.items() if name and find(name) is None}
    if not lost:
        return []
    note = _(
        "These folders do not name one class of the model, so their pages (%(count)d) have no "
        "truth: %(folders)s. Its classes are: %(classes)s.",
        count=sum(lost.values()),
        folders=_some(list(lost)),
        classes=_some(classes),
    )
    return [note]


def _some(names: Sequence[str]) -> str:
    return ", ".join(f"“{name}”" for name in names[:_NAMED]) + ", …" * (len(names) > _NAMED)
