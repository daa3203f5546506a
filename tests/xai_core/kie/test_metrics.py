import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.xai_core.kie.tiny import TRUTH, page_of, tagger_of
from xai_core.kie import Gold, Page, Protocol, plausibility
from xai_core.kie.faithfulness import perturbations
from xai_core.kie.modalities import interventions
from xai_core.kie.perturbations import Perturbation, Perturber
from xai_core.kie.predictions import spans_of
from xai_core.kie.regions import measure_plausibility
from xai_core.kie.spans import Prediction
from xai_core.kie.tags import parse_tags
from xai_core.kie.windows import windows_of

EDGES = st.lists(st.integers(0, 20), min_size=2, max_size=2, unique=True).map(sorted)
BOXES = st.tuples(EDGES, EDGES).map(lambda xy: (xy[0][0], xy[1][0], xy[0][1], xy[1][1]))


@pytest.fixture(scope="module")
def window():
    return windows_of(tagger_of(), page_of())[0]


@given(boxes=st.lists(BOXES, min_size=6, max_size=6))
def test_iou_equals_a_count_of_pixels(boxes):
    def pixels(words):
        canvas = np.zeros((20, 20), bool)
        for left, top, right, bottom in (boxes[word] for word in words):
            canvas[top:bottom, left:right] = True
        return canvas

    found = plausibility(Page(list("abcdef"), boxes, (20, 20)), [6, 5, 4, 3, 2, 1], [2, 5])
    marked, region = pixels([0, 1, 2]), pixels([2, 5])
    assert found["iou@3"] == pytest.approx((marked & region).sum() / (marked | region).sum())
    assert (found["f1@3"], found["hit@1"]) == (2 / 5, 0)


def test_secondary_spans_of_any_field_are_dropped_before_the_top_k():
    scores = [0.0] * 16
    scores[14], scores[4], scores[3] = 3, 2, 1
    truth = {**TRUTH, "date": Gold([[4, 5]], rationale=[3])}
    found = measure_plausibility(page_of(), truth, "date", {"m": scores})
    values = {(each.condition, each.metric): each.value for each in found}
    assert (values["value", "hit@1"], values["value", "iou@1"]) == (1, 0.5)
    assert (values["rationale", "hit@1"], values["rationale", "f1@3"]) == (0, 0.5)


def test_dilation_makes_a_near_miss_a_hit_and_drawn_boxes_join_the_region():
    page = Page(["a", "b"], [(10, 10, 20, 20), (20, 10, 24, 20)], (99, 99))
    assert plausibility(page, [0, 1], [0])["hit@1"] == 0
    dilated = plausibility(page, [0, 1], [0], dilation=0.5)
    assert (dilated["hit@1"], dilated["iou@1"]) == (1, 40 / 400)
    assert plausibility(page, [1, 0], [0], drawn=[(50, 50, 60, 60)])["iou@1"] == 0.5
    assert plausibility(page, [None, None], [0]) == {}


@given(ranking=st.permutations(range(16)), span=st.sets(st.integers(0, 15), min_size=1, max_size=9))
def test_a_protected_span_is_never_masked(window, ranking, span):
    plan = perturbations(window, tuple(span), ranking, Protocol(budgets=[0.3]))
    assert not any(each.removed & span for each in plan.values())
    assert plan["comp@3"].removed == set([word for word in ranking if word not in span][:3])
    assert plan["comp@30%"].removed | plan["suff@30%"].removed == set(range(16)) - span


def test_variants_of_masking(window):
    unprotected = perturbations(window, (10,), [10, 9], Protocol(protect=False))
    assert unprotected["comp@1"].removed == {10}
    assert unprotected["comp@10"].removed == {9, 10}
    assert perturbations(window, (10,), [10], Protocol()) == {}
    # "shop nine" is 8 of the 63 unprotected characters, and "shop" under a tenth.
    assert perturbations(window, (10,), range(16), Protocol(budgets=[0.1]))["comp@10%"].removed == {
        0,
        1,
    }


@pytest.mark.parametrize("strategy", ["mask", "substitute"])
def test_whole_words_are_replaced_and_keep_their_boxes(window, strategy):
    tagger = tagger_of()
    changed = Perturber(tagger, window, 0)(Perturbation(frozenset([1]), strategy))
    assert (changed.ids != window.ids.numpy()).tolist() == (window.owners == 1).tolist()
    assert changed.boxes.tolist() == window.boxes.tolist()
    assert (tagger.tokenizer.mask_token_id in changed.ids) == (strategy == "mask")


def test_layout_interventions_follow_the_paper(window):
    plan = interventions(window, TRUTH, "date", range(16), seed=0)
    assert plan["text_context"].removed == {0, 1, 2, 3, 6, 7, 8, 9, 10, 11}
    assert "image" not in plan
    offsets = {}
    for token, box in plan["jitter_25"].moves:
        shift = tuple(np.subtract(box, window.boxes[token].tolist()))
        assert shift[:2] == shift[2:]
        assert max(map(abs, shift)) <= 25
        assert offsets.setdefault(window.owners[token], shift) == shift
    assert len(set(offsets.values())) == len(offsets) == 2
    swapped = {token: list(box) for token, box in plan["swap"].moves}
    date, total = window.page.grid_box(4), window.page.grid_box(10)
    assert swapped == dict(zip(window.tokens([4, 10]), [total, total, date, date], strict=True))
    assert "swap" not in interventions(window, {"date": TRUTH["date"]}, "date", [], seed=0)


def test_a_prediction_on_a_secondary_span_is_passed_over():
    gold = Gold([[3, 4]], secondary=[[8, 9]])
    assert Prediction(((8, 9), (3, 4)), 1).overlap(gold).exact
    assert Prediction(((2, 3), (4,)), 1).overlap(gold) == (1, 2, 2)
    assert Prediction(((2, 3), (4,)), 1, multiple=True).overlap(gold) == (2, 3, 2)


@pytest.mark.parametrize(
    ("labels", "multiple", "expected"),
    [
        ("B I O O  I O O O  O O O O  I", False, [(0, 1, 4), (12,)]),
        ("B B O B", False, [(0, 1), (3,)]),
        ("B B I O", True, [(0,), (1, 2)]),
        ("f f O f", True, [(0, 1), (3,)]),
    ],
)
def test_tags_become_spans(labels, multiple, expected):
    tags = parse_tags([f"{label}-f" if label in "BI" else label for label in labels.split()])
    assert spans_of(page_of(), tags, "f", multiple=multiple) == expected
