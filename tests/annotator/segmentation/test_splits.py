"""No page that is meant for evaluation is learned from."""

import json

import pytest
from PIL import Image

from annotator.pages.operations import find_collection
from annotator.segmentation.settings import UnetTraining
from annotator.segmentation.splits import split_pages
from tests.factories.runs import write_dataset


def move(folder, number, source, target):
    for kind in ("images", "masks"):
        (folder / target / kind).mkdir(parents=True, exist_ok=True)
        name = f"{kind}/p{number}.png"
        (folder / source / name).rename(folder / target / name)


def divided(folder, parts):
    """Two pages in each part."""
    write_dataset(folder, 2 * len(parts))
    for number in range(2 * len(parts)):
        move(folder, number, "", parts[number // 2])
    return folder


def sides(blindmark, session, folder):
    blindmark("masks", folder)
    return split_pages(session, find_collection(session, folder.name), UnetTraining(), set())


@pytest.mark.parametrize(
    ("top", "parts", "learned", "validated"),
    [
        ("data", ["training_data", "testing_data"], {"training_data"}, {"training_data"}),
        ("data", ["Train", "dev", "test"], {"Train"}, {"dev"}),
        ("data", ["trainval", "test"], {"trainval"}, {"trainval"}),
        ("data", ["train", "val", "extra"], {"train"}, {"val"}),
        ("data", ["extra", "val"], {"extra"}, {"val"}),
        ("training", ["train", "val", "test"], {"train"}, {"val"}),
        ("validation", ["train", "val", "test"], {"train"}, {"val"}),
        ("test", ["scans"], {"scans"}, {"scans"}),
    ],
)
def test_folders_set_the_split(blindmark, session, tmp_path, top, parts, learned, validated):
    found = sides(blindmark, session, divided(tmp_path / top, parts))
    folders = [{page.meta["folder"].split("/")[1] for page in side} for side in found]
    assert folders == [learned, validated]


def test_pages_that_moved_to_another_split_are_another_collection(blindmark, tmp_path):
    folder = divided(tmp_path / "data", ["train", "test"])
    blindmark("masks", folder)
    blindmark("masks", folder := folder.rename(tmp_path / "renamed"), "--collection", "data")
    move(folder, 0, "train", "test")
    refused = blindmark("masks", folder, "--collection", "data", fails=True)
    assert "holds other pages" in refused.stderr


def test_a_folder_stands_for_the_part_of_it_that_was_imported(blindmark, tmp_path, monkeypatch):
    monkeypatch.chdir(divided(tmp_path / "data", ["train", "val", "test"]).parent)
    blindmark("masks", "data/train", "data/val", "--classes", "data/classes.csv")
    result = blindmark("train", "segmentation", "data", "--crop", 32, "--steps", 1)
    assert "left out: 2, such as data/test/" in result.stderr


def test_pages_of_one_template_are_no_copies(blindmark, tmp_path):
    folder = divided(tmp_path / "data", ["train", "val"])
    template = (folder / "val/masks/p2.png").read_bytes()
    for mask in folder.glob("*/masks/*.png"):
        mask.write_bytes(template)
    blindmark("train", "segmentation", folder, "--name", "m", "--crop", 32, "--steps", 1)
    blindmark("run", "segmentation", "m", folder, "--methods", "random", "--held-out")
    assert [row["pages"] for row in json.loads(blindmark("run", "list", "--json").stdout)] == [2]


def test_training_pages_that_were_saved_anew_are_not_held_out(blindmark, home, tmp_path):
    folder, copies = (divided(tmp_path / name, ["train", "val"]) for name in ("data", "copies"))
    for path in list(copies.glob("*/images/*.png")):
        with Image.open(path) as image:
            image.save(path.with_suffix(".jpg"))
        path.unlink()
    blindmark("train", "segmentation", folder, "--name", "m", "--crop", 32, "--steps", 1)
    run = "run", "segmentation", "m", copies, "--methods", "random", "--layers", "FL"
    assert "the image or the mask of 2 of these 4 pages" in blindmark(*run).stdout
    assert json.loads(blindmark(*run, "--held-out", "--json").stdout)["notices"] == []
    assert [row["pages"] for row in json.loads(blindmark("run", "list", "--json").stdout)] == [2, 4]
