"""The cell-weighted metrics against their plain definitions on the enlarged map."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from skimage.filters import threshold_multiotsu

from xai_core.errors import XaiError
from xai_core.maps.postprocess import ClippedMap
from xai_core.segmentation.catalogue import SCORES
from xai_core.segmentation.classes import IGNORE
from xai_core.segmentation.metrics.scoring import Scorer


def score(values, labels, label=1, share=0, **options):
    scorer = Scorer(np.array(labels, np.uint8), **options)
    return scorer.score(ClippedMap(np.array(values), share), label)


def by_definition(raw, labels, share):
    def enlarged(values):
        tensor = torch.tensor(values)[None, None]
        return torch.nn.functional.interpolate(tensor, labels.shape)[0, 0].numpy()[labels != IGNORE]

    def acs(values):
        big = enlarged(values)
        tp, fn = big[inside & (big > 0)].sum(), -big[inside & (big < 0)].sum()
        return 2 * tp / (2 * tp + big[~inside & (big > 0)].sum() + fn)

    inside = labels[labels != IGNORE] == 1
    top, bottom = (np.quantile(side[side > 0], 1 - share) for side in (raw, -raw))
    clipped = raw.clip(-bottom, top)
    unit = np.where(clipped > 0, clipped / top, clipped / bottom)
    upper, lower = (
        threshold_multiotsu(unit.clip(min=0))[1],
        threshold_multiotsu(unit.clip(max=0))[0],
    )
    own = enlarged(clipped)[inside]
    return {
        "pg": float(inside[enlarged(raw).argmax()]),
        "ch": ((own - own.min()) / np.ptp(own)).mean(),
        "acs": acs(unit),
        "acs_otsu": acs(np.where((unit > upper) | (unit < lower), unit, 0)),
    }


@given(
    seed=st.integers(0, 10_000),
    shape=st.sampled_from([(8, 6), (32, 24), (11, 7), (64, 48)]),
    share=st.sampled_from([0, 0.05, 0.3]),
    ties=st.booleans(),
    kinds=st.sampled_from([[0, 1, 2], [0, 1, 2, IGNORE]]),
)
def test_scores_equal_the_definitions_on_the_enlarged_map(seed, shape, share, ties, kinds):
    random = np.random.default_rng(seed)
    labels = random.choice(kinds, (32, 24)).astype(np.uint8)
    raw = random.normal(size=shape)
    if ties:
        raw = raw.clip(max=0.8)
    expected = by_definition(raw, labels, share)
    assert score(raw, labels, share=share).figures() == pytest.approx(expected, abs=1e-6)


def test_a_worked_example():
    # Bipolar: [[1, -1], [0.5, 0]]. TP = 1, FN = 1, FP = 0.5.
    scores = score([[4, -1], [2, 0]], [[1, 1], [0, 0]])
    assert (scores.pg, scores.ch, scores.acs, scores.tied) == (
        1,
        0.5,
        pytest.approx(2 / 3.5),
        False,
    )


def test_pg_takes_the_first_maximum_of_the_unclipped_map_and_flags_ties():
    assert score([[8.0, 9.0, 1.0, 1.0]], [[0, 1, 0, 0]], share=0.4).pg == 1
    tied = score([[3.0, 3.0]], [[0, 1]])
    assert (tied.pg, tied.tied) == (0, True)


@pytest.mark.parametrize(("inside", "expected"), [(2.0, 1), (0.0, 0), (-2.0, 0)])
def test_ch_of_a_class_with_one_value(inside, expected):
    assert score([[inside, inside, 1.0]], [[1, 1, 0]]).ch == expected


@pytest.mark.parametrize(
    ("values", "labels", "reason"),
    [([[1.0, 2.0]], [[0, 0]], "not in the mask"), ([[0.0, 0.0]], [[0, 1]], "all zero")],
)
def test_nothing_to_measure_is_undefined(values, labels, reason):
    scores = score(values, labels)
    assert scores.figures() == dict.fromkeys(SCORES)
    assert all(reason in scores.reasons[metric] for metric in SCORES)


def test_a_map_with_two_values_has_an_adaptive_score():
    assert score([[5, 5, 0, 0]], [[1, 0, 0, 0]]).acs_otsu == pytest.approx(2 / 3)


@pytest.mark.parametrize("values", [[[np.nan, 1]], [[1, -np.inf]], [1.0], [[[1.0]]]])
def test_broken_maps_are_refused(values):
    with pytest.raises(XaiError):
        ClippedMap(np.array(values))
