"""Adding a classifier and running it, with a hand-weighted model whose answers are known."""

import io
import json

import numpy as np
import pytest
import torch
from pandas.testing import assert_frame_equal
from PIL import Image, ImageDraw
from sqlalchemy import select

from annotator.api import Blindmark
from annotator.classification.class_folders import class_finder
from annotator.classification.loading import load_levels
from annotator.classification.records import Stored
from annotator.classification.settings import source_of
from annotator.core.json_columns import Variant
from annotator.formats.images import read_image
from annotator.pages.operations import collection_names
from annotator.pages.tables import Page
from annotator.runs.operations import find_model, find_run
from annotator.runs.tables import Explanation
from annotator.segmentation.class_lists import read_class_names
from annotator.stimuli.class_map import ClassMap
from assessment.statistics.alignment import on_unit_range
from tests.xai_core.classification.test_loading import checkpoint
from xai_core.classification import METHODS, load_classifier

# Each class's logit is four times the brightest value of one channel: red, green and blue.
FACTORY = """
import torch
from torch import nn

def build():
    model = nn.Sequential(nn.Conv2d(3, 3, 1, bias=False), nn.AdaptiveMaxPool2d(1), nn.Flatten())
    model[0].weight.data = 4 * torch.eye(3)[..., None, None]
    return model
"""
SIZING = "--shortest-edge", 30, "--crop", 24, 24
QUICK = "--integration-steps", 2, "--curve-steps", 4


def draw(path, colour, rival=(0, 0, 0)):
    """A blot at (130, 30), a rival at (80, 70), and a white edge that the crop hides."""
    image = Image.new("RGB", (200, 100))
    pen = ImageDraw.Draw(image)
    pen.rectangle((123, 23, 136, 36), colour)
    pen.rectangle((73, 63, 86, 76), rival)
    pen.rectangle((0, 0, 20, 99), "white")
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)


@pytest.fixture
def folder(home, tmp_path):
    draw(tmp_path / "val/cherry/a.png", "red")
    draw(tmp_path / "val/Green_Lime/b.png", "red", rival=(0, 60, 128))
    draw(tmp_path / "val/plum/c.png", "blue")
    return tmp_path / "val"


@pytest.fixture
def add(blindmark, home, tmp_path):
    def add(
        classes="name\ncherry\ngreen lime\nplum, damson", kind=("--single-label",), fails=False
    ):
        (tmp_path / "net.py").write_text(FACTORY)
        (tmp_path / "classes.txt").write_text(classes or "")
        listed = ("--classes", tmp_path / "classes.txt") if classes else ()
        source = f"{tmp_path}/net.py:build"
        return blindmark("model", "add", "mine", source, *SIZING, *listed, *kind, fails=fails)

    return add


def run(blindmark, *arguments):
    done = blindmark("run", "classification", "mine", *arguments, *QUICK, "--json")
    return json.loads(done.stdout)


def rows_of(session, page):
    query = select(Explanation).join(Page, Page.id == Explanation.page_id).where(Page.name == page)
    return {row.method: row for row in session.scalars(query)}


def middle(levels):
    """Of the positive part, in the page's pixels."""
    mass = levels.clip(0).astype(float)
    rows, columns = ((np.arange(side) + 0.5) / side for side in mass.shape)
    return np.divide([200 * mass.sum(0) @ columns, 100 * mass.sum(1) @ rows], mass.sum())


def test_a_run_keeps_the_candidates_and_puts_their_maps_on_the_page(
    blindmark, session, add, folder
):
    assert "cut to the middle 24 × 24" in add().stdout
    found = run(blindmark, folder, "--top", 2, "--methods", "Grad-CAM,occlusion")
    assert (found["state"], found["accuracy"]) == ("done", pytest.approx(2 / 3))
    row = rows_of(session, "b")["gradcam"]
    assert (row.target, row.correct) == ("cherry", False)
    assert [(c.label, c.is_true, c.is_explained) for c in row.candidates] == [
        ("cherry", False, True),
        ("plum, damson", False, True),
        ("green lime", True, True),
    ]
    odds = np.exp(4 * np.array([255, 128, 60]) / 255)
    assert [c.confidence for c in row.candidates] == pytest.approx(odds / odds.sum(), abs=1e-5)
    assert middle(load_levels(session, row, 0)) == pytest.approx((130, 30), abs=2)
    assert middle(load_levels(session, row, 1)) == pytest.approx((80, 70), abs=2)
    # The blot is under a quarter of the pixels, so the first step takes all of it.
    sure = np.exp(4) / (np.exp(4) + 2)
    row = rows_of(session, "a")["gradcam"]
    assert row.data.read(Stored).curves["deletion"] == pytest.approx([sure, *[1 / 3] * 4])
    assert row.scores["deletion"] == pytest.approx(sure / 8 + 7 / 24)


def test_every_method_reaches_the_report_with_its_curves(blindmark, add, folder, tmp_path):
    add()
    slow = "--rise-masks", 8, "--smoothgrad-samples", 2, "--occlusion-window", 12
    found = run(blindmark, folder, "--methods", ",".join(METHODS), "--page", "a", *slow)
    assert [row["method"] for row in found["methods"]] == list(METHODS)
    blindmark("run", "show", 1, "-o", tmp_path / "run.html", "-o", tmp_path / "run.svg")
    blindmark("run", "show", 1, "--only", "deletion", "-o", tmp_path / "curve.csv")
    page = (tmp_path / "run.html").read_text()
    assert page.count('class="curves"') == 2
    assert "Grad-CAM, random weights" in page
    assert "0.9646" in (tmp_path / "curve.csv").read_text()


def test_a_cancelled_run_is_resumed(blindmark, add, folder):
    add()
    assert run(blindmark, folder, "--background", "--name", "later")["explanations"] == 0
    blindmark("run", "cancel", "later")
    assert json.loads(blindmark("run", "resume", "later", "--json").stdout)["explanations"] == 9


def test_every_file_counts_in_its_own_folder_even_if_it_is_a_copy(blindmark, add, folder):
    add()
    draw(folder / "plum/a.png", "red")
    draw(folder / "plum/자두.png", "blue")
    for _twice in "12":
        found = run(blindmark, folder)
        assert (found["collection"], found["pages"], found["accuracy"]) == ("val", 5, 3 / 5)


def test_another_folder_of_the_same_name_is_another_collection(blindmark, add, folder):
    add()
    assert [run(blindmark, folder)["collection"] for _twice in "12"] == ["val", "val"]
    (folder / "Green_Lime/b.png").rename(folder / "cherry/b.png")
    found = run(blindmark, folder)
    assert (found["collection"], found["accuracy"]) == ("val (2)", 1)


def test_a_folder_that_is_no_class_gives_no_truth_and_is_named(blindmark, session, add, folder):
    add()
    (folder / "Green_Lime").rename(folder / "unsorted")
    found = run(blindmark, folder)
    assert found["accuracy"] == 1
    assert "“unsorted”" in found["settings"]["notes"][0]
    assert rows_of(session, "b")["gradcam"].correct is None
    assert run(blindmark, "val", "--no-truth")["accuracy"] is None


def test_a_model_without_names_takes_the_folders_in_order(blindmark, session, add, folder):
    add(classes=None)
    refused = blindmark("run", "classification", "mine", folder, fails=True)
    assert "sort these folders in different ways" in refused.stderr
    (folder / "Green_Lime").rename(folder / "lime")
    assert run(blindmark, folder)["accuracy"] == pytest.approx(2 / 3)
    assert run(blindmark, folder / "plum")["accuracy"] is None


@pytest.mark.parametrize("slip", [("--methods", "lime"), ("--layer", "9"), ("--top", 0)])
def test_a_slip_leaves_nothing_behind(blindmark, session, add, folder, slip):
    add()
    blindmark("run", "classification", "mine", folder, *slip, fails=True)
    assert collection_names(session) == []


def test_a_checkpoint_is_known_for_a_classifier(blindmark, session, tmp_path):
    blindmark("model", "add", "birds", checkpoint(tmp_path / "birds"), "--single-label")
    source = source_of(find_model(session, "birds", kind="classification"))
    assert source.classes == ["crane (0)", "owl", "crane (2)"]
    assert source.usual_layer == "resnet.encoder.stages.1"
    assert source.usual_layer in blindmark("model", "layers", "birds").stdout


def test_imagenets_list_names_folders_by_id_or_by_any_synonym(tmp_path):
    lines = ["n01440764 tench, Tinca tinca", "n02012849 crane", "n03126707 crane"]
    lines += [f"n{number:08} kind {number}, sort {number}" for number in range(997)]
    (tmp_path / "synsets.txt").write_text("\n".join(lines))
    assert read_class_names(tmp_path / "synsets.txt", is_counted=True) == lines
    find = class_finder(lines)
    assert list(map(find, ["n03126707", "Tench", "tinca_tinca", "crane"])) == [2, 0, 0, None]


def test_the_form_starts_a_run(blindmark, client, session, add, folder, finish_jobs):
    add()
    blindmark("import", folder, "--no-ocr")
    assert "Grad-CAM, random weights" in client.get("/classification/models/1").text
    form = {"collection": "val", "name": "typed", "offered": "methods", "truth": "on", "top": "1"}
    assert "tick at least one" in client.post("/classification/models/1", data=form).text
    form |= {"methods": "occlusion", "occlusion_window": "", "curves": "on", "curve_steps": "2"}
    address = client.post("/classification/models/1", data=form).location
    finish_jobs()
    assert find_run(session, "typed").state == "done"
    assert "Percentage of pixels removed" in client.get(address).text


def test_the_form_adds_a_published_model_and_nothing_else(
    client, session, finish_jobs, tmp_path, monkeypatch
):
    for source in (checkpoint(tmp_path / "some/birds"), "net.py:build"):
        assert "as owner/model" in client.post("/classification/add", data={"source": source}).text
    assert client.post("/classification/add", data={"source": "some/birds"}).status_code == 302
    ticked = {"source": "some/birds", "name": "tags", "multi_label": "on"}
    assert client.post("/classification/add", data=ticked).status_code == 302
    monkeypatch.chdir(tmp_path)  # The worker finds the name here, in place of the hub.
    finish_jobs()
    assert source_of(find_model(session, "birds")).class_count == 3
    stated = [source_of(find_model(session, name)).multi_label for name in ("birds", "tags")]
    assert stated == [None, True]


def test_deletion_is_no_score_to_hold_against_a_rating():
    areas = np.array([0.1, 0.9])
    assert (on_unit_range("deletion", areas), on_unit_range("insertion", areas)) == (False, True)


def test_bare_logits_get_a_sigmoid_each_or_a_softmax_only_when_told(
    add, blindmark, session, folder
):
    assert "--single-label if" in add(kind=(), fails=True).stderr
    add(kind=["--multi-label"])
    run(blindmark, folder, "--methods", "gradient_x_input", "--top", 3)
    row = session.scalars(select(Explanation).filter_by(target="plum, damson")).one()
    # Of the logits 4, 0 and 0. A softmax would give 0.965, and 1/3 for the blank image.
    assert [c.confidence for c in row.candidates] == pytest.approx([0.982, 0.5, 0.5], abs=0.002)
    assert row.data.read(Stored).curves["deletion"][-1] == 0.5


def test_python_makes_the_same_run_as_the_command(blindmark, home, folder, tmp_path):
    (tmp_path / "net.py").write_text(FACTORY)
    blindmark("model", "add", "mine", source := f"{tmp_path}/net.py:build", "--multi-label")
    run(blindmark, folder, "--no-truth", "--name", "command")
    paths, loaded = sorted(folder.rglob("*.png"), key=lambda p: p.name), load_classifier(source)
    inputs = torch.stack([loaded.preprocessing.apply(read_image(path)) for path in paths])
    with Blindmark(home.root) as bm:
        quick = {"integration_steps": 2, "curve_steps": 4, "multi_label": True}
        ours = bm.explain("python", loaded.module, inputs, images=paths, **quick).report()
        theirs = bm.run("command").report()
    for table in "scores", "deletion", "insertion":
        assert len(ours.tables[table]) >= 3
        assert_frame_equal(ours.tables[table], theirs.tables[table])


def test_a_decoy_is_blank_where_the_crop_leaves_real_maps_blank(blindmark, session, add, folder):
    add()
    run(blindmark, folder, "--methods", "occlusion")
    look = {"width": 200, "height": 100, "palette": "blue_red", "region": "none", "noise": 1}
    look = Variant(look | {"candidate": 0, "peak": 0})
    marked = np.zeros((100, 200), bool)
    for part in "positive", "negative":
        drawn = ClassMap.picture(session, rows_of(session, "a")["occlusion"].id, look, part)
        marked |= np.array(Image.open(io.BytesIO(drawn)).convert("RGBA"))[..., 3] > 0
    # The middle 24 × 24 of 60 × 30.
    assert marked[10:90, 60:140].mean() > 0.9
    assert marked.sum() == marked[10:90, 60:140].sum()
