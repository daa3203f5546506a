"""A document's save reads no more of its pages than trimming needs."""

import pytest
from sqlalchemy import inspect

from annotator.annotation.answers import FieldAnswer, Span
from annotator.annotation.checks import checked
from annotator.annotation.content import contents_of
from annotator.annotation.design import design_of
from tests.factories.annotation import annotation_study
from tests.factories.structure import invoices


def spans(*words):
    return {"item": FieldAnswer(status="ok", spans=[Span(words=each) for each in words])}


@pytest.mark.parametrize("earlier", [None, spans((0, 1), (6, 7))])
def test_spans_are_trimmed_whether_or_not_others_come_from_a_draft(session, earlier):
    invoices(session, ["Blue pens :"], ["- Red tape"], ["Big box"])
    design = {"collection": "invoices", "fields": [{"name": "item", "multiple": True}]}
    design = design_of(annotation_study(session, whole_documents=True, **design))
    session.expunge_all()
    [content] = contents_of(session, design)
    found = checked(spans((6, 7), (0, 1, 2), (3, 4, 5)), design, content, earlier=earlier)
    assert found == spans((0, 1), (4, 5), (6, 7))
    assert "words" in inspect(content.pages[2]).unloaded
