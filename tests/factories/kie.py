"""A study with gold, and a KIE run on it that needs no model."""

from annotator.annotation.design import design_of
from annotator.annotation.exchange.entries import ImportedAnswer
from annotator.annotation.exchange.importing import JudgmentImportSummary, prepared, store
from annotator.annotation.labels import from_labels
from annotator.formats.labels import Label
from annotator.kie.importing import import_scores
from annotator.kie.score_files import read_score_table
from annotator.kie.stored import TaggerSource
from annotator.pages.operations import pages_of
from annotator.pages.tables import Page
from annotator.runs.operations import register_model
from annotator.studies.opening import open_study
from annotator.studies.operations import create_study
from assessment.files.blindmark_lines import Provenance
from tests.factories.pages import small_collection

FIELDS = [
    {"name": "title", "rule": {"labels": ["Title"]}},
    {"name": "total", "rule": {"labels": ["Total"]}},
]
ANSWERS = {"title": Label("ok", [[1, 2]]), "total": Label("ok", [[5]])}


def layout_model(session, name, digest="d" * 64):
    """A record with no weights."""
    source = TaggerSource(base="none", seeds=[1], fields=["title", "total"])
    return register_model(session, name=name, kind="kie", digest=digest, source=source)


def study_with_gold(session, collection, answers, *, title="Gold", owners=(), **design):
    """`answers` holds each page's labels, by page id."""
    design = {"collection": collection.name, **design}
    study = create_study(
        session, kind="annotation", title=title, design=design, seed=1, owners=owners
    )
    open_study(session, study)
    entries = [
        ImportedAnswer(
            page_id, from_labels(labels, design_of(study), session.get(Page, page_id)), Provenance()
        )
        for page_id, labels in answers.items()
    ]
    entries = prepared(session, entries, source="test", into="gold", annotator=None)
    store(session, study, entries, {}, JudgmentImportSummary())
    session.commit()
    return study


def small_study(session, *, pages=6, gold=4, owners=()):
    """Each page reads "Title Page N / Total : 9.50", and the first `gold` of them have gold."""
    collection = small_collection(session, count=pages)
    answers = {page.id: ANSWERS for page in pages_of(session, collection)[:gold]}
    return study_with_gold(session, collection, answers, owners=owners, fields=FIELDS)


def score_table(pages=4):
    """ "good" points at the total and "random" away from it. Page 2's prediction is wrong."""
    rows = ["page,field,method,word,text,score,predicted"]
    for page in range(1, pages + 1):
        for method, best in (("good", 5), ("random", 0)):
            for word, text in enumerate(["Title", "Page", page, "Total", ":", "9.50"]):
                score, marked = 1 / (1 + abs(word - best)), word == (3 if page == 2 else 5)
                rows.append(f"page-{page},total,{method},{word},{text},{score:.2f},{marked:d}")
    return "\n".join(rows) + "\n"


def imported_run(session, study):
    table = read_score_table(score_table().encode(), name="scores.csv")
    run = import_scores(session, table, study, name="Imported")
    session.commit()
    return run
