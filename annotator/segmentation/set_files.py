"""A data set's files: which go together, and whether they are those that were imported."""

import posixpath
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.files import digest, name_of
from annotator.formats.folders import IMAGE_SUFFIXES, InputFile, gather, tidy_name
from annotator.pages.operations import pages_of
from annotator.pages.tables import Collection, Page
from annotator.segmentation.splits import folder_splits
from assessment.language import gettext as _
from xai_core.segmentation.datasets import is_cityscapes, pair_masks

_SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")
# In a page's meta: the hash of the files that it was made from, and its class list's name and hash.
_SOURCES, _CLASS_LIST = "label_sources_sha256", "label_class_list"

Pairs = dict[InputFile, InputFile | None]


@contextmanager
def unpacked(paths: Sequence[Path]) -> Iterator[list[InputFile]]:
    """The files in `paths` and in their archives, all of which must be readable."""
    with tempfile.TemporaryDirectory(prefix="blindmark-") as scratch:
        sources, skips = gather(paths, Path(scratch))
        if skips:
            raise UserError(skips[0].reason)
        yield sources


def paired(sources: list[InputFile], paths: Sequence[Path], *, partial: bool) -> Pairs:
    pictures = [s for s in sources if PurePosixPath(s.name).suffix.lower() in IMAGE_SUFFIXES]
    # The folder that holds everything may have any name, even "masks".
    top = posixpath.commonpath([posixpath.dirname(s.name) for s in pictures] or [""])
    named = {posixpath.relpath(source.name, top or "."): source for source in pictures}
    pairs, orphans = pair_masks(named)
    if not pairs:
        names = ", ".join(path.name for path in paths[:3])
        raise UserError(_("There are no images in %(names)s.", names=names))
    bare = [image for image, mask in pairs.items() if mask is None]
    if not partial and (orphans or 0 < len(bare) < len(pairs)):
        message = _(
            "%(name)s has no image or mask of the same name to go with it. Add that file, or "
            "allow a partial set: images without masks, and masks without images.",
            name=named[(orphans or bare)[0]].name,
        )
        raise UserError(message)
    return {named[image]: named[mask] if mask else None for image, mask in pairs.items()}


def class_list_of(
    sources: list[InputFile], mask: InputFile, class_file: Path | None
) -> InputFile | None:
    """None for Cityscapes, whose classes are known."""
    if class_file:
        return InputFile(class_file, tidy_name(class_file.name))
    found = list(filter(_is_class_list, sources))
    if not found and is_cityscapes(mask.name):
        return None
    found = found or [s for s in sources if s.name.lower().endswith(_SHEET_SUFFIXES)]
    if len(found) != 1:
        message = _(
            "The masks, such as %(name)s, need one class list beside them: a table called "
            "classes.csv with the columns name, and color or id.",
            name=mask.name,
        )
        raise UserError(message)
    return found[0]


def _is_class_list(source: InputFile) -> bool:
    name = _base_name(source).lower()
    return name.startswith("class") and name.endswith((*_SHEET_SUFFIXES, ".txt"))


def _base_name(source: InputFile) -> str:
    return posixpath.basename(source.name)


def page_metas(pairs: Pairs, table: InputFile | None) -> dict[InputFile, dict[str, str]]:
    """For each image, what its page notes about the files that it was made from."""
    listed = {_CLASS_LIST: f"{_base_name(table)}/{digest(table.path)}" if table else ""}
    metas = {}
    for image, mask in pairs.items():
        parts = [_base_name(image), digest(image.path), digest(mask.path) if mask else ""]
        own = name_of("/".join(parts).encode(), "")
        metas[image] = {"folder": posixpath.dirname(image.name), _SOURCES: own} | listed
    return metas


def hashed_pages(session: Session, collection: Collection) -> list[Page]:
    """Those that `read_dataset` made, and so know the hash of their files."""
    return [page for page in pages_of(session, collection) if _SOURCES in page.meta]


def strays_beside(pages: Sequence[Page], path: Path) -> list[str] | None:
    """None unless `path` holds the files of these pages. Otherwise, its further images.

    Files are compared by content, so neither their times nor the import's options matter.
    """
    list_name, _slash, list_hash = pages[0].meta[_CLASS_LIST].partition("/")
    with unpacked([path]) as sources:
        lists = {digest(source.path) for source in sources if _base_name(source) == list_name}
        metas = page_metas(paired(sources, [path], partial=True), None)
    known = {page.meta[_SOURCES] for page in pages}
    found = [Page(meta=meta) for meta in metas.values() if meta[_SOURCES] in known]
    strays = [image for image, meta in metas.items() if meta[_SOURCES] not in known]
    # Beside the imported images, a further one is a new page. Elsewhere it was not asked for.
    folders = {page.meta["folder"] for page in found}
    is_grown = any(metas[image]["folder"] in folders for image in strays)
    if is_grown or (lists and list_hash not in lists) or _sources_of(found) != _sources_of(pages):
        return None
    return [image.name for image in strays]


def _sources_of(pages: Sequence[Page]) -> Counter[tuple[str, str | None]]:
    hashes = (page.meta[_SOURCES] for page in pages)
    return Counter(zip(hashes, folder_splits(pages), strict=True))
