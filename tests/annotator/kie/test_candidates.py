import pytest
from lxml import html
from sqlalchemy import select

from annotator.core.errors import USER_ERRORS
from annotator.kie.importing import import_scores
from annotator.kie.score_files import read_score_table
from annotator.kie.stored import evidence_for
from annotator.runs.tables import Explanation, Run
from assessment.statistics.values import value_norm
from tests.factories.kie import imported_run, rival_run, small_study
from tests.xai_core.kie.tiny import tagger_of

TABLE = """page,field,method,candidate,word,text,score,predicted
page-1,total,shap,1,3,Total,0.9,1
page-1,total,shap,1,4,:,0.2,0
page-1,total,shap,3,0,Title,0.4,1
page-1,total,shap,2,5,9.50,0.7,1
page-1,total,lime,1,3,Total,0.5,1
"""


def explanations(session, **columns):
    return session.scalars(select(Explanation).filter_by(**columns).order_by(Explanation.id)).all()


def told(explanation):
    return [(each.label, each.is_true, each.is_explained) for each in explanation.candidates]


@pytest.fixture
def imported(session):
    study = small_study(session)

    def run(text):
        import_scores(session, read_score_table(text.encode(), name="s.csv"), study, name=None)
        return explanations(session)

    return run


def test_a_models_run_has_candidates_and_explains_them_if_asked(
    client, session, organiser, blindmark, tmp_path
):
    study = small_study(session, gold=3, owners=[organiser])
    tagger_of().save(tmp_path / "own")
    blindmark("model", "kie", tmp_path / "own")
    run = "run", "kie", "own", "--study", "Gold", "--methods", "occlusion", "--levels", "word"
    blindmark(*run)
    blindmark(*run, "--rivals")
    plain, explained = (explanations(session, run_id=n, target="total") for n in (1, 2))
    assert len(plain) == 3
    for without, row in zip(plain, explained, strict=True):
        labels = [each.label for each in row.candidates]
        assert labels == [each.label for each in without.candidates]
        assert 1 < len(labels) == len(set(map(value_norm, labels))) <= 4
        assert [each.label for each in row.candidates if each.is_true] == ["9.50"]
        assert [each.is_explained for each in without.candidates] == [1] + [0] * (len(labels) - 1)
        assert all(each.is_explained for each in row.candidates)
        found = [evidence_for(row, index) for index in range(len(labels))]
        assert [each.value for each in found] == labels
        assert len({tuple(each.scores) for each in found}) == len(labels)

    form = {"model_id": 1, "pages": f"study-{study.id}", "methods": "random", "levels": "word"}
    assert client.post("/kie/new", data=form | {"rivals": "on"}).status_code == 302
    assert session.get(Run, 3).settings.root["rivals"] is True


def test_the_runs_page_shows_each_rivals_evidence(client, session):
    run = rival_run(session, pages=2)
    assert [row.correct for row in explanations(session, method="occlusion")] == [1, 0, 0, 1]
    page = html.fromstring(client.get(f"/kie/runs/{run.id}/pages/1?field=total").text)
    best = []
    for link in page.xpath("//*[@id='candidates']/../a/@href"):
        best += html.fromstring(client.get(link).text).xpath("//ol[@class='best']/li[1]/text()")
    assert [word.strip() for word in best] == ["Total", "1", "Title", "9.50"]
    assert client.get(f"/kie/runs/{run.id}/pages/1?candidate=9").status_code == 200


def test_imported_candidates_come_in_the_order_of_their_numbers(imported):
    shap, lime = imported(TABLE)
    assert told(shap) == [("Total", False, True), ("9.50", True, True), ("Title", False, True)]
    assert told(lime) == [("Total", False, True), ("9.50", True, False), ("Title", False, False)]
    assert evidence_for(shap, 1).scores == [None] * 5 + [0.7]


def test_a_true_value_that_the_file_lacks_takes_the_last_place(imported):
    shap, _lime = imported(TABLE.replace("5,9.50", "1,Page"))
    assert told(shap) == [("Total", False, True), ("Page", False, True), ("9.50", True, False)]


def test_a_file_without_rivals_gets_no_candidates(session):
    imported_run(session, small_study(session))
    assert {len(row.candidates) for row in explanations(session)} == {0}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0.4,1", "0.4,0", "line 4: mark this candidate's words"),
        ("3,0,Title", "3,3,Total", "line 4: another candidate of the field has this value"),
        ("shap,3", "other,3", "line 4: a method explains this candidate, but not"),
        ("shap,3", "shap,third", "line 4: “third” is not a number"),
        ("1,4,:,0.2,0", "4,1,Page,1,1\npage-1,total,shap,5,2,1,1,1", "at most 4 candidates"),
    ],
)
def test_bad_candidates_are_refused_by_their_line(imported, old, new, cause):
    with pytest.raises(USER_ERRORS, match=cause):
        imported(TABLE.replace(old, new))
