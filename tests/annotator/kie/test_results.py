import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support
from sqlalchemy import delete, select

from annotator.annotation.answers import Correction, DrawnBox, FieldAnswer, Span
from annotator.annotation.content import Content
from annotator.formats.words import Word
from annotator.kie.comparisons import INSTANCE, contrasts, divergence_grid
from annotator.kie.examples import library_page, truth_of
from annotator.kie.extraction import extraction_grid
from annotator.kie.grids import records
from annotator.kie.outcomes import is_correct, outcome, page_result
from annotator.kie.results import over_seeds, records_of
from annotator.pages.operations import pages_of
from annotator.pages.tables import Page as StoredPage
from annotator.runs.operations import create_run, store_page
from annotator.runs.stored import Settings
from annotator.runs.tables import RunPage
from tests.factories.kie import imported_run, small_study
from tests.factories.pages import small_collection
from tests.xai_core.kie.tiny import tagger_of
from xai_core.kie import Protocol, evaluate, plausibility
from xai_core.kie.pages import Gold, Page
from xai_core.kie.spans import Prediction

WORDS = ["RM", "9.5O", "9.50", "9.5O", "-", ":"]
PAGE = Page(WORDS, [(10 * word, 0, 10 * word + 8, 10) for word in range(6)], (99, 99))
OVER_WORD_1 = (9, 0, 19, 10)


def frame_of(pages):
    """Three seeds, two fields and two methods, whose difference varies by page."""
    draws = np.random.default_rng(0)
    by_page = draws.normal(0.3, 0.2, pages)
    rows = [
        (seed, page, field, method, draws.normal(by_page[page] * (method != "random"), 0.05))
        for seed in (1, 2, 3)
        for page in range(pages)
        for field in "ab"
        for method in ("occlusion", "random")
    ]
    return pd.DataFrame(rows, columns=["seed", "page_id", "field", "method", "aopc"])


def test_the_deviation_is_over_seeds_not_cases():
    frame = frame_of(5)
    means = frame["aopc"].to_numpy()[::2].reshape(3, 10).mean(1)
    row = over_seeds(frame, ["method"], ["aopc"])[0]
    assert (row["aopc"], row["aopc"].sd, row["n"]) == pytest.approx(
        (means.mean(), means.std(ddof=1), 10)
    )


@pytest.mark.parametrize("pages", [50, 200])
def test_a_contrast_resamples_whole_pages(pages):
    frame = frame_of(pages)
    values = frame["aopc"].to_numpy().reshape(3, pages, 2, 2)
    by_page = (values[..., 0] - values[..., 1]).mean((0, 2))
    (row,) = contrasts(frame.sample(frac=1, random_state=0), ["aopc"])
    if pages < 100:
        expected = stats.ttest_1samp(by_page, 0).confidence_interval()
    else:
        expected = stats.bootstrap(
            [by_page], np.mean, method="percentile", rng=0
        ).confidence_interval
    assert (row["aopc"].value, row["aopc"].n) == pytest.approx((by_page.mean(), 2 * pages))
    assert row["aopc"].interval == pytest.approx(tuple(expected), abs=0.003)
    assert row["aopc"].by_seed == pytest.approx((values[..., 0] - values[..., 1]).mean((1, 2)))


@pytest.mark.parametrize(("pages", "fields"), [(3, 1), (5, 1), (8, 1), (4, 8), (30, 1)])
def test_a_pilots_interval_holds_the_mean_of_a_difference_that_is_seldom_large(pages, fields):
    draws, misses = np.random.default_rng(0), 0
    index = pd.MultiIndex.from_product([[1], range(pages), range(fields)], names=INSTANCE)
    for _ in range(60):
        is_large = draws.random((pages, 1)) + draws.random((pages, fields)) < 0.4**0.5
        aopc = 0.6 * is_large.ravel() + draws.normal(0, 0.01, len(index))
        own = pd.DataFrame({"method": "occlusion", "aopc": aopc}, index).reset_index()
        frame = pd.concat([own, own.assign(method="random", aopc=0.0)])
        low, high = contrasts(frame, ["aopc"])[0]["aopc"].interval
        misses += not low <= 0.6 * 0.2 <= high
    assert misses <= 6


def test_pages_that_all_agree_give_the_exact_binomial_interval():
    frame = frame_of(5).query("field == 'a'")
    frame = frame.assign(aopc=(frame["method"] == "occlusion").astype(float))
    exact = stats.binomtest(5, 5).proportion_ci()
    assert contrasts(frame, ["aopc"])[0]["aopc"].interval == pytest.approx((2 * exact.low - 1, 1))


def gold_of(**span):
    words = list(map(Word, PAGE.words, PAGE.boxes))
    content = Content.of_page(StoredPage(words=words, word_count=len(words)))
    return truth_of({"f": FieldAnswer(status="ok", spans=[Span(**span)])}, content)["f"]


def test_a_word_under_a_drawn_box_is_no_mistake():
    gold = gold_of(words=[0], boxes=[DrawnBox(box=OVER_WORD_1)])
    row = outcome(1, PAGE, "f", Prediction(((0, 1),), 1), gold)
    assert (row.shared, row.predicted, row.gold, row.correct) == (1, 1, 1, True)
    assert outcome(1, PAGE, "f", Prediction(((0, 1, 2),), 1), gold).predicted == 2
    figures = plausibility(PAGE, [2, 3, 1, 0, 0, 0], gold.words, drawn=gold.drawn)
    assert (figures["hit@1"], figures["f1@3"]) == (1, 2 * 2 / (3 + 2))


@pytest.mark.parametrize(
    ("gold", "verdicts"),
    [
        ({"boxes": [DrawnBox(box=OVER_WORD_1)]}, {(1,): None, (2,): False, (): False}),
        ({"boxes": [DrawnBox(box=OVER_WORD_1, text="9.50")]}, {(1,): None, (2,): True}),
        (
            {"words": [0], "boxes": [DrawnBox(box=OVER_WORD_1, text="9.5O")]},
            {(0, 1): True, (0,): False, (1,): False, (0, 1, 2): False},
        ),
        (
            {"words": [1], "corrections": [Correction(word=1, text="9.50")]},
            {(1,): True, (2,): True, (3,): None, (1, 5): True},
        ),
        ({"words": [1], "text": "9.50"}, {(1,): True, (2,): True, (3,): None, (1, 5): True}),
        (
            {"words": [2], "boxes": [DrawnBox(box=(0, 0, 8, 10), text="RM")]},
            {(0, 2): True, (2,): False},
        ),
        ({"words": [1], "boxes": [DrawnBox(box=(0, 0, 8, 10), text="RM")]}, {(0, 3): True}),
        ({"words": [3, 2]}, {(1, 2): True, (2, 3): True}),
        ({"words": [4]}, {(4,): True, (5,): False}),
    ],
)
def test_a_verdict_follows_what_the_annotator_drew_and_typed(gold, verdicts):
    assert {span: is_correct(PAGE, span, gold_of(**gold)) for span in verdicts} == verdicts


def test_an_interval_stays_within_what_a_difference_can_be():
    frame = frame_of(4)
    frame["aopc"] = ((frame["method"] == "occlusion") & (frame["page_id"] > 0)).astype(float)
    assert contrasts(frame, ["aopc"])[0]["aopc"].interval[1] == 1


def test_extraction_equals_scikit_learn_on_the_fields_that_are_present():
    cases = [((1, 2), (1, 2)), ((2, 3, 4), (3,)), ((), (0, 5)), ((4,), ()), ((), ())]
    outcomes = [
        outcome(1, PAGE, "f", Prediction((found,), 1), Gold([gold])) for found, gold in cases
    ]
    undecided = outcome(1, PAGE, "f", Prediction(((1,),), 1), None)
    row = records(extraction_grid([*outcomes, undecided]))[0]
    found, gold = (
        [word in case[side] for case in cases[:3] for word in range(6)] for side in (0, 1)
    )
    expected = precision_recall_fscore_support(gold, found, average="binary")[:3]
    assert [row[name]["mean"] for name in ("precision", "recall", "f1")] == pytest.approx(expected)
    assert (row["exact_match"]["mean"], row["spurious"]["mean"], row["n"]) == (1 / 3, 1 / 2, 3)
    assert "Found though absent" in extraction_grid(outcomes).note
    assert "Found though absent" not in extraction_grid(outcomes[:3]).note


def test_the_papers_two_divergent_cases_are_found():
    cases = [("a", 1, 0.911, -0.278), ("b", 0, 0.0, 0.995), ("agreeing", 1, 0.8, 0.7)]
    both = pd.DataFrame(cases, columns=["page", "hit@1", "iou@5", "aopc"])
    table = divergence_grid(
        both.assign(seed=1, page_id=1, field="f", method="integrated_gradients"), ""
    )
    assert [(row["page"], row["case"]) for row in records(table)] == [
        ("a", "plausible_only"),
        ("b", "faithful_only"),
    ]


def test_rationales_and_skipped_spans_reach_the_tables(home, session):
    collection = small_collection(session, count=1)
    (stored,) = pages_of(session, collection)
    answer = {
        "date": FieldAnswer(status="ok", spans=[Span(words=[0, 5])]),
        "total": FieldAnswer(status="ok", spans=[Span(words=[5])], evidence=[4]),
    }
    page, truth = library_page(stored), truth_of(answer, Content.of_page(stored))
    protocol, on_the_colon = Protocol(methods=["position_prior"]), {"total": [187, 250]}
    tagger = tagger_of(max_position_embeddings=12)
    results = evaluate(tagger, page, truth, protocol=protocol, places=on_the_colon)
    run = create_run(
        session, name="r", kind="kie", collection=collection, model=None, settings=Settings()
    )
    store_page(session, run.id, stored.id, page_result(home, page, truth, {1: results}))
    session.commit()
    tables = {key: rows[0] for key, rows in records_of(session, run).items()}
    assert (tables["rationales"]["hit@1"]["mean"], tables["plausibility"]["hit@1"]["mean"]) == (
        1,
        0,
    )
    assert tables["skipped"] == {"field": "date", "reason": "no_window", "n": 1}


def test_tables_follow_a_run_that_gains_pages(session):
    run = imported_run(session, small_study(session))
    last = session.scalars(select(RunPage)).all()[-1]
    kept = {name: getattr(last, name) for name in ("run_id", "page_id", "file", "summary")}
    session.execute(delete(RunPage).filter_by(page_id=last.page_id))
    session.commit()
    assert records_of(session, run)["extraction"][-1]["n"] == 3
    session.add(RunPage(**kept))
    session.commit()
    assert records_of(session, run)["extraction"][-1]["n"] == 4
