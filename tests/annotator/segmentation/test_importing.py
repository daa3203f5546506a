import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image

from annotator.pages.operations import find_collection, holdings, pages_of
from annotator.segmentation.operations import start_training
from annotator.segmentation.settings import UnetTraining
from annotator.segmentation.truth import background_name, class_names, load_labels
from tests.factories.runs import page_labels, write_dataset, write_maps


@pytest.fixture
def folder(tmp_path):
    return write_dataset(tmp_path / "blocks")


@pytest.mark.parametrize("zipped", [False, True])
def test_a_folder_becomes_a_collection_once(blindmark, home, session, folder, zipped):
    source = shutil.make_archive(folder, "zip", folder) if zipped else folder
    for _ in range(2):
        assert "blocks: 3 pages, 3 with masks" in blindmark("masks", source).stdout
    collection = find_collection(session, "blocks")
    names = class_names(collection)
    assert (names, background_name(collection)) == (["background", "text", "seal"], "background")
    for number, page in enumerate(pages_of(session, collection)):
        assert (page.name, page.width, page.height) == (f"p{number}", 32, 48)
        assert np.array_equal(load_labels(home.files, page, names), page_labels(number))


def test_other_files_cannot_take_a_collections_name(blindmark, home, folder):
    blindmark("masks", folder)
    Image.new("RGB", (32, 48)).save(folder / "masks/p1.png")
    assert "holds other pages" in blindmark("masks", folder, fails=True).output


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("masks/p2.png", Image.new("RGB", (48, 32)), "masks/p2.png is 48 × 32 pixels"),
        (
            "masks/p2.png",
            Image.new("RGB", (32, 48), "lime"),
            "masks/p2.png: The mask holds #00ff00",
        ),
        ("images/p2.png", b"not a picture", "images/p2.png is not"),
        ("masks/p2.png", None, "images/p2.png has no"),
        ("images/p2.png", None, "masks/p2.png has no"),
        ("classes.csv", None, "need one class list"),
    ],
)
def test_one_bad_file_stores_nothing(blindmark, home, session, folder, name, content, cause):
    (folder / name).unlink()
    if isinstance(content, bytes):
        (folder / name).write_bytes(content)
    elif content:
        content.save(folder / name)
    assert cause in blindmark("masks", folder, fails=True).output
    assert (holdings(session), home.files.names()) == ([], [])


def _tag(path, orientation):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = orientation
    with Image.open(path) as image:
        image.copy().save(path, exif=exif)


@pytest.mark.parametrize(("orientation", "quarters"), [(3, 2), (6, -1)])
def test_a_turned_photo_needs_a_mask_that_is_known_to_lie_as_it_does(
    blindmark, home, session, folder, orientation, quarters
):
    _tag(folder / "images/p0.png", orientation)
    assert "images/p0.png is turned by its EXIF" in blindmark("masks", folder, fails=True).output
    if orientation == 3:
        _tag(folder / "masks/p0.png", orientation)
    else:
        with Image.open(folder / "masks/p0.png") as mask:
            mask.rotate(90 * quarters, expand=True).save(folder / "masks/p0.png")
    blindmark("masks", folder)
    collection = find_collection(session, "blocks")
    labels = load_labels(home.files, pages_of(session, collection)[0], class_names(collection))
    assert np.array_equal(labels, np.rot90(page_labels(0), quarters))


def _repaint(folder):
    Image.new("RGB", (32, 48)).save(folder / "masks/p1.png")


def _swap_for_an_older_folder(folder):
    folder.rename(folder.with_name("first"))
    folder.with_name("older").rename(folder)


def _rename_a_class(folder):
    table = folder / "legend.csv"
    table.write_text(table.read_text().replace("text", "print"))


def _hold_out_a_page(folder):
    for part in ("images", "masks"):
        (folder / part / "val").mkdir()
        (folder / part / "p1.png").rename(folder / part / "val/p1.png")


@pytest.mark.parametrize(
    "edit",
    [
        _repaint,
        _swap_for_an_older_folder,
        _rename_a_class,
        _hold_out_a_page,
        lambda folder: (folder / "masks/p1.png").unlink(),
        lambda folder: [shutil.copy(p, p.with_stem("new")) for p in list(folder.glob("*/p1.png"))],
    ],
)
def test_a_folder_that_was_edited_does_not_pass_for_its_collection(
    blindmark, folder, tmp_path, monkeypatch, edit
):
    monkeypatch.chdir(tmp_path)
    (folder / "classes.csv").rename(folder / "legend.csv")
    _repaint(shutil.copytree(folder, tmp_path / "older"))
    blindmark("masks", "blocks")
    edit(folder)
    result = blindmark("run", "maps", write_maps(tmp_path / "maps"), "blocks", fails=True)
    assert "not known to be those" in result.stderr


@pytest.mark.parametrize("source", ["blocks", "blocks/"])
@pytest.mark.parametrize("options", [["--ignore", "seal"], ["--classes", "legend.csv"]])
def test_a_folder_with_the_same_data_is_still_its_collection(
    blindmark, session, folder, tmp_path, monkeypatch, source, options
):
    monkeypatch.chdir(tmp_path)
    if "--classes" in options:
        (folder / "classes.csv").rename("legend.csv")
    blindmark("masks", "blocks", *options)
    shutil.copytree(folder.rename("first"), folder, copy_function=shutil.copyfile)
    for name in ("masks/.DS_Store", "images/Thumbs.db", "scores.csv", "classification.txt"):
        (folder / name).touch()
    Image.new("RGB", (8, 8)).save(folder / "figure.png")
    result = blindmark("run", "maps", write_maps(tmp_path / "maps"), source)
    assert "left out: 1, such as blocks/figure.png" in result.stderr
    assert [held.pages for held in holdings(session)] == [3]


def test_files_that_were_saved_anew_pass_once_they_are_imported_again(
    blindmark, folder, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    table = write_maps(tmp_path / "maps")
    blindmark("masks", "blocks", "--ignore", "seal")
    with (folder / "classes.csv").open("a") as file:
        file.write("\n")
    blindmark("run", "maps", table, "blocks", fails=True)
    blindmark("masks", "blocks", "--ignore", "seal")
    blindmark("run", "maps", table, "blocks")


def test_a_title_is_refused_though_the_masks_use_every_id(blindmark, home, session, folder):
    for number in range(3):
        Image.fromarray(page_labels(number)).save(folder / f"masks/p{number}.png")
    (folder / "classes.csv").write_text("Blocks\nPaper\nText")
    assert "“Blocks” may be a title" in blindmark("masks", folder, fails=True).output
    assert (holdings(session), home.files.names()) == ([], [])
    (folder / "classes.csv").write_text("name\nPaper\nText\nSeal\nPhoto")
    blindmark("masks", folder)
    assert class_names(find_collection(session, "blocks")) == ["Paper", "Text", "Seal", "Photo"]


@pytest.mark.parametrize("options", [[], ["--partial"]])
@pytest.mark.parametrize("moved", [None, "truths"])
def test_an_import_that_finds_no_masks_stores_nothing(
    blindmark, home, session, folder, moved, options
):
    shutil.move(folder / "masks", folder / moved if moved else folder.parent)
    assert "No masks were found" in blindmark("masks", folder, *options, fails=True).output
    assert (holdings(session), home.files.names()) == ([], [])


def test_masks_that_are_not_recognised_do_not_become_a_runs_pages(blindmark, home, folder):
    (folder / "masks").rename(folder / "truths")
    table = write_maps(folder.parent / "maps")
    assert "No masks were found" in blindmark("run", "maps", table, folder, fails=True).output


def in_black_and_white(folder, whites):
    for number, white in enumerate(whites):
        mask = (page_labels(number) == 1) * np.uint8(white)
        Image.fromarray(mask).save(folder / f"masks/p{number}.png")
    (folder / "classes.csv").write_text("name\npaper\ntext")


def test_white_is_the_second_of_two_classes(blindmark, home, session, folder):
    in_black_and_white(folder, [255, 255, 255])
    (folder / "masks").rename(folder / "seg")
    blindmark("masks", folder)
    first = pages_of(session, find_collection(session, "blocks"))[0]
    assert np.array_equal(load_labels(home.files, first, ["paper", "text"]), page_labels(0) == 1)


def test_white_is_not_taken_for_a_class_where_it_may_mean_unlabelled(blindmark, home, folder):
    in_black_and_white(folder, [255, 255, 1])
    assert "both 1 and 255" in blindmark("masks", folder, fails=True).output
    in_black_and_white(folder, [255, 255, 255])
    (folder / "classes.csv").write_text("background\ntext\nseal")
    assert "only 0 and 255" in blindmark("masks", folder, fails=True).output


def test_partial_allows_an_image_without_a_mask(blindmark, home, folder):
    (folder / "masks/p2.png").unlink()
    assert "3 pages, 2 with masks" in blindmark("masks", folder, "--partial").stdout


def test_cityscapes_needs_no_class_list_and_keeps_its_split(blindmark, home, session, tmp_path):
    for number, split in enumerate(["test", "train", "val"]):
        for top, ending in [("leftImg8bit", ""), ("gtFine", "_labelIds"), ("gtFine", "_color")]:
            path = tmp_path / "city" / top / split / "ulm" / f"ulm_{number}_{top}{ending}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(np.array([[9 - number, 26, 2]], np.uint8)).save(path)
    blindmark("masks", tmp_path / "city")
    collection = find_collection(session, "city")
    _test, train, val = pages_of(session, collection)
    assert load_labels(home.files, val, ["car", "road"]).tolist() == [[1, 0, 255]]
    job = start_training(session, collection, UnetTraining(), name=None, base=None)
    assert (job.params.root["learning"], job.params.root["validating"]) == ([train.id], [val.id])


@pytest.mark.parametrize(
    ("folder_name", "classes", "options", "labels"),
    [
        ("manuscripts/cb55", None, [], {0, 1, 3}),
        (
            "segmentation/camvid",
            "\n".join("abcdefghijk"),
            ["--ignore", 11],
            {*range(11), 255} - {7},
        ),
    ],
)
def test_real_masks(
    blindmark, home, session, shared, tmp_path, folder_name, classes, options, labels
):
    if classes:
        (tmp_path / "names.txt").write_text(classes)
        options = [*options, "--classes", tmp_path / "names.txt"]
    blindmark("masks", shared / folder_name, "--collection", "real", *options)
    collection = find_collection(session, "real")
    first = pages_of(session, collection)[0]
    assert set(np.unique(load_labels(home.files, first, class_names(collection)))) == labels


def test_given_folders_of_one_name_are_all_imported(blindmark, home, session, tmp_path):
    for number, split in enumerate(["train", "val"]):
        for kind in "images", "masks":
            (tmp_path / split / kind).mkdir(parents=True)
            Image.new("L", (8, 8), number).save(tmp_path / split / kind / "1.png")
    (classes := tmp_path / "classes.csv").write_text("name,id\na,0\nb,1\n")
    given = ["train/images", "val/images", "val/masks", "train/masks"]
    blindmark("masks", *(tmp_path / name for name in given), classes, "--collection", "both")
    pages = pages_of(session, find_collection(session, "both"))
    labels = {p.meta["folder"]: load_labels(home.files, p, ["a", "b"]).max() for p in pages}
    assert labels == {"train/images": 0, "val/images": 1}
