import pytest
from PIL import Image

from annotator.core.errors import UserError
from annotator.pages.importing import import_paths
from annotator.pages.names import PageNames
from annotator.pages.operations import find_collection, pages_of
from annotator.pages.tables import Page
from tests.factories.pages import image_bytes

NAMES = ["020", "000", "07", "007", "Folio 1", "a/scan", "b/scan", "img_11_2", "2023/5", "v1.2"]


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
        ("IMG 11-2.png", "img_11_2"),
        ("img_1_12", None),
        ("V1.2", "v1.2"),
        ("v1.2.png", "v1.2"),
        ("020.5", None),
        ("2024/5", None),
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


def names_after_import(session, folder, files):
    for number, name in enumerate(files):
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        image = Image.new("L", (20 + number, 20))
        image.save(path, **{"save_all": True, "append_images": [image]} if ".pdf" in name else {})
    import_paths(session, [folder], "c", use_ocr=False)
    return PageNames(pages_of(session, find_collection(session, "c")))


def test_an_absent_image_is_not_its_namesake_further_up(session, tmp_path):
    names = names_after_import(session, tmp_path / "train", ["a/cat/1.png", "b/cat/2.png"])
    assert names.find("/moved/a/cat/1.png").name == "1"
    assert names.find("b/cat/1.png") is None
    assert names.find("test/a/cat/1.png") is None


def test_pages_of_pdfs_of_one_name_go_by_their_folders(session, tmp_path):
    names = names_after_import(session, tmp_path / "in", ["a/x/r.pdf", "b/x/r.pdf"])
    for folder in "ab":
        page = names.find(f"{folder}/x/r p2")
        assert (page.meta["file"], page.number) == (f"in/{folder}/x/r.pdf", 2)
    with pytest.raises(UserError, match="in/a/x/r p1 or in/b/x/r p1"):
        names.refuse_bare_namesakes(["r p1"])


def test_a_table_of_stems_does_not_get_the_first_of_the_namesakes(session, tmp_path):
    names = names_after_import(session, tmp_path / "in", ["train/1.png", "val/1.png", "val/2.png"])
    for clear in names.exact, ["2"], ["train/1.png", "2"]:
        names.refuse_bare_namesakes(clear)
    with pytest.raises(UserError, match=r"in/train/1\.png or in/val/1"):
        names.refuse_bare_namesakes(["2", "1"])
