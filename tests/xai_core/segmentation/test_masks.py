import io

import numpy as np
import pytest
from PIL import Image

from xai_core.errors import XaiError
from xai_core.segmentation.classes import IGNORE, ClassList, parse_color
from xai_core.segmentation.datasets import cityscapes_classes, pair_masks
from xai_core.segmentation.masks import MaskDecoder

LABELS = np.array([[0, 1, 2], [2, 2, 0]], np.uint8)
COLORS = [(0, 0, 0), (255, 255, 0), (0, 0, 255)]
NAMES = ["background", "main text", "gloss"]
BY_COLOR = ClassList.build((name, [color]) for name, color in zip(NAMES, COLORS, strict=True))
BY_ID = ClassList.build((name, [i]) for i, name in enumerate(NAMES))
COLORED = Image.fromarray(np.array(COLORS, np.uint8)[LABELS])


def decode_mask(mask, classes):
    return MaskDecoder(classes).decode(mask)


def saved(image, file_format):
    buffer = io.BytesIO()
    image.save(buffer, file_format)
    return Image.open(buffer)


@pytest.mark.parametrize(("mode", "file_format"), [("RGB", "PNG"), ("RGBA", "PNG"), ("RGB", "GIF")])
def test_colour_masks(mode, file_format):
    assert np.array_equal(decode_mask(saved(COLORED.convert(mode), file_format), BY_COLOR), LABELS)


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "I;16"])
def test_grey_ids(mode):
    mask = saved(Image.fromarray(LABELS).convert(mode), "PNG")
    assert np.array_equal(decode_mask(mask, BY_ID), LABELS)


def test_grey_ids_survive_a_gif_that_renumbers_them():
    labels = np.array([[0, 2]], np.uint8)
    assert np.array_equal(decode_mask(saved(Image.fromarray(labels), "GIF"), BY_ID), labels)


def test_a_palette_index_is_the_class_even_when_its_colour_is_grey():
    mask = Image.fromarray(np.array([[0, 2]], np.uint8))
    mask.putpalette([0, 0, 0, 128, 0, 0, 128, 128, 128])
    assert decode_mask(saved(mask, "PNG"), BY_ID).tolist() == [[0, 2]]


def test_255_is_unlabelled_unless_it_is_the_white_of_a_two_class_mask():
    mask = Image.fromarray(np.array([[0, 255]], np.uint8))
    assert decode_mask(mask, BY_ID).tolist() == [[0, IGNORE]]
    two = [("paper", [0]), ("ink", [1])]
    assert decode_mask(mask, ClassList.build(two)).tolist() == [[0, 1]]
    assert decode_mask(mask, ClassList.build(two, ignore=["255"])).tolist() == [[0, IGNORE]]


@pytest.mark.parametrize("ignore", ["2", "Gloss"])
def test_ignoring_by_id_or_name(ignore):
    classes = ClassList.build(((name, [i]) for i, name in enumerate(NAMES)), ignore=[ignore])
    assert decode_mask(Image.fromarray(LABELS), classes)[0].tolist() == [0, 1, IGNORE]


@pytest.mark.parametrize(
    ("mask", "classes", "cause"),
    [
        (Image.new("RGB", (2, 2), "red"), BY_COLOR, "holds #ff0000"),
        (Image.new("F", (2, 2), 0.7), BY_ID, "fractions"),
        (COLORED, BY_ID, "column 'color'"),
        (saved(COLORED.resize((60, 40)), "JPEG"), BY_COLOR, "JPEG"),
    ],
)
def test_values_outside_the_list_are_named(mask, classes, cause):
    with pytest.raises(XaiError, match=cause):
        decode_mask(mask, classes)


@pytest.mark.parametrize("text", ["#FF0000", "ff0000", "255,0,0", "(255, 0, 0)", "255 0 0", "Red"])
def test_colours_as_people_write_them(text):
    assert parse_color(text) == (255, 0, 0)


def test_class_lists_find_the_background_and_refuse_a_shared_value():
    assert (BY_COLOR.background, BY_COLOR.index("Main_Text")) == (0, 1)
    with pytest.raises(XaiError, match="#000000 stands for 'b' and another"):
        ClassList.build([("a", [(0, 0, 0)]), ("b", [(0, 0, 0)])])


def test_cityscapes_label_ids_become_training_ids():
    mask = Image.fromarray(np.array([[7, 26, 33, 0, 9]], np.uint8))
    assert decode_mask(mask, cityscapes_classes()).tolist() == [[0, 13, 18, IGNORE, IGNORE]]


@pytest.mark.parametrize(
    ("pairs", "others"),
    [
        ({"images/a.jpg": "masks/a.gif", "images/b.jpg": None}, []),
        ({"a.jpg": "a_mask.png", "page_l.jpg": None}, []),
        ({"train/a.png": "trainannot/a.png", "val/a.png": "valannot/a.png"}, []),
        ({"JPEGImages/a.jpg": "SegmentationClass/a.png"}, ["SegmentationObject/a.png"]),
        (
            {"leftImg8bit/val/u_leftImg8bit.png": "gtFine/val/u_gtFine_labelIds.png"},
            [
                "gtFine/val/u_gtFine_color.png",
                "gtFine/val/u_gtFine_instanceIds.png",
            ],
        ),
    ],
)
def test_images_find_their_masks(pairs, others):
    assert pair_masks([*pairs, *filter(None, pairs.values()), *others]) == (pairs, [])


def test_a_numbered_folder_is_not_taken_for_a_longer_one():
    pairs = {f"images/{case}/a.png": f"masks/{case}/a.png" for case in ("p1", "p10")}
    assert pair_masks([*pairs, *pairs.values()]) == (pairs, [])


def test_an_image_without_a_mask_does_not_take_that_of_another_folder():
    pairs = {"train/images/1.png": None, "val/images/2.png": "val/masks/2.png"}
    names = [*pairs, "val/masks/1.png", "val/masks/2.png"]
    assert pair_masks(names) == (pairs, ["val/masks/1.png"])


def test_two_masks_for_an_image_are_refused():
    with pytest.raises(XaiError, match="two masks"):
        pair_masks(["images/a.jpg", "masks/a.png", "masks/a.gif"])


def test_a_list_without_its_background_is_not_advised_to_ignore_a_class():
    classes = ClassList.build([("main text", [0]), ("gloss", [1])])
    with pytest.raises(XaiError, match=r"has “main text” as 0.*may lack its background"):
        decode_mask(Image.fromarray(LABELS), classes)
