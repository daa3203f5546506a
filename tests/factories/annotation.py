"""Small annotation studies, and answers to submit to them."""

import secrets
import tempfile
from pathlib import Path

from annotator.annotation.answers import PageSubmission
from annotator.annotation.claims import claim, find_assignment
from annotator.annotation.gold import gold_rows
from annotator.annotation.judgments import submit
from annotator.pages.operations import collection_named
from annotator.studies.opening import open_study
from annotator.studies.operations import create_study
from annotator.studies.participants import invite
from tests.factories.pages import small_collection, write


def span(*words):
    return {"words": list(words), "boxes": []}


def ok(*words, **more):
    return {"status": "ok", "spans": [span(*words)], **more}


ABSENT = {"status": "absent"}
#: The right answer on a page of `small_collection`: Title Page N / Total : 9.50.
RIGHT = {"title": ok(1, 2), "total": ok(5)}
RULED_FIELDS = [
    {"name": "title", "help": "What follows Title.", "rule": {"labels": ["Title"]}},
    {"name": "total", "rule": {"labels": ["Total"]}},
]


def annotation_study(session, *owners, pages=3, opened=True, title="Fields", seed=1, **design):
    """A committed study. Every page goes to two annotators, unless the design says otherwise."""
    design = {"collection": "pages", "fields": ["title", "total"], "double_share": 1} | design
    if not collection_named(session, design["collection"]):
        small_collection(session, design["collection"], count=pages)
    study = create_study(
        session, kind="annotation", title=title, design=design, seed=seed, owners=owners
    )
    if opened:
        open_study(session, study)
    session.commit()
    return study


def annotators(session, study, count=2, **options):
    """[(participant, the token of their link)]"""
    invited = invite(session, study, [None] * count, **options)
    session.commit()
    return invited


def submission(answer=RIGHT, revision=0, **more):
    return {"key": secrets.token_hex(8), "revision": revision, "answer": answer, **more}


def answer_next(session, person, answer=RIGHT, *, token=None, **more):
    """Answer the person's next page, or revise the one with `token`. Returns the assignment."""
    assignment = find_assignment(session, person, token or claim(session, person).current)
    sent = PageSubmission(**submission(answer, assignment.revision, **more))
    submit(session, person, assignment.token, sent)
    session.commit()
    return assignment


def current_gold(session, study):
    """By page id."""
    rows = session.execute(gold_rows(study))
    return {item.page_id: gold.answer for item, gold in rows}


def plain(answer):
    """An answer as JSON, without what is left at its default."""
    return {name: e.model_dump(mode="json", exclude_defaults=True) for name, e in answer.items()}


def gold_from_labels(blindmark, files, author, settings=""):
    """Import the files, and make their labels the gold of a study called Gold."""
    blindmark("import", files, "--collection", author)
    text = f'kind = "annotation"\ntitle = "Gold"\ncollection = "{author}"\nlabels = "{author}"\n'
    with tempfile.TemporaryDirectory() as folder:
        blindmark("study", "create", write(Path(folder, "s.toml"), text + settings), "--open")
    return blindmark("annotation", "import", "Gold", "--labels", author, "--as", "gold")
