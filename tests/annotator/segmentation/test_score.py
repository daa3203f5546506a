import json

import numpy as np
import pytest
from openpyxl import Workbook
from PIL import Image

from annotator.segmentation.report import accuracy_grid
from tests.factories.runs import CLASSES, page_labels, write_dataset
from xai_core.segmentation.metrics.accuracy import segmentation_scores

METRICS = ("pg", "ch", "acs", "acs_otsu")
EXACT = dict.fromkeys(METRICS, 1)


@pytest.fixture
def score(blindmark, tmp_path):
    """Scores a map of the class text on page p0, by default that class's own region."""
    folder = write_dataset(tmp_path / "set", 1)
    np.save(tmp_path / "map.npy", (page_labels(0) == 1)[::8, ::8])

    def run(*options, file="map.npy", mask="set/masks/p0.png", classes=None, fails=False):
        classes = classes or folder / "classes.csv"
        arguments = [tmp_path / file, tmp_path / mask, "--classes", classes, "--class", "text"]
        result = blindmark("score", *arguments, "--json", *options, fails=fails)
        return result.output if fails else json.loads(result.stdout)

    return run


def test_the_authors_released_metrics_are_reproduced(blindmark, shared):
    maps, pages = shared / "segclarity/maps", shared / "manuscripts/utp-110"
    cases = json.loads((maps / "expected.json").read_text())
    assert len(cases) == 8
    for case in cases:
        files = maps / case["map"], pages / "masks" / case["mask"]
        options = "--classes", pages / "classes.csv", "--class", case["class"], "--clip", 0
        scores = json.loads(blindmark("score", *files, *options, "--json").stdout)
        assert [scores[m] for m in METRICS] == pytest.approx([case[m] for m in METRICS], abs=6e-6)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffClasses\r\n\r\nColour;Class\r\n#000000;background\r\nFF0000;Text\r\nblue;seal",
        "name, r, g, b\nbackground, 0, 0, 0\ntext, 255, 0, 0\nseal, 0, 0, 255\n",
        'id,name,rgb\n2,seal,"0,0,255"\n0,background,"0,0,0"\n1,text,"255,0,0"\n',
    ],
)
def test_class_lists_as_people_save_them(score, tmp_path, text):
    (tmp_path / "list.csv").write_bytes(text.encode())
    assert score(classes=tmp_path / "list.csv").items() >= EXACT.items()


def test_a_class_list_in_a_workbook(score, tmp_path):
    book = Workbook()
    for line in CLASSES.splitlines():
        book.active.append(line.split(","))
    book.save(tmp_path / "list.xlsx")
    assert score(classes=tmp_path / "list.xlsx").items() >= EXACT.items()


@pytest.mark.parametrize(
    "text",
    [
        "name\nrest\ntext\nseal",
        "__ignore__\n_background_\ntext\nseal",
        "name,id\ntext,1\nseal,2\nrest,0",
        CLASSES,
    ],
)
def test_grey_ids_follow_the_id_column_or_the_rows(score, tmp_path, text):
    Image.fromarray(page_labels(0)).save(tmp_path / "ids.png")
    (tmp_path / "list.txt").write_text(text)
    assert score(mask="ids.png", classes=tmp_path / "list.txt").items() >= EXACT.items()


def test_ignored_pixels_are_not_false_positives(score, tmp_path):
    np.save(tmp_path / "both.npy", page_labels(0) > 0)
    text, seal = ((page_labels(0) == label).sum() for label in (1, 2))
    assert score(file="both.npy")["acs"] == pytest.approx(2 * text / (2 * text + seal))
    assert score("--ignore", "seal", file="both.npy")["acs"] == 1
    (tmp_path / "list.csv").write_text("name,color,ignore\nrest,black,\ntext,red,no\nseal,blue,yes")
    assert score(file="both.npy", classes=tmp_path / "list.csv")["acs"] == 1


def test_a_square_map_is_stretched_only_on_request(score, tmp_path):
    np.save(tmp_path / "square.npy", (page_labels(0) == 1)[::4, ::8].repeat(3, 1))
    assert "--stretch" in score(file="square.npy", fails=True)
    assert score("--stretch", file="square.npy").items() >= EXACT.items()


def test_an_undefined_score_is_null_with_its_reason(score, tmp_path):
    np.save(tmp_path / "zero.npy", np.zeros((6, 4)))
    scores = score(file="zero.npy")
    assert (scores["acs"], scores["acs_reason"]) == (None, "the map is all zero")


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.full((6, 4), np.nan), "NaN"),
        (np.ones((2, 6, 4)), "one 2-D array"),
        (np.ones((4, 6)), "Transpose"),
        (np.array([["a"]]), "array of numbers"),
        (np.array([{}]), "not a NumPy array of numbers"),
    ],
)
def test_unusable_maps_are_named(score, tmp_path, values, cause):
    np.save(tmp_path / "bad.npy", values)
    message = score(file="bad.npy", fails=True)
    assert "bad.npy" in message
    assert cause in message


@pytest.mark.parametrize("suffix", [".npy", ".npz"])
def test_a_map_cut_short_anywhere_is_refused(score, tmp_path, suffix):
    path = tmp_path / f"cut{suffix}"
    (np.save if suffix == ".npy" else np.savez)(path, np.ones((6, 4)))
    whole = path.read_bytes()
    for length in range(0, len(whole), 37):
        path.write_bytes(whole[:length])
        assert path.name in score(file=path.name, fails=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "name,color\nbackground,black\ntext,#ff00zz",
            "list.csv, line 3: '#ff00zz' is not a colour",
        ),
        ("name,color\nbackground,black\ntext,red", "p0.png: The mask holds #0000ff"),
        ("name,color\nbackground,black\nbody,red", "list.csv: There is no class 'text'"),
        ("name,id\ntext,one", "list.csv, line 2: the id “one”"),
    ],
)
def test_unusable_class_lists_are_named(score, tmp_path, text, cause):
    (tmp_path / "list.csv").write_text(text)
    assert cause in score(classes=tmp_path / "list.csv", fails=True)


def test_a_title_does_not_become_class_0(blindmark, tmp_path):
    (tmp_path / "c.txt").write_text("Folios\nPage\nText")
    Image.new("L", (8, 8), 1).save(tmp_path / "m.png")
    files = tmp_path / "m.png", tmp_path / "m.png", "--classes", tmp_path / "c.txt"
    assert "may be a title" in blindmark("score", *files, "--class", "text", fails=True).stderr


def test_the_table_of_accuracy_says_when_a_mean_leaves_out_a_class():
    never_predicted = accuracy_grid(segmentation_scores([[3, 0], [1, 0]]), ["paper", "ink"])
    assert "never predicted" in never_predicted.note
    whole = accuracy_grid(segmentation_scores([[3, 0], [1, 1]]), ["paper", "ink"])
    assert whole.note == "Pixel accuracy: 0.800."
