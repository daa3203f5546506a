"""Import images, their masks and a class list as a collection: all of it, or nothing."""

import io
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from PIL import Image
from sqlalchemy.orm import Session

from annotator.core.errors import ConflictError, UserError
from annotator.core.files import FileStore
from annotator.formats.folders import InputFile
from annotator.formats.scans import single_picture
from annotator.jobs import uploads
from annotator.jobs.steps import Work
from annotator.pages.operations import collection_named, ensure_collection, pages_of
from annotator.pages.tables import Collection, MaskClass, Page
from annotator.segmentation.class_lists import ClassFile, read_class_file
from annotator.segmentation.exif_turns import unturned_shape
from annotator.segmentation.jobs import MaskImport
from annotator.segmentation.set_files import class_list_of, page_metas, paired, unpacked
from annotator.segmentation.settings import Importing
from annotator.segmentation.splits import folder_splits
from annotator.segmentation.value_images import read_mask
from assessment.language import gettext as _
from xai_core.segmentation.classes import IGNORE, ClassList, Code
from xai_core.segmentation.datasets import cityscapes_classes
from xai_core.segmentation.masks import Labels, MaskDecoder


@dataclass(frozen=True)
class Dataset:
    """Pages that are in no collection yet, with their files already stored."""

    pages: list[Page]
    classes: ClassList | None
    notes: Sequence[str] = ()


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
        pairs = paired(sources, paths, partial=options.partial)
        masks = [mask for mask in pairs.values() if mask]
        if not masks:
            _check_no_masks(list(pairs), paths, needs_masks=needs_masks)
        table = class_list_of(sources, masks[0], class_file) if masks else None
        listed = _classes(table, options) if masks else None
        decoder = listed and MaskDecoder(listed.classes)
        metas = page_metas(pairs, table)
        pages: list[Page] = []
        for name, (image, mask) in zip(_page_names(list(pairs)), pairs.items(), strict=True):
            page = _page(staged, name, image, metas[image])
            if mask and decoder:
                page.mask = store_labels(staged, _labels(page, image, mask, decoder))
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


def _page_names(images: list[InputFile]) -> list[str]:
    """A page is named after its file, with the whole path where names repeat."""
    stems = [PurePosixPath(image.name).stem for image in images]
    uses = Counter(stems)
    return [
        stem if uses[stem] == 1 else image.name for stem, image in zip(stems, images, strict=True)
    ]


def _page(files: FileStore, name: str, image: InputFile, meta: dict[str, str]) -> Page:
    (width, height), picture = single_picture(image)
    stored = files.put(*picture)
    return Page(name=name, width=width, height=height, image=stored, meta=meta)


def _labels(page: Page, image: InputFile, mask: InputFile, decoder: MaskDecoder) -> Labels:
    labels = read_mask(mask.path, decoder, name=mask.name)
    if labels.shape == unturned_shape(image.path) and not unturned_shape(mask.path):
        message = _(
            "%(image)s is turned by its EXIF tag, and %(name)s may be the mask of the unturned "
            "image. Save the image without the tag, lying as its mask does.",
            image=image.name,
            name=mask.name,
        )
        raise UserError(message)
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
