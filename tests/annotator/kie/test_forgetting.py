"""After an erasure, a run holds nothing that it made of the person's answers."""

import json

import pytest
from sqlalchemy import select

from annotator.jobs.foreground import complete
from annotator.kie import explaining
from annotator.kie.gold import frozen_truth
from annotator.kie.results import records_of
from annotator.kie.stored import FieldsSummary, WordEvidence
from annotator.runs.operations import find_run
from annotator.runs.tables import Explanation, RunPage
from annotator.studies.erasing import start_erasure
from annotator.studies.operations import close_study
from tests.annotator.rating.test_questions import raw_rows
from tests.factories.annotation import annotation_study, annotators, answer_next, ok
from tests.factories.kie import imported_run
from tests.factories.rating import NO_CONTROLS, ClientRater, opened_study
from tests.xai_core.kie.tiny import tagger_of

ANSWER = {"date": ok(1, 2), "total": ok(5)}
RUN = ["run", "kie", "m", "--study", "Fields", "--methods", "occlusion", "--levels", "word"]


@pytest.fixture
def study(session, organiser):
    return annotation_study(session, organiser, pages=2, double_share=0, fields=list(ANSWER))


@pytest.fixture
def work(session, study):
    """Two annotators, of whom the first will leave, and the page that each has settled."""
    people = [person for person, _link in annotators(session, study)]
    return people[0], *(answer_next(session, each, ANSWER).item.page_id for each in people)


@pytest.fixture
def _model(home, blindmark, tmp_path):
    tagger_of().save(tmp_path / "base")
    blindmark("model", "kie", tmp_path / "base", "--name", "m")


def stored(session, run, page_id):
    """What a page owes to the model alone, and each thing that it owes to gold."""
    session.expire_all()
    page = session.get_one(RunPage, (run.id, page_id))
    summary = page.summary.read(FieldsSummary)
    rows = session.scalars(select(Explanation).filter_by(run_id=run.id, page_id=page_id)).all()
    evidence = [row.data.read(WordEvidence) for row in rows]
    own = [field.span for field in summary.fields.values()], [each.scores for each in evidence]
    verdicts = [each.correct for each in (*rows, *summary.fields.values())]
    of_gold = {
        "figures": page.file,
        "counts": [row for row in summary.outcomes if row.gold is not None],
        "verdicts": [verdict for verdict in verdicts if verdict is not None],
        "metrics": [row.scores for row in rows if row.scores],
        "true": [each for row in rows for each in row.candidates if each.is_true],
        "rivals": [each.rivals for each in (*evidence, *summary.fields.values()) if each.rivals],
    }
    return own, {name: found for name, found in of_gold.items() if found}


@pytest.mark.usefixtures("_model")
def test_only_the_predictions_of_their_pages_stay(home, session, client, blindmark, work):
    leaving, theirs, others = work
    blindmark(*RUN, "--rivals", "--name", "r")
    run = find_run(session, "r")
    (own, of_gold), untouched = stored(session, run, theirs), stored(session, run, others)
    assert len(of_gold) == 6
    figures = home.files.path(session.get_one(RunPage, (run.id, theirs)).file)
    assert records_of(session, run)["extraction"][-1]["n"] == 4

    complete(session, start_erasure(session, leaving))
    assert stored(session, run, theirs) == (own, {})
    assert stored(session, run, others) == untouched
    assert not figures.exists()
    assert not frozen_truth(session, run.id, theirs)
    assert records_of(session, run)["extraction"][-1]["n"] == 2
    session.commit()
    for address in (f"/kie/runs/{run.id}", f"/kie/runs/{run.id}/pages/{theirs}?candidate=1"):
        assert client.get(address).status_code == 200


@pytest.mark.usefixtures("_model")
def test_a_page_that_is_explained_meanwhile_is_done_again(session, blindmark, work, monkeypatch):
    leaving, theirs, others = work
    page_result, erased = explaining.page_result, []

    def erase_first(home, page, *args, **kwargs):
        if page.name == f"page-{theirs}" and not erased:
            erased.append(complete(session, start_erasure(session, leaving)))
            session.commit()
        return page_result(home, page, *args, **kwargs)

    monkeypatch.setattr(explaining, "page_result", erase_first)
    shown = json.loads(blindmark(*RUN, "--name", "r", "--json").stdout)
    run = find_run(session, "r")
    assert stored(session, run, theirs)[1].keys() <= {"rivals"}
    assert "true" in stored(session, run, others)[1]
    assert shown["extraction"][-1]["n"] == 2


@pytest.mark.usefixtures("_model")
def test_a_study_that_rates_the_run_goes_on_to_its_report(session, join, blindmark, work):
    blindmark(*RUN, "--rivals", "--name", "r")
    design = {"protocol": "distinction", "items": 2, **NO_CONTROLS}
    rating, [token] = opened_study(session, find_run(session, "r"), people=1, **design)
    complete(session, start_erasure(session, work[0]))
    session.commit()
    ClientRater(join(token)).finish(lambda item: dict.fromkeys(item["asked"], "2"))
    close_study(session, rating)
    rows = [row for row in raw_rows(session, rating) if row["question"] != "confidence"]
    assert sorted(bool(row["correct"]) for row in rows) == [False, True]
    assert all(row["expected"] for row in rows)
    blindmark("report", str(rating.id))


def test_imported_scores_lose_the_same(session):
    study = annotation_study(session, pages=4, double_share=0)
    people = [person for person, _link in annotators(session, study)]
    pages = [answer_next(session, person).item.page_id for person in people]
    run = imported_run(session, study)
    complete(session, start_erasure(session, people[0]))
    assert [bool(stored(session, run, page)[1]) for page in pages] == [False, True]
