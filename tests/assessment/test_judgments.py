from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from assessment import analyse_ratings, compare_ratings
from assessment.analysis import Upload
from assessment.files.rating_export import raw_csv
from assessment.judgments import Column, Judgments
from assessment.report.ratings import rating_report
from benchmarks.simulated_ratings import simulated_study
from tests.factories.analysis import table_of


def with_columns(study, **columns):
    return replace(study, judgments=study.judgments.with_columns(**columns))


def test_a_factor_may_differ_between_the_judgments_of_an_item():
    items = {7: {"item": "a", "metrics": {"m": 0.5}}, 9: {"item": "b", "page": "p"}}
    rows = [(9, "R10", "x", 2.0), (7, "R2", None, None), (9, "R2", "y", 1.0)]
    every = Judgments.joined(items, ("rater", "side", "seconds"), rows)
    assert (list(every["side"]), list(every["page"])) == (["x", "", "y"], ["p", "", "p"])
    assert (every.factors, every.count("item"), every.count("layer")) == (["side"], 2, 1)
    assert [(name, len(own)) for name, own in every.by("rater")] == [("R2", 2), ("R10", 1)]
    np.testing.assert_array_equal(every.metrics["m"], [np.nan, 0.5, np.nan])
    assert not len(every.having(rater="R3"))


def test_a_further_factor_is_compared_exported_read_back_and_withheld():
    base = simulated_study(8, 4, 4)
    sides = np.random.default_rng(0).choice(["zqleft", "zqright"], len(base.judgments)).tolist()
    study = with_columns(base, side=sides)
    report = rating_report(study)
    frame = pd.DataFrame({"side": sides, "score": list(base.judgments["value"])})
    means = frame.score.map({"×": 0, "✓": 0.6, "✓✓": 1}).groupby(frame.side).mean()
    table = table_of(report, "scores-side-score")
    assert {side: row["Plain mean"] for side, row in table.items()} == pytest.approx(dict(means))
    export = Upload("raw.csv", report.raw())
    assert b",layer,side,background,acs," in export.content
    assert table_of(analyse_ratings(export).report(), "scores-side-score") == table
    [contrast] = compare_ratings(export, by="side").figures["contrasts"]
    shown = table_of(report, "differences-side-score")["zqleft", "zqright"]["Difference"]
    assert contrast["ci"] == list(shown.interval)
    blind = raw_csv(replace(study, blind=True))
    assert b"zq" not in blind
    assert b"side" not in blind


@pytest.mark.parametrize("blind", [False, True])
def test_pages_of_one_document_count_as_one(blind):
    base = replace(simulated_study(24, 4, 3), blind=blind)
    documents = Column.derived(lambda page: f"zq{int(page[5:]) // 3}", base.judgments["page"])
    report = rating_report(with_columns(base, document=documents))
    again = analyse_ratings(Upload("raw.csv", report.raw())).report()
    merged, apart = (
        table_of(rating_report(study), "answers-score")["Mean"]["Value"].interval
        for study in (with_columns(base, page=documents), base)
    )
    for each in report, again:
        assert table_of(each, "answers-score")["Mean"]["Value"].interval == pytest.approx(merged)
    assert merged != pytest.approx(apart, abs=1e-3)
    assert (b"zq" in report.raw()) != blind


def test_an_adjusted_comparison_of_an_export_keeps_its_documents():
    base = simulated_study(12, 8, 3)
    documents = Column.derived(lambda page: str(int(page[5:]) // 3), base.judgments["page"])
    first, second = (
        compare_ratings(Upload("raw.csv", raw_csv(study)), by="method", adjust="layer").figures
        for study in (with_columns(base, document=documents), with_columns(base, page=documents))
    )
    assert first["contrasts"][0]["ci"] == pytest.approx(second["contrasts"][0]["ci"])


@pytest.mark.parametrize("size", [0, 1, 10, 1200])
def test_serial_names_are_those_that_would_be_written_out(size):
    numbers = np.random.default_rng(0).permutation(np.tile(np.arange(size) + 1, 2))
    texts, column = [f"item-{number}" for number in numbers], Column.serial("item-", numbers)
    assert (list(column), list(column.names)) == (texts, sorted(set(texts)))
    assert column.equals("item-10").tolist() == [text == "item-10" for text in texts]
    assert (column.count_known(), Column.of([*texts, ""]).count_known()) == (size, size)
