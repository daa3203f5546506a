import pytest

from annotator.core.errors import ConflictError
from annotator.pages.operations import pages_of
from annotator.pages.storing import NewPage, PageWriter
from tests.factories.pages import image_bytes, small_collection


def test_two_imports_at_once_cannot_silently_lose_a_page(session):
    late = PageWriter(session, "pages")
    late.add(NewPage("page-1", "other", (400, 200), [], {}, {}, image_bytes(), ".png"))
    collection = small_collection(session, count=1)
    with pytest.raises(ConflictError, match="Another import"):
        late.flush()
    assert [page.origin for page in pages_of(session, collection)] == ["1"]
