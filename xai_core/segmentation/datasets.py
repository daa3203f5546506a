"""Find each image's mask in a data set's folders, Cityscapes' among them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.segmentation.classes import ClassList

_MASK_FOLDER = re.compile(
    r"(.*[-_ ])?(masks?|labels?|annotations?|gt|ground[-_ ]?truths?)|\w*annot|segmentationclass|seg"
)
_MASK_ENDING = re.compile(r"[-_ .](mask|labels?|gt|l|gt(fine|coarse)_labelids)$")
_OTHER_PICTURES = re.compile(
    r"_gt(fine|coarse)_(color|instanceids|labeltrainids)\.|segmentationobject|visualization/"
)

# Cityscapes' 19 evaluation classes in the order of their training ids, with their label ids.
_CITYSCAPES = {
    "road": 7, "sidewalk": 8, "building": 11, "wall": 12, "fence": 13, "pole": 17,
    "traffic light": 19, "traffic sign": 20, "vegetation": 21, "terrain": 22, "sky": 23,
    "person": 24, "rider": 25, "car": 26, "truck": 27, "bus": 28, "train": 31, "motorcycle": 32,
    "bicycle": 33,
}  # fmt: skip


def cityscapes_classes() -> ClassList:
    """The classes of `*_labelIds.png` masks. Labels outside the evaluation are ignored."""
    unevaluated = [str(label) for label in range(34) if label not in _CITYSCAPES.values()]
    entries = [(name, [label]) for name, label in _CITYSCAPES.items()]
    return ClassList.build(entries, ignore=unevaluated)


def is_cityscapes(mask: str) -> bool:
    return mask.lower().endswith(("_gtfine_labelids.png", "_gtcoarse_labelids.png"))


def pair_masks(names: Iterable[str]) -> tuple[dict[str, str | None], list[str]]:
    """From pictures' relative paths: each image with its mask, and the masks that are left.

    A mask has its image's name, and lies in a folder such as `masks` or ends in `_mask`. Where
    names repeat, as in `train/` and `val/`, the mask that shares most folders with the image wins.
    One in a folder that only other images have is never taken.
    """
    pictures = [name for name in names if not _OTHER_PICTURES.search(name.lower())]
    stems = {_stem(name) for name in pictures}
    masks: dict[str, list[str]] = defaultdict(list)
    images = []
    for name in pictures:
        bare = _MASK_ENDING.sub("", _stem(name))
        owner = bare if bare in stems else _stem(name)
        if owner != _stem(name) or is_cityscapes(name) or _in_mask_folder(name):
            masks[owner].append(name)
        else:
            images.append(name)
    of_images = {folder for image in images for folder in _folders(image)}

    def candidates(image: str) -> list[str]:
        own = _folders(image)
        return [mask for mask in masks[_stem(image)] if _folders(mask) & of_images <= own]

    pairs = {image: _nearest(image, candidates(image)) for image in images}
    owners: dict[str, str] = {}
    for image, mask in pairs.items():
        if mask and owners.setdefault(mask, image) != image:
            raise XaiError(
                _(
                    "%(mask)s could be the mask of %(first)s or of %(image)s; rename one.",
                    mask=mask,
                    first=owners[mask],
                    image=image,
                )
            )
    return pairs, [mask for some in masks.values() for mask in some if mask not in owners]


def _stem(name: str) -> str:
    return PurePosixPath(name.lower()).stem.removesuffix("_leftimg8bit")


def _folders(name: str) -> set[str]:
    return set(PurePosixPath(name.lower()).parts[:-1])


def _in_mask_folder(name: str) -> bool:
    return any(_MASK_FOLDER.fullmatch(folder) for folder in _folders(name))


def _nearest(image: str, masks: list[str]) -> str | None:
    def shared(mask: str) -> int:
        # `train` goes with `trainannot`, but `p1` not with `p10`.
        starts = (re.compile(re.escape(ours) + r"(?!\d)") for ours in _folders(image))
        return sum(any(map(start.match, _folders(mask))) for start in starts)

    ranked = sorted(masks, key=shared, reverse=True)
    if len(ranked) > 1 and shared(ranked[0]) == shared(ranked[1]):
        raise XaiError(
            _(
                "%(image)s has two masks, %(first)s and %(second)s; remove one.",
                image=image,
                first=ranked[0],
                second=ranked[1],
            )
        )
    return ranked[0] if ranked else None
