"""Which pages a U-Net learns from, and which are held out."""

import posixpath
import random
from collections import Counter
from collections.abc import Container, Iterable, Sequence

from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.files import FileStore
from annotator.core.home import home_of
from annotator.formats.images import read_image
from annotator.formats.namesakes import SPLIT_OF
from annotator.pages.operations import pages_of
from annotator.pages.tables import Collection, Page
from annotator.segmentation.settings import UnetTraining
from assessment.language import gettext as _
from xai_core.segmentation.classes import IGNORE


def folder_splits(pages: Sequence[Page]) -> list[str | None]:
    """For each page, the split of the innermost folder that names one.

    A folder that holds all of the pages divides nothing, so it may have any name.
    """
    folders = [page.meta.get("folder", "").casefold() for page in pages]
    top = posixpath.commonpath(folders or [""])
    upwards = (reversed(folder.removeprefix(top).split("/")) for folder in folders)
    return [next((SPLIT_OF[name] for name in each if name in SPLIT_OF), None) for each in upwards]


def telling_masks(files: FileStore, pages: Iterable[Page]) -> set[str]:
    """The masks by which a page is known when its image is saved anew.

    A mask of one class tells nothing, since any blank page has it.
    """
    masks = {page.mask for page in pages if page.mask}
    histograms = ((mask, read_image(files.path(mask)).histogram()) for mask in masks)
    return {mask for mask, pixels in histograms if sum(map(bool, pixels[:IGNORE])) > 1}


def is_among(page: Page, marks: Container[str]) -> bool:
    return page.image in marks or (page.mask is not None and page.mask in marks)


def split_pages(
    session: Session, collection: Collection, plan: UnetTraining, learned: Container[str]
) -> tuple[list[Page], list[Page]]:
    """Folders of the splits are honoured, and that of the test pages is left alone.

    No page is on both sides, and none that the base model has `learned` is validated on.
    """
    masked = [page for page in pages_of(session, collection) if page.mask]
    splits = dict(zip(masked, folder_splits(masked), strict=True))
    used = {"train" if "train" in splits.values() else None, "validation"}
    pages = [page for page in masked if splits[page] in used]
    if len(pages) < 2:
        message = _(
            "Training needs at least two pages with masks, and %(name)s has %(count)d.",
            name=collection.name,
            count=len(pages),
        )
        raise UserError(message)
    validating = [page for page in pages if splits[page] == "validation"]
    if not 0 < len(validating) < len(pages):
        count = min(max(round(plan.validation * len(pages)), 1), len(pages) - 1)
        unseen = [page for page in pages if not is_among(page, learned)]
        validating = random.Random(plan.seed).sample(unseen, min(count, len(unseen)))
    uses = Counter(page.mask for page in pages)
    held = {page.image for page in validating}
    held |= telling_masks(home_of(session).files, (p for p in validating if uses[p.mask] > 1))
    learning = [page for page in pages if not is_among(page, held)]
    validating = [page for page in validating if not is_among(page, learned)]
    if not learning:
        raise UserError(_("Every page is held out for evaluation. Import more to train on."))
    if not validating:
        raise UserError(_("The base model was trained on every page that could be held out."))
    return learning, validating
