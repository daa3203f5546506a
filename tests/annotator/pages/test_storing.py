import pytest

from annotator.core.errors import ConflictError
from annotator.erasure.deleting import start_deletion
from annotator.jobs.foreground import complete
from annotator.pages.operations import find_collection, pages_of
from annotator.pages.storing import NewPage, PageWriter
from tests.factories.pages import image_bytes, small_collection


def test_two_imports_at_once_cannot_silently_lose_a_page(session):
    late = PageWriter(session, "pages")
    late.add(NewPage("page-1", "other", (400, 200), [], {}, {}, image_bytes(), ".png"))
    collection = small_collection(session, count=1)
    with pytest.raises(ConflictError, match="Another import"):
        late.flush()
    assert [page.origin for page in pages_of(session, collection)] == ["1"]


@pytest.mark.parametrize("is_cleared", [False, True])
def test_an_import_stops_when_its_collection_is_deleted(home, session, is_cleared):
    small_collection(session, count=1)
    session.commit()
    writer = PageWriter(session, "pages")
    writer.add(NewPage("late", "other", (400, 200), [], {}, {}, image_bytes(), ".png"))
    session.commit()
    with home.session() as other:
        job = start_deletion(other, find_collection(other, "pages"))
        if is_cleared:
            complete(other, job)
        other.commit()
    with pytest.raises(ConflictError, match="deleted"):
        writer.flush()


def test_a_file_that_changes_before_it_is_stored_does_not_take_the_old_name(
    home, session, tmp_path
):
    (words := tmp_path / "page.json").write_text("first")
    writer = PageWriter(session, "pages")
    writer.add(NewPage("page", "1", (400, 200), [], {}, {}, image_bytes(), ".png", word_file=words))
    words.write_text("mended")
    with pytest.raises(ConflictError, match=r"page\.json changed"):
        writer.flush()
    assert all(map(home.files.is_intact, home.files.names()))
