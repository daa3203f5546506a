"""Every page can be reached and finished, and gold is made or withdrawn only on purpose."""

from datetime import timedelta

import pytest
from sqlalchemy import select

from annotator.annotation.adjudication import adjudicate
from annotator.annotation.answers import PageSubmission
from annotator.annotation.claims import claim
from annotator.annotation.progress import progress_of
from annotator.annotation.records import study_records
from annotator.annotation.sheets import adjudicator_sheet, annotator_sheet
from annotator.annotation.stranded import refer
from annotator.annotation.tables import Gold, Item
from annotator.jobs.foreground import complete
from annotator.pages.operations import find_collection
from annotator.pages.tables import Page
from annotator.studies.erasing import start_erasure
from annotator.studies.operations import close_study
from annotator.studies.participants import invite, revoke_link
from annotator.studies.places import enrol, set_places
from tests.factories.annotation import (
    RIGHT,
    annotation_study,
    annotators,
    answer_next,
    current_gold,
    ok,
    submission,
)
from tests.factories.forms import Form, press, words
from tests.factories.pages import small_collection

OTHER = RIGHT | {"title": ok(1)}


@pytest.fixture
def study(session, organiser):
    return annotation_study(session, organiser, pages=1)


@pytest.fixture
def pair(session, study, join):
    """Two annotators who have come in."""
    invited = annotators(session, study)
    for person, token in invited:
        person.browser = join(token)
    return [person for person, _token in invited]


def rule(session, study, by, answer=RIGHT, **more):
    item = session.scalars(select(Item).execution_options(populate_existing=True)).one()
    adjudicate(
        session,
        study,
        item.token,
        PageSubmission(**submission(answer, item.revision, **more)),
        by=by,
    )
    session.commit()
    return item


def test_after_finishing_ones_pages_and_withdraw_are_still_there(session, study, pair):
    skipped = answer_next(session, pair[0], skipped=True)
    browser = pair[0].browser
    ending = browser.post(browser.work).json["ending"]
    assert (ending["last"], ending["skipped"]) == (skipped.token, [skipped.token])
    assert (
        f"{browser.work}?page={skipped.token}"
        in browser.get(f"/annotation/{study.id}/P1/pages").text
    )


def test_a_page_that_nobody_else_can_take_is_shown_and_can_be_decided(
    client, session, study, pair, organiser
):
    answer_next(session, pair[0], skipped=True)
    answer_next(session, pair[1])
    assert progress_of(session, study).pages["stranded"] == 1
    overview = words(client.get(f"/annotation/{study.id}"))
    assert "nobody in the study can give: 1" in overview
    assert "not in an export of gold: 1" in overview
    disputes = f"/annotation/{study.id}/adjudicate"
    assert client.post(disputes).json["ending"]["waiting"] == 1

    press(client, f"/annotation/{study.id}", "Send them to adjudication")
    sheet = client.get(f"{disputes}/{client.post(disputes).json['current']}").json
    assert (sheet["state"], sheet["editable"], current_gold(session, study)) == (
        "referred",
        ["title", "total"],
        {},
    )
    rule(session, study, organiser)
    assert len(current_gold(session, study)) == 1
    assert "Pages adjudicated by an organiser: 1." in study_records(session, study).facts.design


def test_pages_are_stranded_once_all_have_left_but_not_before_any_annotator(
    session, organiser, join
):
    study = annotation_study(session, organiser, pages=3)
    assert progress_of(session, study).pages["stranded"] == refer(session, study, None) == 0
    invite(session, study, ["Judge"], role="adjudicator")
    assert progress_of(session, study).pages["stranded"] == 0
    [(person, token)] = annotators(session, study, 1)
    join(token)
    answer_next(session, person)
    revoke_link(session, person)
    session.commit()
    # The page that has one answer of two, and the two that nobody reached.
    assert progress_of(session, study).pages["stranded"] == refer(session, study, None) == 3


def test_an_export_of_gold_says_how_many_pages_it_lacks(session, blindmark):
    study = annotation_study(session, double_share=0)
    answer_next(session, annotators(session, study, 1)[0][0])
    assert "no gold yet: 2" in blindmark("annotation", "export", study.id, "-").stderr


def test_another_annotator_also_frees_a_stranded_page(session, study, pair):
    answer_next(session, pair[0], skipped=True)
    [(third, _token)] = annotators(session, study, 1)
    assert progress_of(session, study).pages["stranded"] == 0
    for person in (pair[1], third):
        answer_next(session, person)
    assert len(current_gold(session, study)) == 1


def test_a_skip_keeps_the_marks_but_not_its_note(session, study, pair):
    half = {"title": ok(1), "total": {"status": "ok"}}
    skipped = answer_next(session, pair[0], half, skipped=True, note="blurred")
    sheet = annotator_sheet(session, skipped)
    assert (sheet["answer"]["title"]["spans"][0]["words"], len(sheet["answer"]), sheet["note"]) == (
        [1],
        1,
        "",
    )
    assert [annotation.fields for annotation in study_records(session, study).annotations] == [{}]


def test_enter_on_a_waiting_page_makes_no_gold(client, session, study, pair):
    item = answer_next(session, pair[0]).item
    address = f"/annotation/{study.id}/adjudicate/{item.token}"
    sheet = client.get(address).json
    assert (
        client.post(address, json=submission(sheet["answer"], sheet["revision"])).status_code == 409
    )
    answer_next(session, pair[1], OTHER)
    assert (item.state, current_gold(session, study)) == ("disputed", {})


def test_enter_on_unchanged_gold_does_not_make_it_adjudicated(session, study, pair, organiser):
    for person in pair:
        answer_next(session, person)
    rule(session, study, organiser)
    assert session.scalars(select(Gold.origin)).all() == ["agreement"]


def test_an_answer_that_comes_after_a_ruling_reaches_the_adjudicator(
    session, study, pair, organiser
):
    late = claim(session, pair[1]).current
    page = answer_next(session, pair[0]).item.page
    refer(session, study, [page.name])
    item = rule(session, study, organiser)
    answer_next(session, pair[1], OTHER, token=late)
    assert (item.state, adjudicator_sheet(session, study, item, organiser)["editable"]) == (
        "disputed",
        ["title"],
    )


def test_erasing_an_adjudicator_makes_no_gold_of_what_they_overruled(session, study, pair):
    [(judge, _token)] = annotators(session, study, 1, role="adjudicator")
    for person in pair:
        answer_next(session, person)
    item = rule(session, study, judge, OTHER)
    complete(session, start_erasure(session, judge), quietly=True)
    assert (item.state, current_gold(session, study)) == ("disputed", {})


def test_pages_of_a_closed_study_are_not_reopened(client, session, study, pair):
    for person in pair:
        answer_next(session, person)
    stale = Form(client, f"/annotation/{study.id}", "Reopen pages")
    close_study(session, study)
    session.commit()
    assert "Reopen the study first" in client.get(stale.send(every="on").location).text
    assert len(current_gold(session, study)) == 1


def test_revoking_asks_first_and_hands_the_page_on_at_once(client, session, organiser):
    study = annotation_study(session, organiser, pages=1, double_share=0)
    (leaver, _link), (other, _link) = annotators(session, study)
    assert (bool(claim(session, leaver).current), claim(session, other).current) == (True, None)
    session.commit()
    assert 'data-confirm="Shut P1 out?' in client.get(f"/studies/{study.id}/people").text
    press(client, f"/studies/{study.id}/people", "Revoke")
    session.expire_all()
    assert claim(session, other).current


def test_notes_are_for_the_owners_and_their_writers(session, study, pair, organiser):
    (judge, _link), (other, _link) = annotators(session, study, role="adjudicator")
    answer_next(session, pair[0], flagged=True, note="It is me, from room 4")
    answer_next(session, pair[1], OTHER)
    item = rule(session, study, judge, note="hard")
    sheets = [
        adjudicator_sheet(session, study, item, reader) for reader in (organiser, judge, other)
    ]
    assert [(len(sheet["remarks"]), sheet["note"]) for sheet in sheets] == [
        (1, "hard"),
        (0, "hard"),
        (0, ""),
    ]


def test_pages_added_later_are_not_said_to_be_in_the_study(client, session, study):
    small_collection(session, "later", count=2)
    for page in session.scalars(select(Page).where(Page.id > 1)):
        page.collection, page.name = find_collection(session, "pages"), f"later {page.id}"
    session.commit()
    assert "held when it opened, 1 in all" in words(client.get(f"/annotation/{study.id}"))


def test_a_small_report_counts_in_the_singular_and_calls_no_tie_lowest(
    client, session, study, pair
):
    answer_next(session, pair[0])
    assert "1 annotator marked 2 fields on 1 page;" in words(
        client.get(f"/studies/{study.id}/report")
    )
    answer_next(session, pair[1])
    report = words(client.get(f"/studies/{study.id}/report"))
    assert ("is lowest" in report, "span Jaccard is 1.000 for every field" in report) == (
        False,
        True,
    )


def test_a_study_whose_annotators_were_all_erased_can_be_finished(session, study):
    [(person, _token)] = annotators(session, study, 1)
    complete(session, start_erasure(session, person))
    assert refer(session, study, None) == 1


def test_no_untouched_page_is_stranded_while_the_open_link_has_a_place(session, study):
    set_places(session, study, 2)
    person, _token = enrol(session, study, None)
    person.active_at -= timedelta(minutes=study.idle_minutes + 1)
    assert progress_of(session, study).pages["stranded"] == 0
    set_places(session, study, 0)
    assert progress_of(session, study).pages["stranded"] == 1
