from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from annotator.annotation.sampling import doubled, sample, withheld


@given(st.lists(st.integers(0, 5), min_size=1, max_size=80), st.data(), st.integers(0, 99))
def test_every_stratum_is_within_one_page_of_its_share(strata, data, seed):
    size = data.draw(st.integers(1, len(strata)))
    chosen = sample(strata, size, seed=seed)
    assert len(set(chosen)) == len(chosen) == size
    drawn = Counter(strata[place] for place in chosen)
    for stratum, count in Counter(strata).items():
        assert abs(drawn[stratum] - size * count / len(strata)) < 1


def test_the_seed_alone_decides_the_sample_and_its_order():
    strata = [place // 25 for place in range(100)]
    chosen = sample(strata, 20, seed=1)
    assert chosen == sample(strata, 20, seed=1) != sample(strata, 20, seed=2)
    assert len({strata[place] for place in chosen[:5]}) > 1


def test_a_fifth_is_every_fifth_position_as_in_the_paper():
    assert doubled(300, 0.2) == set(range(0, 300, 5))


def test_a_small_share_gets_a_page_and_no_share_gets_none():
    assert (len(doubled(2, 0.2)), doubled(9, 0), doubled(3, 1)) == (1, set(), {0, 1, 2})
    assert len(withheld(40, 0.25, seed=1)) == 10
    assert withheld(40, 0.25, seed=1) != withheld(40, 0.25, seed=2)
