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
# In a page's meta: the hash of the files that it was made from, and its class list's file name.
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


def page_metas(
    pairs: Pairs, sources: list[InputFile], table: InputFile | None
) -> dict[InputFile, dict[str, str]]:
    """For each image, what its page notes about the files that it was made from."""
    return _metas(pairs, sources, _base_name(table) if table else "")


def _metas(pairs: Pairs, sources: list[InputFile], used: str) -> dict[InputFile, dict[str, str]]:
    """The class list that was `used` counts, if it is among the files, and any that would be."""
    lists = sorted(digest(s.path) for s in sources if _is_class_list(s) or _base_name(s) == used)
    metas = {}
    for image, mask in pairs.items():
        parts = [_base_name(image), digest(image.path), digest(mask.path) if mask else "", *lists]
        metas[image] = {
            "folder": posixpath.dirname(image.name),
            _SOURCES: name_of("/".join(parts).encode(), ""),
            _CLASS_LIST: used,
        }
    return metas


def hashed_pages(session: Session, collection: Collection) -> list[Page]:
    """Those that `read_dataset` made, and so know the hash of their files."""
    return [page for page in pages_of(session, collection) if _SOURCES in page.meta]


def strays_beside(pages: Sequence[Page], path: Path) -> list[str] | None:
    """None unless `path` holds the files of these pages. Otherwise, its further, maskless images.

    Files are compared by content, so neither their times nor the import's options matter.
    """
    with unpacked([path]) as sources:
        pairs = paired(sources, [path], partial=True)
        strays: list[str] = []
        if all(page.mask for page in pages):
            strays = [image.name for image, mask in pairs.items() if not mask]
            pairs = {image: mask for image, mask in pairs.items() if mask}
        metas = _metas(pairs, sources, pages[0].meta[_CLASS_LIST])
    found = [Page(meta=meta) for meta in metas.values()]
    return strays if _sources_of(found) == _sources_of(pages) else None


def _sources_of(pages: Sequence[Page]) -> Counter[tuple[str, str | None]]:
    hashes = (page.meta[_SOURCES] for page in pages)
    return Counter(zip(hashes, folder_splits(pages), strict=True))
