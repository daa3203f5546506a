import pytest

from annotator.pages.importing import import_paths
from annotator.pages.names import PageNames
from annotator.pages.operations import find_collection, pages_of
from annotator.pages.tables import Page
from tests.factories.pages import image_bytes

NAMES = ["020", "000", "07", "007", "Folio 1", "a/scan", "b/scan"]


@pytest.mark.parametrize(
    ("cell", "meant"),
    [
        ("20", "020"),
        ("0", "000"),
        ("C:\\sroie\\img\\020.jpg", "020"),
        ("folio_1.PNG", "Folio 1"),
        ("b\\scan.png", "b/scan"),
        ("007", "007"),
        ("7", None),
        ("scan", None),
        ("", None),
    ],
)
def test_a_cell_names_one_page_or_none(cell, meant):
    found = PageNames(Page(name=name, meta={}) for name in NAMES).find(cell)
    assert (found and found.name) == meant


def test_images_of_one_name_are_told_apart_by_their_folders(session, tmp_path):
    files = ["cat/000.png", "cat/001.png", "dog/000.png", "dog/002.png", "dog/002.jpg"]
    for number, name in enumerate(files):
        (path := tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(image_bytes((20 + number, 20)))
    import_paths(session, [tmp_path / "photos"], "photos", use_ocr=False)
    pages = pages_of(session, find_collection(session, "photos"))
    names = PageNames(pages)

    for number, name in enumerate(files):
        for cell in (name, f"/data/photos/{name}", "D:\\" + name.upper().replace("/", "\\")):
            assert names.find(cell).width == 20 + number, cell
    assert [names.find(page.name) for page in pages] == list(pages)
    assert names.find("dog/000").width == 22
    assert names.find("elsewhere/001.png").width == 21
    for unclear in ("000.png", "bird/000.png", "dog/001.png"):
        assert names.find(unclear) is None, unclear
