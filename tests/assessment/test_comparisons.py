import json

import pandas as pd
import pytest

from assessment import compare_ratings
from assessment.analysis import Upload
from assessment.errors import AssessmentError
from assessment.files.rating_export import raw_csv
from assessment.report.formats import render
from assessment.report.ratings import rating_report
from benchmarks.simulated_ratings import simulated_study
from tests.factories.analysis import table_of, uneven_table


@pytest.fixture(scope="module")
def table():
    return uneven_table().drop(columns="item").rename(columns={"page": "item"})


def contrasts(source, **options):
    return compare_ratings(source, **{"by": "method", **options}).figures["contrasts"]


def numbers(source, **options):
    return [c[key] for c in contrasts(source, **options) for key in ("estimate", "se", "df")]


def test_a_column_enters_the_model_only_if_it_is_named(table):
    plain = compare_ratings(table, by="method").figures
    assert plain["contrasts"] == contrasts(table.drop(columns="layer"))
    assert plain["left_out"] == ["layer"]
    assert "layer" in compare_ratings(table, by="method", adjust=["layer"]).figures["formula"]
    assert "page" not in compare_ratings(uneven_table(), by="method", item="item").figures["sd"]
    assert "page" in compare_ratings(uneven_table(), by="method").figures["sd"]


def test_a_covariate_is_a_straight_line(table):
    depth = table.assign(depth=(table.layer == "L1") * 2.5)
    assert numbers(depth, covariates="depth") == pytest.approx(numbers(table, adjust="layer"))


def test_a_file_as_people_save_it_gives_the_same(table):
    saved = table.sample(frac=1, random_state=0).assign(rating=lambda t: t.rating.astype(float))
    saved.loc[saved.index[1::7], "method"] = saved.method.str.upper() + " "
    saved.columns = ["Bild", "Wer", "Verfahren", "Schicht", "Note"]
    text = "Meine Studie;;;;\r\n" + saved.to_csv(index=False, sep=";", decimal=",")
    options = {"by": "verfahren", "item": "Bild", "rater": "Wer", "value": "Note"}
    found = numbers(Upload("studie.csv", text.encode("utf-16")), **options)
    assert found == pytest.approx(numbers(table), rel=1e-3)


def test_words_need_a_scale_unless_they_are_yes_and_no(table):
    high = table.rating > 3
    expected = numbers(table.assign(rating=high * 1))
    assert numbers(table.assign(rating=high.map({True: "Yes", False: "no"}))) == expected
    worded = table.assign(rating=high.map({True: "good", False: "poor"}))
    assert numbers(worded, scale="poor,good") == pytest.approx(expected)
    with pytest.raises(AssessmentError, match="no known order"):
        contrasts(worded)


def test_rows_that_do_not_count_are_counted(table):
    extra = table.head(5).assign(method=["", "NA", "a", "a", "a"], rating=[1, 1, "", "n/a", 6])
    both = pd.concat([table.assign(excluded=0), extra.assign(excluded=[0, 0, 0, 0, 1])])
    figures = compare_ratings(both, by="method").figures
    assert figures["contrasts"] == contrasts(table)
    for said in ("nothing to compare by (2)", "“n/a”: 1", "exclusions (answers: 1)"):
        assert said in figures["read_as"]


@pytest.mark.parametrize("title", ["role", "question", "group", "page", "score"])
def test_any_column_can_be_the_one_compared(table, title):
    assert numbers(table.rename(columns={"method": title}), by=title) == numbers(table)


def test_a_table_without_items_says_what_that_risks(table):
    [notice] = compare_ratings(table.drop(columns="item"), by="method").figures["notices"]
    assert "No column names the items" in notice


@pytest.mark.parametrize("factor", ["method", "layer", "group"])
def test_the_raw_export_gives_its_reports_differences(factor):
    study = simulated_study(6, 20, 6)
    found = contrasts(Upload("raw.csv", raw_csv(study)), by=factor)
    shown = table_of(rating_report(study), f"differences-{factor}-score")
    assert len(found) == len(shown)
    for contrast in found:
        row = shown[contrast["a"], contrast["b"]]
        assert contrast["ci"] == list(row["Difference"].interval)
        assert contrast["p_adjusted"] == row["Holm's p"]


def test_a_factor_that_cannot_be_told_from_the_methods_is_named(table):
    own_layer = table.assign(layer=table.layer.where(table.method != "c", "input"))
    analysis = compare_ratings(own_layer, by="method", adjust="layer")
    assert analysis.figures["confounded"] == ["layer"]
    assert "cannot say which makes the difference" in analysis.report().findings[0]
    renamed = own_layer.assign(layer=own_layer.layer.replace({"L0": "z"}))
    assert numbers(renamed, adjust="layer") == pytest.approx(numbers(own_layer, adjust="layer"))


@pytest.mark.parametrize(
    ("change", "model", "reason"),
    [
        (lambda t: t.assign(rater="R1"), "linear", "too few raters"),
        (lambda t: t.assign(rater=t.method), "linear", "too few raters"),
        (lambda t: t.assign(item="p1"), "linear", "too few pages"),
        (lambda t: t.assign(rating=3), "linear", "do not vary"),
        (lambda t: t.assign(rating=t.rating.where(t.method != "c", 7)), "ordinal", "separate"),
        (lambda t: t.assign(rating=range(len(t))), "ordinal", "up to 21 categories"),
    ],
)
def test_a_fit_that_cannot_be_made_says_why(table, change, model, reason):
    analysis = compare_ratings(change(table), by="method", model=model)
    for contrast in json.loads(json.dumps(analysis.figures, allow_nan=False))["contrasts"]:
        assert [contrast[key] for key in ("se", "df", "ci", "p", "p_adjusted")] == [None] * 5
        assert reason in contrast["reason"]
    assert reason in analysis.report().findings[0]


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda t: t, {"by": "arm"}, "no column “arm”"),
        (lambda t: t, {"model": "probit"}, "one of linear, ordinal"),
        (lambda t: t, {"covariates": "layer"}, "line 2: “L.” under “layer” is not a number"),
        (lambda t: t.assign(method="a"), {}, "from 2 to 40"),
        (lambda t: t.assign(method=range(len(t))), {}, "from 2 to 40"),
        (lambda t: t.drop(columns="rater"), {}, "says who answered"),
        (lambda t: t.assign(item=t["item"].shift(1)), {}, "line 2: the answer has no item"),
        (lambda t: t.assign(question=t.layer), {}, "name one question"),
    ],
)
def test_bad_input_names_its_cause(table, change, options, cause):
    with pytest.raises(AssessmentError, match=cause):
        contrasts(change(table), **options)


@pytest.mark.parametrize("model", ["linear", "ordinal"])
def test_the_comparison_is_a_report_in_every_format(table, model):
    report = compare_ratings(table, by="method", model=model).report()
    assert render(report, "zip").startswith(b"PK")
    first = json.loads(render(report, "json"))["tables"]["differences"]["rows"][0]
    assert first[3] == contrasts(table, model=model)[0]["p"]
    assert "(1 | rater:method)" in report.methods
