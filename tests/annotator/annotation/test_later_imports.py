"""An import into pages that have answers changes what it names, and nothing else."""

import json

import pytest
from sqlalchemy import select

from annotator.annotation.adjudication import adjudicate
from annotator.annotation.answers import PageSubmission
from annotator.annotation.exchange.entries import read_entries
from annotator.annotation.guidelines import reopen
from annotator.annotation.records import study_records
from annotator.annotation.stranded import refer
from annotator.annotation.tables import Item
from annotator.core.errors import UserError
from annotator.pages.tables import Page
from tests.factories.annotation import (
    ABSENT,
    RIGHT,
    annotation_study,
    annotators,
    answer_next,
    current_gold,
    ok,
    plain,
    submission,
)
from tests.factories.pages import image_bytes, write

GOLD, WORK = ("--as", "gold"), ("--annotator", "Kim")


@pytest.fixture
def take(blindmark, session, tmp_path):
    """take(fields, *options) imports them for the first page, and returns the summary."""

    def run(fields, *options):
        session.commit()
        file = write(tmp_path / "a.jsonl", {"doc_id": "page-1", "fields": fields})
        return blindmark("annotation", "import", "Fields", file, *options).stdout

    return run


def gold_words(session, study):
    session.expire_all()
    return {
        name: [span["words"] for span in entry["spans"]]
        for gold in current_gold(session, study).values()
        for name, entry in plain(gold).items()
    }


def rule(session, study, by, answer):
    item = session.scalars(select(Item).execution_options(populate_existing=True)).one()
    sent = PageSubmission(**submission(answer, item.revision))
    adjudicate(session, study, item.token, sent, by=by)


@pytest.mark.parametrize("options", [GOLD, WORK])
def test_fields_can_come_in_separate_files(session, take, options):
    study = annotation_study(session, pages=1, double_share=0)
    take({"title": ok(1)}, *options)
    take({"total": ok(5)}, *options)
    assert gold_words(session, study) == {"title": [[1]], "total": [[5]]}
    assert "Already there: 1." in take({"title": ok(1)}, *options)


@pytest.mark.parametrize("options", [GOLD, WORK])
def test_a_changed_column_is_not_put_into_the_old_rows(session, take, options):
    fields = ["title", {"name": "a", "group": "rows"}, {"name": "b", "group": "rows"}]
    study = annotation_study(session, pages=1, double_share=0, fields=fields)
    take({"title": ok(0), "a": {"words": [1], "row": 1}, "b": {"words": [2], "row": 1}}, *options)
    take({"a": {"words": [3], "row": 1}}, *options)
    assert gold_words(session, study) == {"title": [[0]], "a": [[3]]}


def test_gold_for_one_field_keeps_the_ruling_on_another(session, organiser, take):
    study = annotation_study(session, organiser, pages=1, double_share=0)
    answer_next(session, annotators(session, study, 1)[0][0])
    rule(session, study, organiser, RIGHT | {"title": ok(0)})
    take({"total": ok(3)}, *GOLD)
    assert gold_words(session, study) == {"title": [[0]], "total": [[3]]}


def test_gold_for_one_field_leaves_another_in_dispute(session, organiser, take):
    study = annotation_study(session, organiser, pages=1, double_share=0)
    [(person, _token)] = annotators(session, study, 1)
    token = answer_next(session, person).token
    rule(session, study, organiser, RIGHT | {"title": ok(0)})
    answer_next(session, person, RIGHT | {"title": ok(2)}, token=token)
    take({"total": ok(3)}, *GOLD)
    assert gold_words(session, study) == {}


def test_whole_gold_settles_a_page_that_was_sent_to_adjudication(session, take):
    study = annotation_study(session, pages=1)
    refer(session, study, ["page-1"])
    take(RIGHT, *GOLD)
    assert gold_words(session, study) == {"title": [[1, 2]], "total": [[5]]}


def test_the_same_answer_imported_anew_confirms_a_reopened_page(session, take, blindmark, tmp_path):
    study = annotation_study(session, pages=1, double_share=0)
    take(RIGHT, *WORK)
    blindmark("annotation", "export", "Fields", old := tmp_path / "old.jsonl", "--of", "Kim")
    reopen(session, study, "total", None)
    session.commit()
    assert "Already there: 1." in blindmark("annotation", "import", "Fields", old, *WORK).stdout
    take(RIGHT, *WORK)
    assert gold_words(session, study) == {"title": [[1, 2]], "total": [[5]]}


def test_the_methods_say_that_imported_work_had_drafts(session, organiser, blindmark, tmp_path):
    study = annotation_study(session, organiser)
    for page, accepted in (("page-1", {"total": True}), ("page-2", {})):
        line = {"doc_id": page, "fields": {"total": {"words": [5]}}, "accepted": accepted}
        blindmark("annotation", "import", "Fields", write(tmp_path / "a.jsonl", line), *WORK)
    said = "Imported answers that were made from a draft, which can raise agreement: 1."
    assert said in study_records(session, study).facts.design


def test_a_bare_name_that_two_files_share_is_refused(session, organiser, blindmark, tmp_path):
    for number, folder in enumerate("ab"):
        write(tmp_path / "scans" / folder / "1.png", image_bytes(shade=number))
    blindmark("import", tmp_path / "scans", "--no-ocr")
    study = annotation_study(session, organiser, collection="scans")

    def read(**line):
        content = json.dumps(line | {"fields": {"total": ABSENT}}).encode()
        [entry] = read_entries(session, study, content, name="a.jsonl")
        return session.get(Page, entry.page_id).meta["file"]

    with pytest.raises(UserError, match="Several pages come from files called “1”"):
        read(doc_id="1")
    assert read(doc_id="b/1.png") == "scans/b/1.png"
    assert read(doc_id="1", format="blindmark/1") == "scans/a/1.png"
