"""Infidelity, max-sensitivity and the patch analysis, against plain or closed-form versions."""

import copy
from itertools import islice

import numpy as np
import pytest
import torch
from torch import nn

from benchmarks.segmentation.one_at_a_time import captum_sensitivity, plain_infidelity
from tests.xai_core.segmentation.networks import Chain, Pointwise, conv, page, ready
from xai_core.errors import XaiError
from xai_core.segmentation import (
    ClippedMap,
    explain,
    infidelity,
    max_sensitivity,
    patch_analysis,
    predict,
)
from xai_core.segmentation.occlusion import targeted_masks


@pytest.fixture
def model():
    return ready(Chain(conv(3, 4, stride=2), nn.ReLU(), nn.ConvTranspose2d(4, 4, 2, 2), nn.ReLU()))


def test_infidelity_equals_one_map_at_a_time(model):
    truth = predict(model, page()).numpy().astype(np.uint8)
    sweep = explain(model, page(), layers=["body.0", "head"])
    maps = {key: ClippedMap(values.numpy()).bipolar for key, values in sweep}
    options = {"draws": 3, "squares": 4, "side": 5}
    expected = {
        k: plain_infidelity(model, page(), m, truth, k[2], **options) for k, m in maps.items()
    }
    assert infidelity(model, page(), maps, truth, **options) == pytest.approx(expected)


def test_infidelity_in_closed_form():
    # One square covers the page, so the class's logit falls by 10 × 0.08 on each of its pixels.
    image, truth = torch.full((1, 8, 8), 0.08), np.eye(8, dtype=np.uint8)
    maps = {
        ("exact", "input", 1): np.full((2, 2), 0.8),
        ("opposite", "input", 1): np.full((8, 8), -1.0),
        ("empty", "input", 1): np.zeros((8, 8)),
    }
    figures = list(infidelity(Pointwise(), image, maps, truth).values())
    assert figures == pytest.approx([0, 1.8**2, None], abs=1e-6)
    assert set(infidelity(Pointwise(), image, maps, truth * 0).values()) == {None}
    with pytest.raises(XaiError, match=r"mask is \(4, 8\) and the image \(8, 8\)"):
        infidelity(Pointwise(), image, maps, truth[:4])


def test_every_draw_touches_even_one_corner_pixel():
    region = np.zeros((200, 300), dtype=bool)
    region[-1, -1] = True
    masks = targeted_masks(region, np.random.default_rng(0), squares=50, side=32)
    assert all(np.array_equal(mask, region) for mask in islice(masks, 2))


def test_max_sensitivity_equals_captums(model):
    maps = dict(explain(model, page(), layers=["body.0", "input"], classes=[1]))
    expected = {key: captum_sensitivity(copy.deepcopy(model), page(), key, draws=3) for key in maps}
    assert max_sensitivity(model, page(), maps, draws=3) == pytest.approx(expected, rel=1e-4)


def test_max_sensitivity_where_the_class_vanishes_or_the_map_is_empty():
    image = torch.zeros(1, 4, 4)
    image[0, 0, 1] = 0.501
    maps = dict(explain(Pointwise(), image, methods=["gradient_x_input"]))
    assert list(max_sensitivity(Pointwise(), image, maps).values()) == [None, 1]


def test_patch_analysis_in_closed_form():
    image, truth = torch.ones(1, 8, 8), np.ones((8, 8), dtype=np.uint8)
    image[:, 0] = truth[0] = 0
    small, whole = patch_analysis(Pointwise(), image, truth, sides=[2, 8], draws=5, squares=1)
    assert 0 < small.pixel_change_ratio.mean <= 4 / 64
    assert (whole.pixel_change_ratio.mean, whole.pixel_change_ratio.std) == (7 / 8, 0)
    assert whole.iou_drop.mean == pytest.approx(1 - (1 / 8 + 0) / 2)
    assert whole.dice_drop.mean == pytest.approx(1 - (2 / 9 + 0) / 2)
    assert whole.confidence_drop.mean == pytest.approx(0, abs=1e-6)
