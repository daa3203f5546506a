"""Which pages a U-Net learns from, and which are held out."""

import posixpath
import random
from collections import Counter
from collections.abc import Container, Sequence

from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.files import FileStore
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


def telling_masks(files: FileStore, learning: Sequence[Page], others: Sequence[Page]) -> list[str]:
    """The masks by which a training page is known when its image is saved anew.

    One that two images share is a template's, and any blank page has one of a single class.
    """
    uses = Counter(mask for mask, _image in {(p.mask, p.image) for p in [*learning, *others]})
    masks = [page.mask for page in learning if page.mask and uses[page.mask] == 1]
    histograms = ((mask, read_image(files.path(mask)).histogram()) for mask in masks)
    return [mask for mask, pixels in histograms if sum(map(bool, pixels[:IGNORE])) > 1]


def is_among(page: Page, marks: Container[str]) -> bool:
    return page.image in marks or (page.mask is not None and page.mask in marks)


def split_pages(
    session: Session, collection: Collection, plan: UnetTraining, learned: Container[str]
) -> tuple[list[Page], list[Page]]:
    """Folders of the splits are honoured, and that of the test pages is left alone.

    No image is on both sides, and none that the base model has `learned` is validated on.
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
    held = {page.image for page in validating}
    learning = [page for page in pages if page.image not in held]
    validating = [page for page in validating if not is_among(page, learned)]
    if not learning:
        raise UserError(_("Every page is held out for evaluation. Import more to train on."))
    if not validating:
        raise UserError(_("The base model was trained on every page that could be held out."))
    return learning, validating
