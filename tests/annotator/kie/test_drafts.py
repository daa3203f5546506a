import pytest
from sqlalchemy import select

from annotator.annotation.tables import ImportedDraft
from annotator.core.errors import UserError
from annotator.core.json_columns import Variant
from annotator.kie.drafts import use_as_drafts
from annotator.kie.examples import identity
from annotator.kie.stored import TaggerSource
from annotator.pages.operations import pages_of
from annotator.studies.operations import create_study
from tests.factories.kie import FIELDS, rival_run


def drafted(session, *, trained, labels, **design):
    """The places of the pages that get drafts, of four. The middle two are one document."""
    run = rival_run(session, pages=4)
    pages = pages_of(session, run.collection)
    pages[2].document_id, pages[2].number = pages[1].document_id, 2
    source = run.model.source.read(TaggerSource)
    source.trained_on, source.labels = [identity(page) for page in pages[:trained]], labels
    run.model.source = Variant.of(source)
    design = {"collection": run.collection.name, "fields": FIELDS, **design}
    study = create_study(session, kind="annotation", title="Review", design=design)
    use_as_drafts(session, run, study)
    found = set(session.scalars(select(ImportedDraft.page_id)))
    return [place for place, page in enumerate(pages) if page.id in found]


@pytest.mark.parametrize(
    ("labels", "expected"), [("gold", [2, 3]), (None, [2, 3]), ("rules", [0, 1, 2, 3])]
)
def test_a_model_drafts_no_page_whose_gold_it_learned(session, labels, expected):
    assert drafted(session, trained=2, labels=labels) == expected


def test_a_document_with_a_training_page_gets_no_draft(session):
    assert drafted(session, trained=2, labels="gold", whole_documents=True) == [3]


def test_a_run_of_nothing_but_training_pages_is_refused(session):
    with pytest.raises(UserError, match="trained on the gold of all"):
        drafted(session, trained=4, labels="gold")
