"""A study with gold, and a KIE run on it that needs no model."""

from annotator.annotation.content import Content
from annotator.annotation.design import design_of
from annotator.annotation.exchange.entries import ImportedAnswer
from annotator.annotation.exchange.importing import JudgmentImportSummary, prepared, store
from annotator.annotation.labels import from_labels
from annotator.core.home import home_of
from annotator.formats.labels import Label
from annotator.kie.examples import library_page
from annotator.kie.importing import import_scores
from annotator.kie.outcomes import page_result
from annotator.kie.score_files import read_score_table
from annotator.kie.settings import FieldExplaining
from annotator.kie.stored import TaggerSource
from annotator.pages.operations import pages_of
from annotator.pages.tables import Page
from annotator.runs.operations import create_run, register_model, store_page
from annotator.studies.opening import open_study
from annotator.studies.operations import create_study
from assessment.files.blindmark_lines import Provenance
from tests.factories.pages import small_collection
from xai_core.kie.measurements import FieldResult, RivalValue
from xai_core.kie.pages import Gold
from xai_core.kie.spans import Prediction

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
            page_id,
            from_labels(labels, design_of(study), Content.of_page(session.get(Page, page_id))),
            Provenance(),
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


VALUES = {"title": [(1, 2), (0, 1), (3, 4), (4, 5)], "total": [(5,), (3,), (2,), (0,)]}


def rival_run(session, name="rivals", *, pages=24, methods=("occlusion", "rollout_span")):
    """A model's run with four explained values for each of two fields, made without the model.

    Each field is wrong on every other page. The first method ranks a value's own words first, and
    the others rank a page's words from the first.
    """
    collection = small_collection(session, f"{name} pages", count=pages)
    model, settings = layout_model(session, f"{name} model"), FieldExplaining(rivals=True)
    run = create_run(
        session, name=name, kind="kie", collection=collection, model=model, settings=settings
    )
    truth = {field: Gold([spans[0]]) for field, spans in VALUES.items()}

    def evidence(span):
        plain = {method: [1 - word / 10 for word in range(6)] for method in methods}
        return plain | {methods[0]: [0.123456 * word + (word in span) for word in range(6)]}

    for number, page in enumerate(pages_of(session, collection)):
        results = {}
        for place, (field, spans) in enumerate(VALUES.items()):
            turn = (number + place) % 2 * (1 + number % 3)
            answer, *others = spans[turn:] + spans[:turn]
            rivals = [RivalValue(span, 0.1 / n, evidence(span)) for n, span in enumerate(others, 1)]
            prediction = Prediction((answer,), 0.987654)
            results[field] = FieldResult(prediction, evidence(answer), [], rivals=rivals)
        result = page_result(home_of(session), library_page(page), truth, {1: results})
        store_page(session, run.id, page.id, result)
    session.commit()
    return run
