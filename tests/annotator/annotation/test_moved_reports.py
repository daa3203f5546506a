"""What a study's export gives in another study, or in `agreement spans`, is what it had."""

import csv
import json

import pandas as pd
import pytest
from sqlalchemy import select

from annotator.annotation.adjudication import adjudicate
from annotator.annotation.answers import PageSubmission
from annotator.annotation.claims import assignment_of
from annotator.annotation.guidelines import reopen, revise_guideline
from annotator.annotation.tables import Assignment, Item
from annotator.pages.operations import find_collection, pages_of
from annotator.pages.tables import Page
from annotator.studies.operations import find_study
from tests.factories.annotation import (
    ABSENT,
    RIGHT,
    annotation_study,
    annotators,
    answer_next,
    current_gold,
    ok,
    submission,
)
from tests.factories.pages import write
from tests.factories.structure import WHOLE, invoice_study

OTHER = RIGHT | {"total": ok(3)}


@pytest.fixture
def study(session):
    return annotation_study(session, pages=1)


@pytest.fixture
def people(session, study):
    return [person for person, _token in annotators(session, study)]


@pytest.fixture
def move(session, study, blindmark, tmp_path):
    """move() imports everything into the study "Moved", and counts its pages by state."""
    moved = annotation_study(session, title="Moved", double_share=0)

    def run():
        blindmark("annotation", "export", study.id, tmp_path / "all.jsonl", "--of", "all")
        blindmark("annotation", "import", moved.id, tmp_path / "all.jsonl")
        pages = json.loads(blindmark("annotation", "status", moved.id, "--json").stdout)["pages"]
        return {state: pages[state] for state in ("waiting", "disputed", "gold") if pages[state]}

    return run


@pytest.fixture
def table(blindmark, tmp_path):
    """table(key, *command) is that table of the command's report, by row and column."""

    def read(key, *command):
        blindmark(*command, "-o", tmp_path / "report.csv")
        rows = csv.DictReader((tmp_path / "report.csv").read_text("utf-8-sig").splitlines())
        cells = (row for row in rows if row["table"] == key)
        return {(row["row"], row["column"]): row["value"] or row["text"] for row in cells}

    return read


def rule(session, study, item, answer):
    [(judge, _token)] = annotators(session, study, 1, role="adjudicator")
    sent = PageSubmission(**submission(answer, item.revision))
    adjudicate(session, study, item.token, sent, by=judge)
    session.commit()


def test_moving_does_not_let_a_change_of_mind_overrule_the_adjudicator(
    session, study, people, move
):
    answer_next(session, people[0])
    second = answer_next(session, people[1], OTHER)
    rule(session, study, second.item, {"total": ABSENT})
    answer_next(session, people[1], token=second.token)
    assert move() == {"disputed": 1}
    rule(session, study, second.item, {"total": ABSENT})
    assert move() == {"gold": 1}


def test_a_page_that_was_sent_back_has_no_gold_after_moving(
    session, study, people, move, blindmark
):
    given = [answer_next(session, person) for person in people]
    blindmark("annotation", "reopen", study.id, "total", "--all")
    assert move() == {"disputed": 1}
    for person, assignment in zip(people, given, strict=True):
        answer_next(session, person, token=assignment.token)
    assert move() == {"gold": 1}


def test_an_open_dispute_needs_no_mark(session, people, move, tmp_path):
    answer_next(session, people[0])
    answer_next(session, people[1], OTHER)
    assert move() == {"disputed": 1}
    assert "unsettled" not in (tmp_path / "all.jsonl").read_text()


def test_no_newcomer_gets_the_pseudonym_of_a_moved_adjudicator(
    session, study, people, move, blindmark
):
    answer_next(session, people[0])
    rule(session, study, answer_next(session, people[1], OTHER).item, RIGHT)
    move()
    assert "P4" in blindmark("study", "invite", "Moved", "Al").stdout


def test_every_revisions_time_is_moved_once(session, people, move, table):
    token = answer_next(session, people[0], seconds=30).token
    for answer, seconds, total in ((OTHER, 4, 34), (RIGHT, 2, 36)):
        answer_next(session, people[0], answer, token=token, seconds=seconds)
        move()
        assert float(table("time", "report", "Moved")["All", "Median"]) == total


def test_agreement_on_an_export_lists_its_flags(session, people, move, table, tmp_path):
    answer_next(session, people[0], flagged=True, note="Torn")
    answer_next(session, people[1])
    move()
    flags = table("flags", "agreement", "spans", tmp_path / "all.jsonl")
    assert list(flags.values()) == ["P1", "flagged", "Torn"]
    foreign = {"doc_id": "a", "fields": RIGHT, "flagged": "no", "note": {"by": "Al"}}
    lines = write(tmp_path / "other.json", [foreign | {"annotator": name} for name in "AB"])
    assert not table("flags", "agreement", "spans", lines)


def test_a_guideline_change_compares_the_same_annotators(session, table):
    study = annotation_study(session, pages=1, double_annotators=3)
    first, second, late = (person for person, _token in annotators(session, study, 3))
    answer_next(session, first)
    token = answer_next(session, second, OTHER).token
    revise_guideline(session, study, "The total is a number.")
    answer_next(session, late, {"title": ABSENT, "total": ok(0)})
    assert not table("guidelines", "report", study.id)
    answer_next(session, second, token=token)
    cells = table("guidelines", "report", study.id)
    assert {row: float(value) for (row, column), value in cells.items() if "Exact" in column} == {
        "total / Before guideline 2": 0,
        "total / After guideline 2": 1,
    }


def send_back(session, study, people, given):
    reopen(session, study, "total", None)


def flag(session, study, people, given):
    answer_next(session, people[0], token=given[0].token, flagged=True, note="Torn", seconds=5)


def flag_and_unflag(session, study, people, given):
    flag(session, study, people, given)
    answer_next(session, people[0], token=given[0].token, seconds=3)


def confirm_by_ruling(session, study, people, given):
    [(judge, _token)] = annotators(session, study, 1, role="adjudicator")
    sent = PageSubmission(**submission(RIGHT, given[1].item.revision, note="Checked"))
    adjudicate(session, study, given[1].item.token, sent, by=judge)


def contradict_late(session, study, people, given):
    [(late, _token)] = annotators(session, study, 1)
    expired = assignment_of(session, given[0].item, late)
    expired.state = "expired"
    session.flush()
    answer_next(session, late, OTHER, token=expired.token)


def change_twice_across_a_guideline(session, study, people, given):
    answer_next(session, people[1], OTHER, token=given[1].token)
    revise_guideline(session, study, "The total is a number.")
    for person, assignment in zip(people, given, strict=True):
        answer_next(session, person, token=assignment.token)


@pytest.mark.parametrize("took_an_earlier", [True, False])
@pytest.mark.parametrize(
    "change",
    [
        send_back,
        flag,
        flag_and_unflag,
        confirm_by_ruling,
        contradict_late,
        change_twice_across_a_guideline,
    ],
)
def test_the_moved_report_has_every_figure_of_the_first(
    session, study, people, move, blindmark, tmp_path, change, took_an_earlier
):
    def figures(title):
        blindmark("report", title, "-o", tmp_path / "report.csv")
        rows = (tmp_path / "report.csv").read_text("utf-8-sig").splitlines()
        # The methods paragraph states each study's own design.
        return [row for row in rows if not row.startswith("methods,")]

    given = [answer_next(session, person, seconds=10) for person in people]
    if took_an_earlier:
        assert move() == {"gold": 1}
    change(session, study, people, given)
    session.commit()
    has_gold = "gold" in move()
    assert has_gold == bool(current_gold(session, study))
    assert figures("Moved") == figures("Fields")
    assert "stored: 0." in blindmark("annotation", "import", "Moved", tmp_path / "all.jsonl").stdout


def test_the_same_export_does_not_undo_a_ruling_made_here(session, study, people, move):
    for person in people:
        answer_next(session, person)
    reopen(session, study, "total", None)
    session.commit()
    move()
    moved = find_study(session, "Moved")
    item = session.scalars(select(Item).filter_by(study_id=moved.id, state="disputed")).one()
    rule(session, moved, item, RIGHT)
    assert move() == {"gold": 1}


def test_the_same_export_does_not_undo_a_correction_of_its_gold(session, study, people, move):
    for person in people:
        answer_next(session, person)
    move()
    moved = find_study(session, "Moved")
    item = session.scalars(select(Item).filter_by(study_id=moved.id, state="gold")).one()
    rule(session, moved, item, OTHER)
    corrected = current_gold(session, moved)
    move()
    session.expire_all()
    assert current_gold(session, moved) == corrected != current_gold(session, study)


def test_the_same_export_does_not_undo_a_revision_made_here(session, people, move, table):
    for person in people:
        answer_next(session, person, seconds=30)
    move()
    copies = select(Assignment).join(Item).filter_by(study_id=find_study(session, "Moved").id)
    copy = session.scalars(copies.order_by(Assignment.participant_id)).first()
    answer_next(session, copy.participant, OTHER, token=copy.token, seconds=4)
    assert move() == {"disputed": 1}
    assert float(table("time", "report", "Moved")["P1", "Median"]) == 34


def test_work_that_was_erased_meanwhile_is_named(session, people, move, blindmark, tmp_path):
    for person in people:
        answer_next(session, person)
    move()
    blindmark("annotation", "export", "Fields", tmp_path / "one.jsonl", "--of", "P1")
    blindmark("annotation", "import", "Moved", tmp_path / "one.jsonl")
    blindmark("study", "erase", "Fields", "P2", "--yes")
    blindmark("annotation", "export", "Fields", file := tmp_path / "later.jsonl", "--of", "all")
    refusal = blindmark("annotation", "import", "Moved", file, fails=True).stderr
    assert "lacks work by P2 that" in refusal
    blindmark("study", "erase", "Moved", "P2", "--yes")
    blindmark("annotation", "import", "Moved", file)


def test_an_older_export_does_not_take_answers_back(session, people, move, blindmark, tmp_path):
    token = answer_next(session, people[0]).token
    blindmark("annotation", "export", "Fields", old := tmp_path / "old.jsonl", "--of", "all")
    answer_next(session, people[0], OTHER, token=token)
    move()
    assert "by P1" in blindmark("annotation", "import", "Moved", old, fails=True).stderr


def test_earlier_revisions_of_a_document_keep_their_rows(session, blindmark, tmp_path):
    study = invoice_study(session)
    annotation_study(session, title="Moved", **study.design.root)
    [(person, _token)] = annotators(session, study, 1)
    token = answer_next(session, person, skipped=True, note="Later").token
    for flagged in (True, False):
        answer_next(session, person, WHOLE, token=token, flagged=flagged)
    first, second = tmp_path / "first.jsonl", tmp_path / "second.jsonl"
    blindmark("annotation", "export", study.id, first, "--of", "all")
    blindmark("annotation", "import", "Moved", first)
    blindmark("annotation", "export", "Moved", second, "--of", "all")
    skip, flagged = json.loads(first.read_text())["earlier"]
    assert (skip["note"], flagged["flagged"], bool(flagged["links"])) == ("Later", True, True)
    assert second.read_text() == first.read_text()


@pytest.fixture
def revised(session, study, people, blindmark, tmp_path):
    """An export in which P1 skipped, flagged and, under a new guideline, came to agree with P2."""
    token = answer_next(session, people[0], skipped=True, note="Later", seconds=2).token
    answer_next(session, people[0], OTHER, token=token, flagged=True, note="Torn", seconds=10)
    answer_next(session, people[1], flagged=True, note="Faint", seconds=7)
    revise_guideline(session, study, "The total is a number.")
    answer_next(session, people[0], token=token, seconds=3)
    blindmark("annotation", "export", study.id, tmp_path / "all.jsonl", "--of", "all")
    return tmp_path / "all.jsonl"


def through_pandas(file):
    """It cuts times to milliseconds, and writes null for a missing key and 1.0 for true."""
    frame = pd.read_json(file, lines=True)
    frame.to_json(copy := file.with_stem("pandas"), orient="records", lines=True, date_format="iso")
    return copy


@pytest.mark.parametrize("saved", [lambda file: file, through_pandas], ids=["as it is", "pandas"])
def test_agreement_on_an_export_reads_its_earlier_revisions(revised, table, blindmark, saved):
    command = "agreement", "spans", saved(revised)
    times = table("time", *command)
    assert [float(times[name, "Median"]) for name in ("P1", "P2")] == [2 + 10 + 3, 7]
    changes = table("guidelines", *command)
    exact = [changes[f"total / {when} guideline 2", "Exact span"] for when in ("Before", "After")]
    assert list(map(float, exact)) == [0, 1]
    blindmark(*command, "-o", report := revised.with_suffix(".csv"))
    assert all(note in report.read_text() for note in ("Later", "Torn", "Faint"))


@pytest.mark.parametrize("step", [1, -1], ids=["copy last", "copy first"])
def test_an_export_is_the_same_work_after_pandas(session, revised, blindmark, table, step):
    annotation_study(session, title="Moved")
    first, second = [revised, through_pandas(revised)][::step]
    blindmark("annotation", "import", "Moved", first)
    assert "stored: 0." in blindmark("annotation", "import", "Moved", second).stdout
    assert float(table("time", "report", "Moved")["P2", "Median"]) == 7


def test_a_skipped_page_does_not_become_gold(session, people, blindmark, tmp_path):
    answer_next(session, people[0], skipped=True)
    blindmark("annotation", "export", "Fields", file := tmp_path / "one.jsonl", "--of", "P1")
    moved = annotation_study(session, title="Moved")
    blindmark("annotation", "import", "Moved", file, "--as", "gold")
    assert set(session.scalars(select(Item.state).filter_by(study_id=moved.id))) == {"waiting"}


def test_pages_from_an_export_keep_nobodys_notes(
    session, home, study, revised, blindmark, tmp_path
):
    for page in session.scalars(select(Page)):
        write(tmp_path / "scans" / f"{page.name}.png", home.files.path(page.image).read_bytes())
    blindmark("import", revised, tmp_path / "scans", "--collection", "moved")
    assert b"Faint" in revised.read_bytes()
    assert any(page.words for page in pages_of(session, find_collection(session, "moved")))
    assert not any(b"Faint" in home.files.path(name).read_bytes() for name in home.files.names())
