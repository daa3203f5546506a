"""Maps and masks as other programs save them: read rightly, or refused with the true cause."""

import os

import numpy as np
import pytest
import torch
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.image import imsave
from PIL import Image

from annotator.core.errors import USER_ERRORS
from annotator.segmentation.array_files import ArrayFile
from annotator.segmentation.value_images import read_mask
from xai_core.segmentation.classes import ClassList
from xai_core.segmentation.masks import MaskDecoder

PAGE = (60, 80)
CHANNELS = np.random.default_rng(0).normal(size=(3, *PAGE)).astype(np.float32)
SUM = CHANNELS[0] + CHANNELS[1] + CHANNELS[2]
SHAPE = np.pad(np.full((20, 30), 255, np.uint8), ((10, 30), (20, 30)))
BINARY = ClassList.build([("paper", [0]), ("ink", [1])])


def load(path, values=None, page=PAGE, **options):
    if values is not None:
        np.save(path, values)
    return ArrayFile(path, path.name).map(page, **options)


@pytest.mark.parametrize(
    "values",
    [
        CHANNELS[None],
        CHANNELS.transpose(1, 2, 0)[None],
        np.concatenate([CHANNELS, CHANNELS])[None] / 2,
        np.concatenate([CHANNELS, CHANNELS]).transpose(1, 2, 0)[None] / 2,
        SUM[None, None],
    ],
)
def test_channels_are_summed(tmp_path, values):
    assert load(tmp_path / "m.npy", values) == pytest.approx(SUM, abs=1e-5)


@pytest.mark.parametrize(
    "values",
    [
        CHANNELS,
        CHANNELS.transpose(1, 2, 0),
        np.ones((5, *PAGE)),
        np.ones((3, 1, *PAGE)),
        np.ones((2, 3, *PAGE)),
        np.ones((*PAGE, 4)),
        np.ones((*PAGE, 3), np.uint8),
    ],
)
def test_batches_and_colour_pictures_are_not_summed(tmp_path, values):
    with pytest.raises(USER_ERRORS, match="one 2-D array"):
        load(tmp_path / "m.npy", values)


JET = colormaps["jet"](np.linspace(0, 1, 60 * 80).reshape(PAGE))
JET_8_BITS = (255 * JET[..., :3]).round().transpose(2, 0, 1)


@pytest.mark.parametrize(
    "values", [JET[None, ..., :3], JET[None], JET_8_BITS[None], JET_8_BITS[None] / 255]
)
def test_a_coloured_picture_in_floats_is_refused(tmp_path, values):
    with pytest.raises(USER_ERRORS, match="as a coloured picture has"):
        load(tmp_path / "m.npy", values.astype(np.float32))


@pytest.mark.parametrize("scale", [1, 1e-6])
def test_captums_saliency_and_a_grey_picture_are_summed(tmp_path, scale):
    saliency = scale * abs(CHANNELS)
    assert load(tmp_path / "m.npy", saliency[None]) == pytest.approx(saliency.sum(0))
    grey = np.dstack([saliency[0]] * 3)[None]
    assert load(tmp_path / "m.npy", grey) == pytest.approx(3 * saliency[0])


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("m.pt", lambda t: t[None].requires_grad_(), {}),
        ("m.pth", lambda t: (t[None],), {"_use_new_zipfile_serialization": False}),
        ("m.bin", lambda t: {"ig": t[None].double(), "target": 3}, {}),
    ],
)
def test_torch_files(tmp_path, name, content, options):
    torch.save(content(torch.tensor(CHANNELS)), tmp_path / name, **options)
    assert load(tmp_path / name) == pytest.approx(SUM, abs=1e-5)


def test_a_key_picks_one_tensor_of_several(tmp_path):
    torch.save({"a": torch.ones(PAGE), "b": torch.full(PAGE, 2).bfloat16()}, tmp_path / "m.pt")
    assert (load(tmp_path / "m.pt", key="b") == 2).all()
    with pytest.raises(USER_ERRORS, match="holds the arrays a, b"):
        load(tmp_path / "m.pt")


def test_a_torch_file_runs_no_code_and_fills_no_memory(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save(MakesFolder(), tmp_path / "m.pt")
    with pytest.raises(USER_ERRORS, match="could run code"):
        load(tmp_path / "m.pt")
    assert not (tmp_path / "ran").exists()
    torch.save(torch.ones(1).expand(10**6, 10**6), tmp_path / "m.pt")
    with pytest.raises(USER_ERRORS, match="more than a map may hold"):
        load(tmp_path / "m.pt")


@pytest.mark.parametrize("stride", [1, 3, 8, 32, 100])
def test_a_page_at_any_stride_has_its_shape(tmp_path, stride):
    page = (1170, 827)
    for rounded in (np.floor, np.ceil):
        shape = tuple(int(rounded(side / stride)) for side in page)
        assert load(tmp_path / "m.npy", np.ones(shape), page).shape == shape


@pytest.mark.parametrize(
    ("shape", "page", "remedy"),
    [
        ((41, 31), PAGE, "Transpose"),
        ((101, 100), (1000, 1012), "Transpose"),
        ((7, 7), PAGE, "--stretch"),
        # A ResNet's grid of the middle of a letter. Of the whole sheet, it would be 9 or 10 × 7.
        ((7, 7), (1100, 850), "--stretch"),
        ((30, 80), PAGE, "--stretch"),
    ],
)
def test_another_shape_is_refused_unless_it_is_to_be_stretched(tmp_path, shape, page, remedy):
    with pytest.raises(USER_ERRORS, match=f"another shape.*{remedy}"):
        load(tmp_path / "m.npy", np.ones(shape), page)
    assert load(tmp_path / "m.npy", page=page, stretch=True).shape == shape


@pytest.mark.parametrize("axes", ["on", "off"])
@pytest.mark.parametrize(
    ("name", "options", "mode"),
    [
        ("f.png", {}, None),
        ("f.png", {"facecolor": "black"}, None),
        ("f.png", {"bbox_inches": "tight"}, "L"),
        ("f.jpg", {}, None),
    ],
)
def test_a_plotted_figure_is_refused(tmp_path, axes, name, options, mode):
    figure = Figure()
    figure.subplots().imshow(SUM, cmap="gray").axes.axis(axes)
    figure.savefig(tmp_path / name, **options)
    if mode:
        with Image.open(tmp_path / name) as image:
            image.convert(mode).save(tmp_path / name)
    with pytest.raises(USER_ERRORS, match="plotted figure"):
        load(tmp_path / name)


def test_a_map_that_is_only_saved_as_a_picture_is_read(tmp_path):
    imsave(tmp_path / "m.png", SHAPE, cmap="gray")
    assert np.array_equal(load(tmp_path / "m.png"), SHAPE)
    Image.fromarray(255 - SHAPE).save(tmp_path / "m.png")
    assert np.array_equal(load(tmp_path / "m.png"), 255 - SHAPE)


@pytest.mark.parametrize(("mode", "color"), [("LA", 0), ("RGBA", "red"), ("RGBA", "white")])
def test_content_in_the_alpha_channel_is_refused(tmp_path, mode, color):
    image = Image.new(mode, PAGE[::-1], color)
    image.putalpha(Image.fromarray(SHAPE))
    image.save(tmp_path / "a.png")
    with pytest.raises(USER_ERRORS, match="alpha channel"):
        load(tmp_path / "a.png")
    with pytest.raises(USER_ERRORS, match="alpha channel"):
        read_mask(tmp_path / "a.png", MaskDecoder(BINARY), name="a.png")


def test_only_black_is_trusted_under_a_transparent_ground(tmp_path):
    Image.fromarray(np.dstack([SHAPE, SHAPE])).save(tmp_path / "a.png")
    assert np.array_equal(read_mask(tmp_path / "a.png", MaskDecoder(BINARY), name=""), SHAPE > 0)
    Image.fromarray(np.dstack([255 - SHAPE, SHAPE])).save(tmp_path / "a.png")
    with pytest.raises(USER_ERRORS, match="alpha channel"):
        read_mask(tmp_path / "a.png", MaskDecoder(BINARY), name="")


@pytest.mark.parametrize("name", ["m.png", "m.gif", "m.bmp", "m.tif", "m.webp"])
@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB"])
@pytest.mark.parametrize("ink", [1, 255])
def test_black_and_white_masks_of_two_classes(tmp_path, name, mode, ink):
    Image.fromarray(SHAPE).convert(mode, dither=0).save(tmp_path / name, lossless=True)
    decoder = MaskDecoder(ClassList.build([("paper", [0]), ("ink", [ink])]))
    assert np.array_equal(read_mask(tmp_path / name, decoder, name=name), SHAPE > 0)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("m.jpg", {"quality": 100}, "JPEG"),
        ("m.png", {"format": "JPEG"}, "JPEG"),
        ("m.tif", {"compression": "jpeg"}, "JPEG"),
        ("m.webp", {}, "lossy"),
        ("m.tif", {"tiffinfo": {262: 0}}, "white as zero"),
    ],
)
def test_a_mask_whose_values_cannot_be_trusted_is_refused(tmp_path, name, options, cause):
    Image.fromarray(SHAPE // 51).save(tmp_path / name, **options)
    # Every damaged value would still be some class.
    decoder = MaskDecoder(ClassList.build((f"c{i}", [i]) for i in range(20)))
    with pytest.raises(USER_ERRORS, match=cause):
        read_mask(tmp_path / name, decoder, name=name)


def test_a_figure_without_margins_is_not_stretched(tmp_path):
    figure = Figure()
    figure.subplots().imshow(SUM, cmap="gray")
    figure.savefig(tmp_path / "m.png", bbox_inches="tight", pad_inches=0)
    with pytest.raises(USER_ERRORS, match="plotted figure"):
        load(tmp_path / "m.png", stretch=True)


def test_a_stack_of_images_is_not_read_by_its_first(tmp_path):
    path = tmp_path / "m.tif"
    Image.fromarray(255 - SHAPE).save(path, save_all=True, append_images=[Image.fromarray(SHAPE)])
    with pytest.raises(USER_ERRORS, match="several images"):
        read_mask(path, MaskDecoder(BINARY), name="m")
    with pytest.raises(USER_ERRORS, match="several images"):
        load(path)
