"""Learned drafts in a study: when they are made, fixed, withheld and forgotten."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import lxml.html
import pytest
from sqlalchemy import func, select

from annotator.annotation.claims import claim, find_assignment
from annotator.annotation.design import design_of
from annotator.annotation.drafts import shown_draft
from annotator.annotation.guidelines import reopen
from annotator.annotation.learning import Learners, StudyLearner
from annotator.annotation.learning_process import activity
from annotator.annotation.sheets import annotator_sheet
from annotator.annotation.tables import Item, WaitingDraft
from annotator.annotation.trend import trend_of
from annotator.jobs.foreground import complete
from annotator.studies.erasing import start_erasure
from annotator.studies.tables import Study
from tests.factories.annotation import ABSENT, annotation_study, annotators, answer_next, ok
from tests.factories.learning import COVER, documents, invoice, learning_study, true_answer


@pytest.fixture
def learn(home):
    """learn() is one round of the learner's process."""
    with ThreadPoolExecutor(1) as background:
        yield Learners(home, background).update_drafts


def items(session, study):
    query = select(Item).filter_by(study_id=study.id).order_by(Item.position)
    return session.scalars(query.execution_options(populate_existing=True)).all()


def answer(session, person, pages, changes=None, **more):
    for _page in range(pages):
        item = find_assignment(session, person, claim(session, person).current).item
        answer_next(session, person, true_answer(item.page.name) | (changes or {}), **more)


def sheet(session, person, which="current"):
    assignment = find_assignment(session, person, getattr(claim(session, person), which))
    found = annotator_sheet(session, assignment)
    session.commit()
    return found


def total_of(item):
    return tuple(invoice(int(item.page.name))[1]["total"].spans[0])


def offers(session):
    return session.scalar(select(func.count(WaitingDraft.id)))


def import_gold(blindmark, tmp_path, study, some, leaving=None):
    lines = [
        {
            "doc_id": item.page.name,
            "fields": {
                name: {"spans": entry["spans"], "status": entry["status"]}
                for name, entry in true_answer(item.page.name).items()
                if name != leaving
            },
        }
        for item in some
    ]
    (file := tmp_path / "gold.jsonl").write_text("\n".join(map(json.dumps, lines)))
    blindmark("annotation", "import", study.id, file, "--as", "gold")


def test_a_draft_is_fixed_when_its_page_is_first_sent(session, learn):
    study = learning_study(session)
    [(person, _link)] = annotators(session, study, 1)
    answer(session, person, 4)
    assert sheet(session, person, "upcoming")["answer"] == {}
    learn()
    assert sheet(session, person, "upcoming")["answer"] == {}
    drafted = sheet(session, person)
    assert drafted["state"] == "drafted"
    assert items(session, study)[4].draft["total"].words == total_of(items(session, study)[4])


def test_all_annotators_of_a_page_get_one_draft_whatever_is_learned_between(
    session, learn, blindmark, tmp_path
):
    study = learning_study(session, double_share=1, double_withheld_share=0)
    (first, _link), (second, _other) = annotators(session, study)
    import_gold(blindmark, tmp_path, study, items(session, study)[:3])
    learn()
    seen = sheet(session, first)["answer"]
    answer(session, first, 1, {"total": ABSENT})
    import_gold(blindmark, tmp_path, study, items(session, study)[5:])
    learn()
    assert sheet(session, second)["answer"] == seen != {}


def test_a_page_is_never_drafted_from_its_own_gold(session, learn, blindmark, tmp_path):
    study = learning_study(session)
    [(person, _link)] = annotators(session, study, 1)
    # With a field undecided, these pages have gold and still go to an annotator.
    import_gold(blindmark, tmp_path, study, items(session, study)[:5], leaving="order")
    learn()
    assert sheet(session, person)["answer"] == {}
    learner = StudyLearner(study)
    learner.learn(session, study)
    every = items(session, study)
    assert list(learner.drafts(session, every)) == [item.id for item in every[5:]]


def test_reopened_pages_teach_nothing_until_they_are_settled_again(session, learn):
    study = learning_study(session)
    [(person, _link)] = annotators(session, study, 1)
    answer(session, person, 4)
    learn()
    assert offers(session) == 8
    reopen(session, study, "total", None)
    session.commit()
    learn()
    assert offers(session) == 0


def test_nothing_learned_from_an_erased_annotator_is_kept_or_shown(session, learn):
    study = learning_study(session)
    (erased, _link), (other, _other) = annotators(session, study)
    answer(session, erased, 4)
    learn()
    assert sheet(session, erased)["answer"]
    complete(session, start_erasure(session, erased), quietly=True)
    assert offers(session) == 0
    assert [item.draft for item in items(session, study)] == [None] * 12
    learn()
    assert (offers(session), sheet(session, other)["answer"]) == (0, {})


def test_drafts_learned_just_before_an_erasure_are_not_stored(session, learn, monkeypatch):
    study = learning_study(session)
    [(person, _link)] = annotators(session, study, 1)
    answer(session, person, 4)
    drafts = StudyLearner.drafts

    def overtaken(*arguments, **options):
        made = drafts(*arguments, **options)
        complete(session, start_erasure(session, person), quietly=True)
        return made

    monkeypatch.setattr(StudyLearner, "drafts", overtaken)
    learn()
    assert offers(session) == 0


def test_rules_draft_until_something_is_learned(session):
    study = learning_study(session, fields=[{"name": "total", "rule": {"labels": ["Total"]}}])
    first = items(session, study)[0]
    assert shown_draft(session, study, first)["total"].words == total_of(first)


@pytest.mark.parametrize(
    ("design", "withheld"),
    [
        ({"drafts": "learned"}, [6, 18]),
        ({"drafts": "learned", "double_withheld_share": 0}, []),
        ({}, []),
    ],
)
def test_half_of_the_double_pages_get_no_learned_draft(session, design, withheld):
    study = annotation_study(session, pages=24, double_share=1 / 6, **design)
    assert [item.position for item in items(session, study) if item.withheld] == withheld
    assert (activity(session) is not None) == bool(design)


def test_the_command_learns_from_imported_gold_and_stores_nothing(session, blindmark, tmp_path):
    study = learning_study(session, pages=20)
    every = items(session, study)
    import_gold(blindmark, tmp_path, study, every[:14])
    pages = json.loads(blindmark("annotation", "drafts", study.id, "--limit", 5, "--json").stdout)
    for page, item in zip(pages["pages"], every[14:19], strict=True):
        words, labels = invoice(int(item.page.name))
        texts = {
            name: " | ".join(" ".join(words[i].text for i in span) for span in label.spans) or None
            for name, label in labels.items()
        }
        assert (page["page"], page["fields"]) == (item.page.name, texts)
    assert (offers(session), items(session, study)[14].draft) == (0, None)


def test_the_command_says_why_nothing_is_drafted_yet(session, blindmark, tmp_path):
    study = learning_study(session, pages=20)
    early = blindmark("--language", "ko", "annotation", "drafts", study.id)
    assert early.stdout.startswith("페이지")
    assert "정답이 있는 페이지가 세 개" in early.stderr
    import_gold(blindmark, tmp_path, study, items(session, study)[:14])
    assert blindmark("annotation", "drafts", study.id).stderr == ""


def test_the_flat_fields_of_whole_documents_are_learned_and_more_can_be_added(
    session, learn, blindmark
):
    documents(session, range(5))
    fields = ["total", {"name": "items", "group": "rows"}]
    design = {"collection": "documents", "fields": fields, "whole_documents": True}
    study = annotation_study(session, **design, drafts="learned", double_share=0)
    [(person, _link)] = annotators(session, study, 1)

    def total(item):
        seed = int(item.page.document.name)
        return [len(COVER) + word for word in invoice(seed)[1]["total"].spans[0]]

    for item in items(session, study):
        cell = {"status": "ok", "spans": [{"words": [0], "row": 1}]}
        answer_next(session, person, {"total": ok(*total(item)), "items": cell})
    documents(session, [5])
    assert blindmark("annotation", "add", study.id).stdout == "Pages added: 1.\n"
    learn()
    drafted = sheet(session, person)["answer"]
    assert list(drafted) == ["total"]
    assert list(drafted["total"]["spans"][0]["words"]) == total(items(session, study)[5])


def test_the_form_offers_learned_drafts_first(session, client):
    learning_study(session)
    tree = lxml.html.fromstring(client.get("/annotation/new?collection=invoices").text)
    [choice] = tree.xpath("//select[@name='drafts']")
    assert choice.value == choice.value_options[0] == "learned"
    typed = dict(next(choice.iterancestors("form")).form_values())
    typed |= {"fields.0.name": "total", "double_withheld_share": "25"}
    assert client.post("/annotation/new?collection=invoices", data=typed).status_code == 302
    assert design_of(session.get(Study, 2)).undrafted_doubles == 0.25


def send_form(client, address, **changes):
    [choice] = lxml.html.fromstring(client.get(address).text).xpath("//select[@name='drafts']")
    typed = dict(next(choice.iterancestors("form")).form_values()) | changes
    assert client.post(address, data=typed).status_code == 302


@pytest.mark.parametrize(("drafts", "share"), [("predictions", 0.5), ("rules", 0), ("none", 0)])
def test_the_form_withholds_any_drafts_on_half_of_the_double_pages(session, client, drafts, share):
    annotation_study(session)
    typed = {"fields.0.name": "total", "drafts": drafts}
    send_form(client, "/annotation/new?collection=pages", **typed)
    assert design_of(session.get(Study, 2)).undrafted_doubles == share


def test_editing_keeps_what_a_study_file_meant(session, client, organiser):
    design = {"drafts": "predictions", "double_withheld_share": None}
    study = annotation_study(session, organiser, opened=False, **design)
    send_form(client, f"/annotation/{study.id}/edit", title="Renamed")
    session.refresh(study)
    assert (study.title, design_of(study).undrafted_doubles) == ("Renamed", 0)


def test_the_overview_plots_accuracy_and_seconds(session, learn, organiser, client):
    study = learning_study(session, organiser, pages=20)
    [(person, _link)] = annotators(session, study, 1)
    answer(session, person, 10, seconds=30)
    learn()
    answer(session, person, 5, seconds=8)
    answer(session, person, 5, {"total": ABSENT}, seconds=6)
    trend = trend_of(session, study)
    assert [(point.last, point.value) for point in trend.accuracy.points] == [(15, 1), (20, 0.75)]
    assert [point.value for point in trend.seconds.points] == [30, 30, 8, 6]
    tree = lxml.html.fromstring(client.get(f"/annotation/{study.id}").text)
    assert tree.xpath("//figure/svg/@aria-label")[0] == "Draft accuracy: 11–15: 100%, 16–20: 75%"


def test_a_server_alone_learns_from_work_done_before_it_started(session, request):
    study = learning_study(session)
    [(person, _link)] = annotators(session, study, 1)
    answer(session, person, 4)
    request.getfixturevalue("server")
    deadline = time.monotonic() + 90
    while not offers(session) and time.monotonic() < deadline:
        time.sleep(0.2)
    assert sheet(session, person)["state"] == "drafted"
