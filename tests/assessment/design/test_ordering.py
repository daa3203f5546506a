import itertools
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assessment.design.allocation import allocate, next_seat
from assessment.design.ordering import Turn, order_for, spread
from assessment.design.plans import Design
from assessment.errors import AssessmentError


def study(versions=1, pages=12):
    main = [("main", group) for group in range(50) for _ in range(versions)]
    controls = ["practice"] * 10 + ["decoy"] * 3 + ["check"] * 2
    rows = main + [(role, 50 + number) for number, role in enumerate(controls)]
    return [Turn(number, role, group, group % pages) for number, (role, group) in enumerate(rows)]


def neighbours(order):
    return sum(a.page == b.page for a, b in itertools.pairwise(order))


@given(st.lists(st.integers(0, 5), min_size=1, max_size=40), st.integers(0, 99))
def test_a_page_follows_itself_no_more_than_it_must(pages, seed):
    entries = [Turn(number, "main", number, page) for number, page in enumerate(pages)]
    order = spread(entries, random.Random(seed))
    assert sorted(order) == entries
    assert neighbours(order) == max(0, 2 * max(Counter(pages).values()) - len(pages) - 1)


def test_orders_are_seeded_and_each_raters_own():
    design = Design(protocol="heatmap")
    orders = [order_for(design, study(), seat, seed=3) for seat in range(6)]
    assert orders[0] == order_for(design, study(), 0, seed=3)
    assert orders[0] != order_for(design, study(), 0, seed=4)
    assert len({tuple(order) for order in orders}) == 6


@given(st.integers(0, 999))
def test_practice_comes_first_and_repeats_long_after_their_originals(seat):
    order = order_for(Design(protocol="heatmap"), study(), seat, seed=3)
    assert {entry.role for entry in order[:10]} == {"practice"}
    assert Counter(e.role for e in order[10:]) == {"main": 50, "repeat": 5, "decoy": 3, "check": 2}
    assert neighbours(order[10:]) == 0
    for place, entry in enumerate(order):
        if entry.role == "repeat":
            assert place - [each.id for each in order].index(entry.id) > 18


def test_crossed_versions_form_a_latin_square():
    design = Design(protocol="rubric", raters=6)
    seen = Counter()
    for seat in range(6):
        main = [e for e in order_for(design, study(versions=3), seat, seed=3) if e.role == "main"]
        assert sorted(entry.group for entry in main) == list(range(50))
        assert sorted(Counter(entry.id % 3 for entry in main).values()) == [16, 17, 17]
        seen.update(entry.id for entry in main)
    assert seen == dict.fromkeys(range(150), 2)


@given(st.integers(1, 3), st.integers(1, 3), st.integers(0, 6), st.integers(1, 60))
def test_each_item_gets_exactly_k_raters_and_loads_are_even(k, versions, spare, groups):
    design = Design(protocol="heatmap", raters=k * versions + spare, raters_per_item=k)
    parts = allocate(design, range(design.raters), seed=3, groups=groups, versions=[""] * versions)
    counts = Counter(item for part in parts for item in part.items())
    assert counts == dict.fromkeys(itertools.product(range(groups), range(versions)), k)
    assert max(map(len, parts)) - min(map(len, parts)) <= 1


def test_every_pair_of_raters_overlaps():
    design = Design(protocol="heatmap", raters=6, raters_per_item=3)
    parts = allocate(design, range(6), seed=3, groups=60, versions=[""])
    assert all(a.keys() & b.keys() for a, b in itertools.combinations(parts, 2))


def test_too_few_raters_are_refused():
    with pytest.raises(AssessmentError, match="at least 6 raters, not 3"):
        allocate(
            Design(protocol="heatmap", raters_per_item=3), [0], seed=3, groups=5, versions=["", ""]
        )


def test_a_newcomer_takes_over_the_part_of_a_dropout():
    design = Design(protocol="heatmap", raters=3)
    assert next_seat(design, taken={0}, active=[0]) == 1
    assert next_seat(design, taken={0, 1, 2}, active=[0, 2]) == 4
    assert next_seat(design, taken={0, 1, 2}, active=[0, 1, 2]) == 3
