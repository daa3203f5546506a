"""A rating study's raw export gives its own figures after pandas, or is refused."""

import io
import json
from dataclasses import replace

import pandas as pd
import pytest

from assessment import analyse_ratings, compare_ratings
from assessment.analysis import Upload, open_source
from assessment.errors import AssessmentError
from assessment.files.rating_export import raw_csv
from assessment.files.ratings.rating_tables import read_study
from assessment.files.ratings.table_options import TableOptions
from assessment.judgments import Judgments
from assessment.records import Facts, RatingStudy, Scale
from tests.factories.analysis import uneven_table

POINTS = Scale(key="q", title="q", labels=tuple("123456"), scores=(1, 2, 3, 4, 5, 6))
CHOICE = Scale(key="q", title="q", kind="label", level="nominal", purpose="choice")


def study_of(question, rows):
    usual = {"question": "q", "role": "main", "condition": "explanation"}
    judgments = Judgments.of([usual | row for row in rows])
    return RatingStudy(facts=Facts(title=""), questions=[question], judgments=judgments)


def frame_of(study):
    return pd.read_csv(io.BytesIO(raw_csv(study)))


def read(frame):
    return read_study(open_source(frame, TableOptions())).study.judgments


@pytest.fixture
def study():
    table = uneven_table()
    table = table.assign(item=[f"item {n}" for n in pd.factorize(table["item"])[0]])
    return study_of(POINTS, table.assign(value=table.pop("rating").astype(str)).to_dict("records"))


def test_an_index_in_front_changes_no_figure(study):
    own = compare_ratings(Upload("raw.csv", raw_csv(study)), by="method").figures
    frame = frame_of(study)
    for source in Upload("raw.csv", frame.to_csv().encode()), frame.set_index("rater"):
        assert compare_ratings(source, by="method").figures["contrasts"] == own["contrasts"]


def test_an_export_without_some_columns_is_refused(study):
    with pytest.raises(AssessmentError, match="has lost columns"):
        analyse_ratings(frame_of(study).dropna(axis="columns", how="all"))


def test_a_blind_export_is_not_added_to_the_closed_one(study):
    with pytest.raises(AssessmentError, match="several raw exports"):
        analyse_ratings(pd.concat([frame_of(study), frame_of(replace(study, blind=True))]))


def test_two_studies_do_not_share_their_item_1(study):
    first = frame_of(study)
    both = pd.concat([first, first.assign(rater="B" + first.rater, page="B" + first.page)])
    with pytest.raises(AssessmentError, match="several raw exports"):
        analyse_ratings(both)
    both.insert(0, "study", ["A"] * len(first) + ["B"] * len(first))
    figures = analyse_ratings(both, item=["study", "item"]).figures
    assert figures["items"] == 2 * first["item"].nunique()


def choices(right, wrong):
    offered = {"item": "item 1", "expected": right, "advice": wrong}
    offered["options"] = json.dumps([right, wrong])
    given = [{"value": right}, {"value": wrong}, {"value": "", "skipped": True}]
    return study_of(CHOICE, [offered | {"rater": f"P{n}"} | row for n, row in enumerate(given)])


@pytest.mark.parametrize(("right", "wrong"), [("1", "2"), ("01", "02"), ("9.50", "12")])
def test_classes_that_pandas_reads_as_numbers_keep_their_names(right, wrong):
    judgments = read(frame_of(choices(right, wrong)))
    assert list(judgments["value"]) == [right, wrong, ""]
    assert (judgments["expected"].present, judgments["advice"].present) == ([right], [wrong])


def test_a_right_answer_that_pandas_made_a_float_is_on_the_scale():
    rows = [{"item": "a", "expected": "4", "role": "check"}, {"item": "b"}]
    study = study_of(POINTS, [{"rater": "P1", "value": "4"} | row for row in rows])
    assert list(read(frame_of(study))["expected"]) == ["4", ""]


def test_answers_that_pandas_dropped_are_missed():
    with pytest.raises(AssessmentError, match="keep_default_na=False"):
        analyse_ratings(frame_of(choices("None", "Some")))
