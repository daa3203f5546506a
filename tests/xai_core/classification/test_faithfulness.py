"""Deletion and insertion, against a pixel-by-pixel reading of the paper."""

import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter
from sklearn.metrics import auc

from tests.xai_core.classification.networks import plain, spotter
from tests.xai_core.segmentation.networks import page
from xai_core.classification import curves
from xai_core.errors import XaiError


def test_the_curves_are_the_probability_after_each_share_of_the_pixels():
    model, values = plain(), np.random.default_rng(0).normal(size=(24, 32))
    order = np.argsort(-values, axis=None)
    sharp = page().numpy()
    blurred = gaussian_filter(sharp, 5, radius=5, mode="nearest", axes=(1, 2))

    def curve(start, end):
        for count in range(0, 769, 192):
            pixels = start.reshape(3, -1).copy()
            pixels[:, order[:count]] = end.reshape(3, -1)[:, order[:count]]
            yield model(torch.tensor(pixels).view(1, 3, 24, 32)).softmax(1)[0, 2].item()

    [found] = curves(model, page(), {("any", 2): values}, steps=4, multi_label=False).values()
    deletion, insertion = list(curve(sharp, 0 * sharp)), list(curve(blurred, sharp))
    assert found.deletion == pytest.approx(deletion, abs=1e-10)
    assert found.insertion == pytest.approx(insertion, abs=1e-10)
    shares = np.linspace(0, 1, 5)
    expected = {"deletion": auc(shares, deletion), "insertion": auc(shares, insertion)}
    assert found.areas() == pytest.approx(expected)


def test_a_map_on_the_cause_beats_its_opposite_and_a_flat_one_has_no_curve():
    image, coarse = torch.zeros(3, 24, 32), torch.zeros(3, 4)
    image[0, 10:14, 10:14], image[1], coarse[1, 1] = 30, 8, 1
    maps = {("cause", 1): coarse, ("opposite", 1): -coarse, ("flat", 1): torch.ones(3, 4)}
    maps["cause", 1] = coarse.clone().requires_grad_()  # As Captum returns it.
    cause, opposite, flat = curves(spotter(), image, maps, multi_label=False).values()
    assert cause.areas()["deletion"] < 0.35 < 0.9 < opposite.areas()["deletion"]
    assert cause.areas()["insertion"] > 0.9 > 0.4 > opposite.areas()["insertion"]
    assert flat is None


def test_a_map_with_nan_is_refused():
    with pytest.raises(XaiError, match="NaN"):
        curves(plain(), page(), {("any", 0): np.full((2, 2), np.nan)}, multi_label=False)
