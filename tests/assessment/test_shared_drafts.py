"""The report's agreement with and without a shared draft."""

from assessment.records import Annotation, AnnotationStudy, Facts, FieldRecord
from assessment.report.annotations import annotation_report

DRAFT = {"total": FieldRecord("ok", frozenset({1}))}


def page(name, word, **second):
    """One annotator marks word 1, and the other `word`."""
    other = {"total": FieldRecord("ok", frozenset({word}))}
    shown = {"drafts": DRAFT, "drafts_withheld": second.pop("withheld", False)}
    return [
        Annotation(page=name, annotator="P1", fields=DRAFT, **shown),
        Annotation(page=name, annotator="P2", fields=other, **shown | second),
    ]


def report_of(*pages):
    annotations = [annotation for both in pages for annotation in both]
    study = AnnotationStudy(facts=Facts(title="T"), fields=["total"], annotations=annotations)
    return annotation_report(study)


def section_of(*pages):
    sections = report_of(*pages).sections
    return next((one for one in sections if one.title == "Agreement with and without drafts"), None)


def test_a_draft_that_was_withheld_or_that_only_one_saw_is_not_shared():
    section = section_of(
        *(page(name, 1) for name in "abc"),
        page("d", 2),
        page("e", 2, withheld=True),
        page("f", 1, drafts=None),
    )
    [grid] = section.blocks
    exact = grid.columns.index("Exact span")
    assert [(row[1], row[exact].value, row[exact].n) for row in grid.rows] == [
        ("With a draft", 3 / 4, 4),
        ("Without a draft", 1 / 2, 2),
    ]
    assert "75.0%" in section.findings[0].partition("shared draft")[0]


def test_it_says_when_there_is_nothing_to_compare_with():
    assert "Every page" in section_of(page("a", 1)).findings[0]
    assert section_of(page("a", 1, withheld=True)) is None


def test_the_opening_answer_says_whether_annotators_shared_a_draft():
    drafted, plain = page("a", 1), page("b", 2, withheld=True)
    assert "showed them the same draft" in report_of(drafted).opening.answer
    assert "includes pages whose annotators saw" in report_of(drafted, plain).opening.answer
    assert "draft" not in report_of(plain).opening.answer
