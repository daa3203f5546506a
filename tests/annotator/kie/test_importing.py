import json

import pytest
from sqlalchemy import select

from annotator.formats.words import Word
from annotator.kie.outcomes import is_correct
from annotator.kie.score_files import read_score_table, read_scores
from annotator.kie.stored import WordEvidence
from annotator.pages.operations import find_collection, pages_of
from annotator.pages.storing import NewPage, PageWriter
from annotator.runs.tables import Explanation, Run
from assessment.errors import AssessmentError
from tests.factories.kie import score_table, small_study
from tests.factories.pages import image_bytes
from xai_core.kie.pages import Gold, Page


@pytest.fixture
def imported(session, blindmark, tmp_path):
    small_study(session)

    def run(text, **options):
        (tmp_path / "scores.csv").write_text(text)
        return blindmark(
            "run", "words", tmp_path / "scores.csv", "--study", "Gold", "--json", **options
        )

    return run


def test_scores_are_measured_and_can_be_rated(imported, session):
    run = json.loads(imported(score_table()).stdout)
    assert [row["hit@1"]["mean"] for row in run["plausibility"]] == [1, 0]
    assert run["extraction"][0]["exact_match"]["mean"] == 0.75
    assert run["plausibility_contrasts"][0]["hit@1"]["difference"] == 1
    assert "faithfulness" not in run
    good = session.scalars(
        select(Explanation).filter_by(method="good").order_by(Explanation.id)
    ).all()
    assert [(each.data.read(WordEvidence).value, each.correct) for each in good[:2]] == [
        ("9.50", True),
        ("Total", False),
    ]
    assert all(each.ratable for each in good)


def test_a_file_that_german_excel_has_saved(imported, session):
    imported("page;field;word;text;score;predicted\npage-1;total;5;9,5;1,5E-03;WAHR\n")
    data = session.scalar(select(Explanation)).data.read(WordEvidence)
    assert (data.value, data.scores[5]) == ("9.50", 0.0015)


def test_words_by_box_without_a_prediction_are_measured_but_never_rated(imported, session):
    text = "Page;Field;Left;Top;Right;Bottom;Score\npage-1.png;TOTAL;90;40;131;60;0,5\n"
    run = json.loads(imported(text).stdout)
    assert run["plausibility"][0]["iou@1"]["mean"] == 1
    assert "extraction" not in run
    explanation = session.scalar(select(Explanation))
    assert explanation.data.read(WordEvidence).scores == [None] * 5 + [0.5]
    assert (explanation.target, explanation.ratable, explanation.correct) == ("total", False, None)


HEAD = "page,field,method,word,text,score,predicted\n"


def test_a_predicted_column_left_blank_judges_nothing(imported, session):
    run = json.loads(imported(HEAD + "page-1,total,a,5,9.50,1,\n").stdout)
    assert "extraction" not in run
    assert session.scalar(select(Explanation)).correct is None


def test_a_blank_mark_contradicts_none_and_a_page_without_marks_is_a_miss(imported):
    rows = "page-1,total,a,5,9.50,1,1.0\npage-1,total,b,5,9.50,1,NA\npage-2,total,a,5,9.50,,\n"
    assert json.loads(imported(HEAD + rows).stdout)["extraction"][0]["recall"]["mean"] == 0.5


def test_gold_values_that_the_file_leaves_out_are_counted(imported):
    rows = "page-1,total,a,5,9.50,1,1\npage-1,title,a,1,Page,1,1\npage-2,title,a,1,Page,1,1\n"
    run = json.loads(imported(HEAD + rows).stdout)
    assert run["skipped"] == [{"field": "total", "reason": "no_scores", "n": 1}]


def test_words_that_share_a_box_are_told_apart_or_refused(session):
    writer = PageWriter(session, "pages")
    words = [Word(text, (10, 10, 90, 30)) for text in ("Total", "9.50")]
    writer.add(NewPage("p", "1", (400, 200), words, {}, {}, image_bytes(), ".png"))
    writer.flush()
    (page,) = pages_of(session, find_collection(session, "pages"))

    def scores(column, cell):
        text = f"page,field,left,top,right,bottom,score{column}\np,total,10,10,90,30,1{cell}\n"
        table = read_score_table(text.encode(), name="scores.csv")
        return read_scores(table, [page])[page]["total"][0].scores["imported"]

    assert scores(",text", ",9.50") == [1 if word.text == "9.50" else None for word in page.words]
    assert scores(",word", ",1") == [None, 1]
    with pytest.raises(AssessmentError, match="several words"):
        scores("", "")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (",text,", ",token,", "name each word"),
        ("total,good", "totl,good", "“totl” is not among the study's fields"),
        ("page-3", "page-9", "line 26: the collection has no page “page-9”"),
        ("good,1,Page", "good,2,Page", "line 3: word 2 of this page is not “Page”"),
        ("good,1,Page", "good,-5,Page", "word -5"),
        ("good,1,Page", "good,0,Title", "already has a score"),
        ("0.17,0", "inf,0", "“inf” is not a number"),
        ("0.17,0", "0.17,1", "methods disagree"),
        ("0.17,0", "0.17,maybe", "must be 1 or 0"),
    ],
)
def test_a_bad_file_is_named_and_stores_nothing(imported, session, old, new, cause):
    message = imported(score_table().replace(old, new, 1), fails=True).stderr
    assert "scores.csv" in message
    assert cause in message
    assert session.scalar(select(Run)) is None


@pytest.mark.parametrize(
    ("span", "gold", "expected"),
    [
        ((0,), Gold([[0]]), True),
        ((2,), Gold([[0]], secondary=[[2]]), True),
        ((1,), Gold([[0]], secondary=[[1]]), None),
        ((1,), Gold([[0]]), False),
        ((0,), Gold([[0]], drawn=[(0, 0, 1, 1)]), False),
        ((3,), Gold(), False),
        ((), Gold(), True),
        ((), Gold([[0]]), False),
        ((0,), None, None),
    ],
)
def test_a_shown_prediction_is_judged_by_its_value(span, gold, expected):
    page = Page(["9.50", "3.00", ":9.50", "-"], [(0, 0, 1, 1)] * 4, (9, 9))
    assert is_correct(page, span, gold) is expected
