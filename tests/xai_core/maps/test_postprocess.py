import numpy as np
import pytest
from skimage.filters import threshold_multiotsu, threshold_otsu

from xai_core.errors import XaiError
from xai_core.maps.postprocess import clip, normalise, otsu

NOISE = np.random.default_rng(0).normal(size=(60, 50)).astype(np.float32)


def test_each_sign_is_clipped_at_its_own_percentile():
    clipped = clip(NOISE)
    assert clipped.max() == pytest.approx(np.percentile(NOISE[NOISE > 0], 95))
    assert clipped.min() == pytest.approx(-np.percentile(-NOISE[NOISE < 0], 95))
    assert np.array_equal(clip(NOISE, 0), NOISE)


def test_only_the_papers_rule_erases_a_small_class():
    values = np.zeros((10, 10))
    values[0, :3] = [1, 2, 3]
    assert clip(values, rule="paper").max() == 0
    assert clip(values).max() == pytest.approx(2.9)
    assert clip(NOISE, rule="paper").min() == pytest.approx(np.percentile(NOISE, 5))


@pytest.mark.parametrize("share", [-0.1, 0.5, 5, float("nan")])
def test_a_share_out_of_range_is_refused(share):
    with pytest.raises(XaiError, match="share to clip"):
        clip(NOISE, share)


@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ("bipolar", [-1, 0, 0.005, 1]),
        ("max_abs", [-0.1, 0, 0.005, 1]),
        ("symmetric", [-1, -9 / 11, -8.9 / 11, 1]),
        ("signed_log", [-0.5, 0, 0, 1]),
    ],
)
def test_normalisations(how, expected):
    assert normalise(np.array([[-10, 0, 0.5, 100]]), how)[0] == pytest.approx(expected)
    assert not normalise(np.zeros((2, 2)), how).any()


def test_otsu_as_released_keeps_the_outer_classes():
    upper = threshold_multiotsu(NOISE.clip(min=0))[1]
    lower = threshold_multiotsu(NOISE.clip(max=0))[0]
    assert np.array_equal(otsu(NOISE), np.where((upper < NOISE) | (lower > NOISE), NOISE, 0))


def test_otsu_as_written_sets_survivors_to_the_threshold():
    upper, lower = threshold_otsu(NOISE.clip(min=0)), threshold_otsu(NOISE.clip(max=0))
    expected = np.select([upper < NOISE, lower > NOISE], [upper, lower])
    assert otsu(NOISE, rule="paper") == pytest.approx(expected)
