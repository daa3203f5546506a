import numpy as np
import pytest

from annotator.classification.report import _mean


@pytest.mark.parametrize("pages", [3, 8])
def test_a_pilots_mean_allows_for_the_rare_low_score(pages):
    random, truth = np.random.default_rng(0), 0.85 * 0.9 + 0.15 * 0.2
    samples = np.where(random.random((200, pages)) < 0.15, 0.2, 0.9)
    samples += random.uniform(-0.05, 0.05, samples.shape)
    intervals = [_mean("ch", sample.tolist()).interval for sample in samples]
    assert np.mean([low <= truth <= high for low, high in intervals]) >= 0.93
