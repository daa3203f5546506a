import numpy as np
import pytest
from PIL import Image

from xai_core.errors import XaiError
from xai_core.maps.render import map_layer, outline_layer, quantise, render

LEVELS = quantise(np.array([[-1.0, 0.0, 1.0]]))
PAGE = Image.new("RGB", (6, 2), "white")


def test_the_signed_view_shows_the_palette():
    picture = render(LEVELS, PAGE, view="signed")
    colors = [bytes(picture.getpixel((x, 1))).hex() for x in (1, 2, 5)]
    assert colors == ["2166ac", "f7f7f7", "b2182b"]


@pytest.mark.parametrize(
    ("view", "tinted"),
    [("blended", [0, 1, 4, 5]), ("positive", [4, 5]), ("negative", [0, 1]), ("restricted", [1, 4])],
)
def test_each_view_tints_only_its_part_of_the_page(view, tinted):
    region = np.array([[False, True, True, True, True, False]])
    pixels = np.asarray(render(LEVELS, PAGE, view=view, region=region))[0]
    assert np.flatnonzero((pixels != 255).any(axis=1)).tolist() == tinted


def test_the_restricted_view_needs_a_region():
    with pytest.raises(XaiError, match="no mask"):
        render(LEVELS, PAGE, view="restricted")


def test_a_layers_size_and_palette_do_not_depend_on_the_map():
    coarse, fine = map_layer(LEVELS, (30, 20)), map_layer(np.ones((20, 30), np.int8), (30, 20))
    assert (coarse.size, coarse.getpalette("RGBA")) == (fine.size, fine.getpalette("RGBA"))


def test_an_outline_is_the_regions_edge_in_black_and_white():
    region = np.pad(np.ones((3, 3), bool), 2)
    row = np.asarray(outline_layer(region, (7, 7)).convert("LA"))[3].tolist()
    assert row[:4] == [[0, 0], [255, 255], [0, 255], [0, 0]]
