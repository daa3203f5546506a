import pytest

from annotator.pages.operations import pages_of
from annotator.rating.records import study_records
from tests.factories.rating import NO_CONTROLS, ClientRater, field_run, opened_study


@pytest.mark.parametrize(("pages_each", "clusters"), [(1, 6), (2, 3), (6, 6)])
def test_pages_are_clustered_by_their_documents_unless_there_is_only_one(
    session, join, pages_each, clusters
):
    run = field_run(session, pages=6)
    pages = list(pages_of(session, run.collection))
    for number, page in enumerate(pages):
        page.document = pages[number // pages_each * pages_each].document
        page.number = number % pages_each + 1
    session.commit()
    study, tokens = opened_study(session, run, items=24, **NO_CONTROLS)
    ClientRater(join(tokens[0])).finish(lambda _item: {})
    judgments = study_records(session, study).judgments
    assert (judgments.count("page"), len(set(judgments.clusters))) == (6, clusters)
