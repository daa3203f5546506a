import pytest

from tests.factories.annotation import annotators
from tests.factories.structure import invoice_study


@pytest.mark.parametrize(("word", "other"), [("document", "page"), ("page", "document")])
def test_an_item_is_called_what_it_is(session, organiser, client, join, word, other):
    study = invoice_study(session, organiser, count=2, sample=1, whole_documents=word == "document")
    [(_person, link)] = annotators(session, study, 1)
    session.commit()
    editor = join(link)
    overview = client.get(f"/studies/{study.id}", follow_redirects=True)
    said = editor.get(editor.work).text + overview.text
    for text in ("Skip this {}", "Flag this {}", "Back or forward a {}", "Add {}s"):
        assert (text.format(word) in said, text.format(other) in said) == (True, False)
