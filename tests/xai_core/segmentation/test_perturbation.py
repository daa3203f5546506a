"""RISE, MiSuRe and the random control, on models whose dependence on the image is known."""

import pytest
import torch
from torch import nn

from tests.xai_core.segmentation.networks import Apply, Chain, Pointwise, conv, page, ready
from xai_core.engine.rise import random_masks
from xai_core.segmentation import MisureSettings, RiseSettings, explain, predict


def blot():
    image = torch.full((3, 56, 70), 0.1, dtype=torch.float64)
    image[:, 8:20, 10:22] = 1
    return image


def shifted():
    """Class 1 is predicted 30 pixels to the right of the blot that causes it."""
    return nn.Sequential(Apply(lambda x: x.roll(30, 3)), Pointwise())


def only(sweep):
    [(_, values)] = sweep
    return values


def test_rise_is_the_dice_weighted_mean_of_its_masks():
    model, settings = ready(Chain(conv(3, 4), nn.ReLU())), RiseSettings(masks=12)
    original = predict(model, page())
    for (_, _, index), values in explain(model, page(), methods=["rise"], rise=settings, seed=3):
        expected = 0
        for mask in random_masks(page()[None], settings, 3):
            a, b = original == index, model((page() * mask)[None])[0].argmax(0) == index
            expected += 2 * (a & b).sum().item() / (a.sum() + b.sum()).item() * mask / (12 * 0.5)
        torch.testing.assert_close(values, expected)


def test_rise_masks_keep_the_stated_share():
    masks = torch.stack(list(random_masks(blot()[None], RiseSettings(masks=200, keep=0.3), 0)))
    assert masks.shape == (200, 56, 70)
    assert float(masks.mean()) == pytest.approx(0.3, abs=0.02)


def test_rise_points_at_the_cause_not_the_prediction():
    values = only(explain(shifted(), blot(), methods=["rise"], classes=[1]))
    assert blot()[0].flatten()[values.argmax()] == 1


def test_misure_keeps_the_cause_and_drops_the_rest():
    mask = only(explain(shifted(), blot(), methods=["misure"], classes=[1]))
    assert not mask[blot()[0] < 1].any()
    assert mask.max() <= 1
    kept = int(predict(shifted(), blot() * mask).sum())
    assert 2 * kept / (kept + 144) >= 0.9


def test_misure_starts_from_the_dilated_prediction():
    settings = MisureSettings(steps=0)
    mask = only(explain(shifted(), blot(), methods=["misure"], classes=[1], misure=settings))
    assert mask[8:20, 12:52].all()
    assert not mask[-1].any()


def test_misure_leaves_no_gradient_on_the_model():
    model = ready(Chain(conv(3, 4), nn.BatchNorm2d(4), nn.ReLU()))
    with torch.inference_mode():
        maps = dict(explain(model, page(), methods=["misure"], misure=MisureSettings(steps=2)))
    assert len(maps) == 3
    assert all(parameter.grad is None for parameter in model.parameters())


def test_the_control_is_smooth_seeded_and_never_repeats():
    model = ready(Chain(conv(3, 4, stride=2), nn.ReLU()))

    def noise(image, seed):
        return dict(explain(model, image, methods=["random"], layers=["input", "head"], seed=seed))

    maps, key = noise(page(96, 128), 0), ("random", "input", 1)
    assert maps["random", "head", 1].shape == (48, 64)
    assert maps[key].min() < 0 < maps[key].max()
    assert maps[key].diff().abs().mean() < 0.2 * maps[key].std()
    assert torch.equal(maps[key], noise(page(96, 128), 0)[key])
    others = noise(page(96, 128), 1)[key], noise(page(96, 128).flip(1), 0)[key]
    assert not any(torch.equal(maps[key], other) for other in (*others, maps["random", "input", 0]))
