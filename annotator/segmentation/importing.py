"""Import images, their masks and a class list as a collection: all of it, or nothing."""

import io
import posixpath
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from PIL import Image
from sqlalchemy.orm import Session

from annotator.core.errors import ConflictError, UserError
from annotator.core.files import FileStore, digest, name_of
from annotator.formats.folders import IMAGE_SUFFIXES, InputFile, gather, tidy_name
from annotator.formats.scans import single_picture
from annotator.jobs import uploads
from annotator.jobs.steps import Work
from annotator.pages.operations import collection_named, ensure_collection, pages_of
from annotator.pages.tables import Collection, MaskClass, Page
from annotator.segmentation.class_lists import ClassFile, read_class_file
from annotator.segmentation.jobs import MaskImport
from annotator.segmentation.settings import Importing
from annotator.segmentation.splits import folder_splits
from annotator.segmentation.value_images import read_mask
from assessment.language import gettext as _
from xai_core.segmentation.classes import IGNORE, ClassList, Code
from xai_core.segmentation.datasets import cityscapes_classes, is_cityscapes, pair_masks
from xai_core.segmentation.masks import Labels, MaskDecoder

_SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")
# In a page's meta: the hash of the files that it was made from, and its class list's file name.
_SOURCES, _CLASS_LIST = "label_sources_sha256", "label_class_list"


@dataclass(frozen=True)
class Dataset:
    """Pages that are in no collection yet, with their files already stored."""

    pages: list[Page]
    classes: ClassList | None
    notes: Sequence[str] = ()


@contextmanager
def unpacked(paths: Sequence[Path]) -> Iterator[list[InputFile]]:
    """The files in `paths` and in their archives, all of which must be readable."""
    with tempfile.TemporaryDirectory(prefix="blindmark-") as scratch:
        sources, skips = gather(paths, Path(scratch))
        if skips:
            raise UserError(skips[0].reason)
        yield sources


@contextmanager
def staging(files: FileStore) -> Iterator[FileStore]:
    """A store whose content moves to `files` only if the block succeeds."""
    with tempfile.TemporaryDirectory(prefix="blindmark-") as scratch:
        staged = FileStore(Path(scratch))
        yield staged
        for name in staged.names():
            files.copy(staged.path(name))


def read_dataset(
    files: FileStore,
    paths: Sequence[Path],
    options: Importing,
    *,
    class_file: Path | None = None,
    needs_masks: bool = True,
    report: Callable[[float], None],
) -> Dataset:
    """Without a `class_file`, the class list is looked for among the files."""
    with unpacked(paths) as sources, staging(files) as staged:
        pairs = _pair(sources, paths, partial=options.partial)
        masks = [mask for mask in pairs.values() if mask]
        if not masks:
            _check_no_masks(list(pairs), paths, needs_masks=needs_masks)
        table = _class_list(sources, masks[0], class_file) if masks else None
        listed = _classes(table, options) if masks else None
        decoder = listed and MaskDecoder(listed.classes)
        table_name = _base_name(table) if table else ""
        lists = _list_hashes(sources, table_name)
        pages: list[Page] = []
        for name, (image, mask) in zip(_page_names(list(pairs)), pairs.items(), strict=True):
            page = _page(staged, name, image)
            page.meta |= {_SOURCES: _hash_of(image, mask, lists), _CLASS_LIST: table_name}
            if mask and decoder:
                page.mask = store_labels(staged, _labels(page, mask, decoder))
            pages.append(page)
            report(len(pages) / len(pairs))
        if not (listed and decoder):
            return Dataset(pages, None)
        _check_values(listed, decoder.used, masks[0])
    return Dataset(pages, listed.classes, listed.notes)


def _check_no_masks(images: list[InputFile], paths: Sequence[Path], *, needs_masks: bool) -> None:
    """Where masks are optional, pictures that share a name may still be an image and its mask."""
    stems = {PurePosixPath(image.name).stem for image in images}
    if needs_masks or len(stems) < len(images):
        message = _(
            "No masks were found in %(names)s. A mask is an image file with its page's name, in a "
            "folder called masks or ending in _mask. Choose the folder that holds both: loose "
            "files of one name replace each other. Images alone are imported as pages.",
            names=", ".join(path.name for path in paths[:3]),
        )
        raise UserError(message)


def _check_values(listed: ClassFile, used: set[Code], mask: InputFile) -> None:
    if used == {0, 255} and listed.classes.codes[255] == IGNORE:
        message = _(
            "The masks, such as %(name)s, hold only 0 and 255, and 255 would be ignored. List just "
            "their two classes, or give one the id 255.",
            name=mask.name,
        )
        raise UserError(message)


def _pair(
    sources: list[InputFile], paths: Sequence[Path], *, partial: bool
) -> dict[InputFile, InputFile | None]:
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


def _class_list(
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


def _classes(table: InputFile | None, options: Importing) -> ClassFile:
    if table is None:
        return ClassFile(cityscapes_classes())
    return read_class_file(
        table.path,
        name=table.name,
        ignore=options.ignore,
        background=options.background,
        encoding=options.encoding,
    )


def _list_hashes(sources: list[InputFile], used: str) -> list[str]:
    """Of the class list that was `used`, if it is among the files, and of any that would be."""
    return sorted(digest(s.path) for s in sources if _is_class_list(s) or _base_name(s) == used)


def _hash_of(image: InputFile, mask: InputFile | None, lists: list[str]) -> str:
    parts = [_base_name(image), digest(image.path), digest(mask.path) if mask else "", *lists]
    return name_of("/".join(parts).encode(), "")


def hashed_pages(session: Session, collection: Collection) -> list[Page]:
    """Those that `read_dataset` made, and so know the hash of their files."""
    return [page for page in pages_of(session, collection) if _SOURCES in page.meta]


def strays_beside(pages: Sequence[Page], path: Path) -> list[str] | None:
    """None unless `path` holds the files of these pages. Otherwise, its further, maskless images.

    Files are compared by content, so neither their times nor the import's options matter.
    """
    with unpacked([path]) as sources:
        pairs = _pair(sources, [path], partial=True)
        strays: list[str] = []
        if all(page.mask for page in pages):
            strays = [image.name for image, mask in pairs.items() if not mask]
            pairs = {image: mask for image, mask in pairs.items() if mask}
        lists = _list_hashes(sources, pages[0].meta[_CLASS_LIST])
        found = [
            Page(meta=_folder_of(image) | {_SOURCES: _hash_of(image, mask, lists)})
            for image, mask in pairs.items()
        ]
    return strays if _sources_of(found) == _sources_of(pages) else None


def _sources_of(pages: Sequence[Page]) -> Counter[tuple[str, str | None]]:
    hashes = (page.meta[_SOURCES] for page in pages)
    return Counter(zip(hashes, folder_splits(pages), strict=True))


def _folder_of(image: InputFile) -> dict[str, str]:
    return {"folder": posixpath.dirname(image.name)}


def _page_names(images: list[InputFile]) -> list[str]:
    """A page is named after its file, with the whole path where names repeat."""
    stems = [PurePosixPath(image.name).stem for image in images]
    uses = Counter(stems)
    return [
        stem if uses[stem] == 1 else image.name for stem, image in zip(stems, images, strict=True)
    ]


def _page(files: FileStore, name: str, image: InputFile) -> Page:
    (width, height), picture = single_picture(image)
    stored = files.put(*picture)
    return Page(name=name, width=width, height=height, image=stored, meta=_folder_of(image))


def _labels(page: Page, mask: InputFile, decoder: MaskDecoder) -> Labels:
    labels = read_mask(mask.path, decoder, name=mask.name)
    if labels.shape != (page.height, page.width):
        wanted = f"{page.width} × {page.height}"
        message = _(
            "%(name)s is %(size)s pixels and its image is %(wanted)s. Give both one size.",
            name=mask.name,
            size="{1} × {0}".format(*labels.shape),
            wanted=wanted,
        )
        raise UserError(message)
    return labels


def store_labels(files: FileStore, labels: Labels) -> str:
    content = io.BytesIO()
    Image.fromarray(labels).save(content, "PNG", compress_level=3)
    return files.put(content.getvalue(), ".png")


def store_dataset(session: Session, name: str, dataset: Dataset) -> Collection:
    """Importing the same files under the same name again only notes their hashes anew."""
    classes = None
    if dataset.classes:
        classes = [
            MaskClass(name=label, background=index == dataset.classes.background)
            for index, label in enumerate(dataset.classes.names)
        ]
    if known := collection_named(session, name):
        pages = pages_of(session, known)
        if (known.classes, _content(pages)) != (classes, _content(dataset.pages)):
            message = _(
                "The collection %(name)s holds other pages or classes. Choose another name.",
                name=name,
            )
            raise ConflictError(message)
        read = {page.name: page.meta for page in dataset.pages}
        for page in pages:
            page.meta = page.meta | {k: v for k, v in read[page.name].items() if k != "folder"}
        return known
    collection = ensure_collection(session, name)
    collection.classes = classes
    for page in dataset.pages:
        page.stand_alone(collection)
    session.add_all(dataset.pages)
    session.flush()
    return collection


def _content(pages: list[Page]) -> set[tuple[str, str, str | None, str | None]]:
    splits = zip(pages, folder_splits(pages), strict=True)
    return {(page.name, page.image, page.mask, split) for page, split in splits}


def perform(work: Work) -> None:
    """Import what an organiser dropped in the browser."""
    params = work.job.params.read(MaskImport)
    paths = uploads.staged(work.home, params.upload)
    with tempfile.TemporaryDirectory(prefix="blindmark-") as scratch:
        typed, options = None, params.options
        if params.classes:
            typed = Path(scratch, "classes.csv")
            typed.write_text(params.classes, encoding="utf-8", newline="")
            options = options.model_copy(update={"encoding": None})
        dataset = read_dataset(
            work.home.files, paths, options, class_file=typed, report=work.report
        )
    with work.finish() as session:
        store_dataset(session, params.name, dataset)
    uploads.discard(work.home, params.upload)
