import itertools
import random
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assessment.design.plans import Design
from assessment.design.sampling import Offer, draw_sample
from assessment.errors import AssessmentError

FIELDS = ["title", "recipient", "number", "date", "authority"]
NO_CONTROLS = {"practice": 0, "checks": 0, "decoys": 0}


def pool_of(
    pages, methods=("ig", "rollout"), layers=("",), wrong=lambda page, field: page % 4 == 0
):
    cells = itertools.product(range(pages), FIELDS, methods, layers)
    return [
        Offer(number, f"page {page}", field, method, layer, not wrong(page, field))
        for number, (page, field, method, layer) in enumerate(cells)
    ]


def draw(pool, design, seed=0):
    return draw_sample(pool, design, seed=seed)


def main_of(sample):
    return [item.offer for item in sample.items if item.role == "main"]


@settings(max_examples=20)
@given(seed=st.integers(0, 10**6))
def test_the_defaults_give_the_sample_of_the_kodocxai_pilot(seed):
    sample = draw(pool_of(40), Design(protocol="rubric"), seed)
    main = main_of(sample)
    assert Counter(c.target for c in main) == dict.fromkeys(FIELDS, 10)
    assert Counter(c.method for c in main) == {"ig": 25, "rollout": 25}
    assert Counter(c.correct for c in main) == {True: 35, False: 15}
    assert set(Counter((c.method, c.target) for c in main).values()) <= {4, 5, 6}
    assert set(Counter(c.method for c in main if not c.correct).values()) <= {6, 7, 8, 9}
    assert Counter(i.role for i in sample.items) == {
        "main": 50,
        "practice": 10,
        "decoy": 3,
        "check": 2,
    }
    assert len({(i.offer.page, i.offer.target) for i in sample.items}) == 65
    assert sample.notes == []


def test_the_seed_alone_decides_the_sample():
    pool = pool_of(40)
    shuffled = random.Random(1).sample(pool, len(pool))
    design = Design(protocol="rubric")
    assert draw(pool, design) == draw(shuffled, design)
    assert draw(pool, design) != draw(pool, Design(protocol="rubric"), seed=8)


@settings(max_examples=20)
@given(seed=st.integers(0, 10**6))
def test_a_balance_that_only_one_split_gives_is_found(seed):
    # Ten wrong predictions, ten titles, and only titles are ever wrong.
    pool = pool_of(30, wrong=lambda page, field: field == "title" and page < 10)
    sample = draw(pool, Design(protocol="rubric", correct_share=0.8), seed)
    assert Counter((c.target, c.correct) for c in main_of(sample))["title", False] == 10
    assert sample.notes == []


def test_a_pool_with_few_errors_says_so():
    pool = pool_of(40, wrong=lambda page, field: page == 0)
    assert [note() for note in draw(pool, Design(protocol="rubric")).notes] == [
        "The runs cannot give the balance asked for by correctness: "
        "right has 45 in place of 35; wrong has 5 in place of 15."
    ]


@pytest.mark.parametrize(("errors", "notes"), [(14, 0), (13, 1)])
def test_a_miss_of_one_is_not_worth_a_note(errors, notes):
    wrong = [(page, FIELDS[page % len(FIELDS)]) for page in range(errors)]
    sample = draw(pool_of(40, wrong=lambda *place: place in wrong), Design(protocol="rubric"))
    assert Counter(c.correct for c in main_of(sample))[False] == errors
    assert len(sample.notes) == notes


def test_a_pool_without_ground_truth_says_so():
    pool = [candidate._replace(correct=None) for candidate in pool_of(40)]
    [note] = (write() for write in draw(pool, Design(protocol="rubric")).notes)
    assert "no ground truth" in note


def test_a_small_pool_is_shared_out_in_proportion():
    sample = draw(pool_of(6), Design(protocol="rubric", balance=[]))
    assert Counter(i.role for i in sample.items) == {"main": 25, "practice": 4, "decoy": 1}
    assert "asks for 65 items with its controls, and the runs can give 30" in sample.notes[0]()


def test_paired_versions_share_a_group_and_a_layer():
    design = Design(protocol="rubric", paired=True, without_explanation=True, items=20)
    items = [i for i in draw(pool_of(40, layers="ab"), design).items if i.role == "main"]
    for _, group in itertools.groupby(items, key=lambda item: item.group):
        group = list(group)
        assert [(i.offer.method, i.explained) for i in group] == [
            ("ig", True),
            ("rollout", True),
            ("ig", False),
        ]
        assert len({(i.offer.page, i.offer.target, i.offer.layer) for i in group}) == 1
    assert Counter(item.offer.layer for item in items) == {"a": 30, "b": 30}


def test_methods_with_no_layer_in_common_cannot_be_paired():
    pool = [c._replace(layer=f"{c.method} {c.id % 7}") for c in pool_of(5)]
    with pytest.raises(AssessmentError, match="cannot be paired"):
        draw(pool, Design(protocol="heatmap", paired=True))


def test_a_prediction_can_be_allowed_to_recur():
    design = Design(protocol="heatmap", once_per_prediction=False, items=40, **NO_CONTROLS)
    sample = draw(pool_of(2, layers="ab"), design)
    assert sorted(item.offer.id for item in sample.items) == list(range(40))
    assert len({item.group for item in sample.items}) == 40


def test_the_quotas_of_a_shortfall_add_up_to_the_sample():
    design = Design(protocol="rubric", items=15, balance=["correct"], **NO_CONTROLS)
    [note] = draw(pool_of(5, wrong=lambda page, field: False), design).notes
    assert sum(map(int, re.findall(r"in place of (\d+)", note()))) == 15
