"""The search over all pairs at once, against scikit-image's."""

import platform

import numpy as np
import pytest
from skimage.filters import threshold_multiotsu

from xai_core.maps.thresholds import otsu_thresholds


def random_counts(random):
    """Few bins or all, flat or steep, and with the many zeros of either sign at one end."""
    counts = np.zeros(256, int)
    filled = random.choice(256, random.choice([3, 4, 10, 100, 256]), replace=False)
    counts[filled] = 1 + random.exponential(random.choice([0.1, 5, 300]), filled.size)
    counts[random.choice([0, -1])] += random.choice([0, 100, 10**4, 10**6])
    return counts


@pytest.mark.skipif(
    platform.machine() not in {"x86_64", "AMD64"},
    reason="Elsewhere scikit-image may be compiled to round a product and a sum only once.",
)
def test_three_classes_part_at_the_very_thresholds_of_scikit_image():
    random = np.random.default_rng(0)
    centres = (np.arange(256, dtype=np.float32) + 0.5) / 256
    for _ in range(500):
        counts = random_counts(random)
        found = otsu_thresholds(centres.repeat(counts), np.float32(0), np.float32(1), 3)
        assert found == threshold_multiotsu(hist=(counts / counts.sum(), centres)).tolist()


@pytest.mark.parametrize("values", [[1, 1, 1], [1, 1, 1 + 2**-23]])
def test_a_flat_map_has_no_thresholds(values):
    ordered = np.array(values, np.float32)
    assert otsu_thresholds(ordered, ordered[0], ordered[-1], 3) == []
