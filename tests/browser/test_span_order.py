"""Words of a page: 0 Title, 1 Page, 2 N / 3 Total, 4 :, 5 9.50."""

from playwright.sync_api import expect
from sqlalchemy import select

from annotator.annotation.tables import Judgment
from tests.factories.annotation import annotation_study, annotators, plain
from tests.factories.editor import Editor
from tests.factories.pages import write


def test_editing_a_drafted_span_keeps_its_order(session, blindmark, join_page, tmp_path):
    study = annotation_study(session, pages=1, fields=["title"], opened=False)
    drafted = write(
        tmp_path / "a.jsonl", {"doc_id": "page-1", "fields": {"title": {"words": [2, 1]}}}
    )
    blindmark("annotation", "import", "Fields", drafted, "--as", "drafts")
    blindmark("study", "open", "Fields")
    editor = Editor(join_page(annotators(session, study, 1)[0][1]))
    expect(editor.value(1)).to_have_text("1 Page")
    editor.click(5)
    editor.click(0)
    expect(editor.value(1)).to_have_text("Title 1 Page 9.50")
    editor.save()
    assert plain(session.scalar(select(Judgment)).answer)["title"]["spans"] == [
        {"words": [0, 2, 1, 5]}
    ]
