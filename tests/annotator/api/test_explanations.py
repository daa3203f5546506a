"""Explanations from memory. The other libraries' shapes are those that they returned when run:
pytorch-grad-cam 1.5, Quantus 0.6, Zennit 0.5 and SHAP 0.51."""

import io

import numpy as np
import pandas as pd
import pytest
import torch
from captum.attr import InputXGradient, IntegratedGradients, LayerGradCam
from matplotlib.figure import Figure
from PIL import Image
from sqlalchemy import func, select

from annotator.api import UserError
from annotator.classification.loading import load_levels, load_picture, shared_peak
from annotator.formats.images import read_image
from annotator.pages.tables import Collection, Page
from annotator.runs.tables import Explanation
from tests.factories.arrays import (
    CHANNELS,
    IMAGES,
    LAST,
    LEVELS,
    NUMBERS,
    PLANES,
    PREDICTIONS,
    N,
    add,
    by_class,
    rows,
    shap_explanation,
)
from tests.factories.classification import CLASSES, ranked

TOP_TWO = np.stack([NUMBERS, (NUMBERS + 1) % 5], 1)
RANKED = np.stack([CHANNELS, -CHANNELS], -1)
SHAPES = {
    "pytorch-grad-cam": PLANES,
    "Quantus": PLANES[:, None],
    "Zennit": (torch.zeros(N, 4, requires_grad=True), torch.tensor(CHANNELS)),
    "SHAP's DeepExplainer": by_class(CHANNELS).astype(float),
    "SHAP's ranked outputs": (RANKED, torch.tensor(TOP_TWO)),
    "SHAP's Explanation": shap_explanation(by_class(LAST), IMAGES, list(np.array(CLASSES))),
    "SHAP's top classes": shap_explanation(
        np.moveaxis(RANKED, 1, -2), IMAGES, np.array(CLASSES)[TOP_TWO]
    ),
    "SHAP's top class": shap_explanation(LAST, IMAGES, PREDICTIONS),
    "SHAP's one output": CHANNELS[..., None],
    "SHAP's grey images": shap_explanation(by_class(PLANES), IMAGES[..., 0]),
    "channels last": LAST,
    "a layer's channels": np.concatenate([CHANNELS, 0 * CHANNELS], 1),
    "bfloat16": torch.tensor(PLANES).bfloat16(),
    "a list of tensors": list(torch.tensor(CHANNELS)[:, None].requires_grad_()[:, 0]),
    "a list of batches of one": list(torch.tensor(CHANNELS)[:, None]),
    "nested lists": PLANES.tolist(),
}


def test_each_librarys_batch_gives_the_same_maps(bm, session):
    add(bm, maps=SHAPES, classes=CLASSES)
    for library in SHAPES:
        levels = [load_levels(session, row) for row in rows(session) if row.method == library]
        np.testing.assert_array_equal(levels, LEVELS, err_msg=library)


def test_what_captum_returns_is_taken_as_it_is(bm, session):
    torch.manual_seed(0)
    layers = torch.nn.Conv2d(3, 4, 4, 4), torch.nn.Tanh(), torch.nn.Flatten()
    model = torch.nn.Sequential(*layers, torch.nn.Linear(4 * 8 * 12, 5))
    inputs = torch.tensor(IMAGES).permute(0, 3, 1, 2).div(255).requires_grad_()
    confidences = model(inputs).softmax(1)
    target = confidences.argmax(1)
    maps = {
        "ig": IntegratedGradients(model).attribute(
            inputs, target=target, n_steps=2, return_convergence_delta=True
        ),
        "gradient": InputXGradient(model).attribute((inputs,), target=target),
        ("gradcam", "conv"): LayerGradCam(model, model[0]).attribute(inputs, target=target),
    }
    add(bm, images=inputs, maps=maps, predictions=target, confidences=confidences, classes=CLASSES)

    found = rows(session)
    assert [(row.method, row.layer) for row in found[:3]] == [
        *(("ig", ""), ("gradient", ""), ("gradcam", "conv"))
    ]
    batches = maps["ig"][0], maps["gradient"][0], maps["gradcam", "conv"]
    for row, made in zip(found[-3:], batches, strict=True):
        expected, levels = made[-1].detach().sum(0).numpy(), load_levels(session, row)
        assert np.corrcoef(expected.ravel(), levels.ravel())[0, 1] > 0.97
        assert row.target == CLASSES[target[-1]]
        assert row.candidates[0].confidence == pytest.approx(confidences[-1].max().item())


def test_each_form_of_image_gives_the_same_pixels(bm, session, home, tmp_path):
    pixels = IMAGES.copy()
    pixels[0] //= 255  # By itself, this one could be on either scale.
    paths = [tmp_path / f"scan {number}.png" for number in range(N)]
    for path, each in zip(paths, pixels, strict=True):
        Image.fromarray(each).save(path)
    given = {
        "bytes": pixels,
        "floats": pixels / 255,
        "whole floats": pixels.astype("f4"),
        "tensor": torch.tensor(pixels).permute(0, 3, 1, 2),
        "PIL": [Image.fromarray(each).convert("RGBA") for each in pixels],
        "paths": pd.Series(paths, index=range(N, 0, -1)),
    }
    for form, batch in given.items():
        add(bm, form, images=batch)
        query = select(Page).join(Collection).where(Collection.name == form).order_by(Page.id)
        pages = session.scalars(query).all()
        stored = [read_image(home.files.path(page.image)) for page in pages]
        np.testing.assert_array_equal(stored, pixels, err_msg=form)
        assert pages[1].name == ("scan 1" if form == "paths" else "1")


def test_a_cell_run_twice_stores_once_and_a_changed_one_must_replace(bm, session, home):
    first = add(bm)
    assert add(bm).id == first.id
    with pytest.raises(UserError, match="replace=True"):
        add(bm, maps={"cam": -PLANES})
    files = len(home.files.names())

    for given in {"maps": {"cam": -PLANES}}, {"images": 255 - IMAGES}:
        latest = add(bm, replace=True, **given)
        assert [(run.id, run.name) for run in bm.runs()] == [(latest.id, "cams")]
        assert len(home.files.names()) == files
    assert session.scalars(select(Collection.name)).all() == [latest.collection]
    with pytest.raises(UserError, match="deleted or replaced"):
        first.scores()


def test_a_run_that_a_study_uses_is_not_replaced(bm, session):
    add(bm)
    bm.create_study({"kind": "rating", "title": "Pilot", "runs": ["cams"], "protocol": "heatmap"})
    with pytest.raises(UserError, match="used by the study “Pilot”"):
        add(bm, maps={"cam": -PLANES}, replace=True)
    np.testing.assert_array_equal([load_levels(session, row) for row in rows(session)], LEVELS)


def test_pages_of_a_collection_are_named_in_any_order(bm, session):
    names = bm.add_pages("scans", IMAGES, names=list("abcde"))
    run = add(bm, images=None, collection="scans", names=names[::-1], truths=["invoice"] * N)
    scores = run.scores().set_index("page")
    assert scores.target.to_dict() == dict(zip("edcba", PREDICTIONS, strict=True))
    assert list(scores.index[scores.correct]) == ["e"]
    with pytest.raises(UserError, match="another page called a"):
        add(bm, "other", images=IMAGES[::-1], collection="scans", names=names)
    assert session.scalar(select(func.count(Page.id))) == N


def test_rivals_come_best_first_with_the_truth_and_share_a_scale(bm, session):
    truths = [PREDICTIONS[0], *ranked(N, 4)[1:4], None]
    rivals = [
        {"labels": ranked(N, 2), "confidences": [0.1] * N},
        {"labels": ranked(N, 1), "confidences": [0.3] * N, "maps": {"cam": PLANES / 4}},
        {"labels": truths, "maps": {"cam": -PLANES}},
    ]
    add(bm, truths=truths, confidences=[0.5] * N, rivals=rivals)

    right, wrong, *_others, unknown = rows(session)
    assert [tuple(dict(each).values()) for each in wrong.candidates] == [
        ("letter", False, 0.5, True),
        ("memo", False, 0.3, True),
        ("form", False, 0.1, False),
        ("invoice", True, None, True),
    ]
    assert [each.is_true for each in right.candidates] == [True, False, False]
    assert (right.correct, wrong.correct, unknown.correct) == (True, False, None)
    peak = shared_peak(wrong, [0, 1])
    assert [load_levels(session, wrong, index, peak).max() for index in (0, 1)] == [127, 32]
    np.testing.assert_array_equal(load_levels(session, right), LEVELS[0])


def test_shaps_axis_of_classes_explains_the_truth_too(bm, session):
    add(bm, maps={"shap": by_class(CHANNELS)}, classes=CLASSES, truths=(NUMBERS + 2) % 5)
    row = rows(session)[3]
    assert [(c.label, c.is_explained) for c in row.candidates] == [
        ("form", True),
        ("invoice", True),
    ]
    np.testing.assert_array_equal(load_levels(session, row, 1), -LEVELS[3])


def test_classes_of_one_name_stay_apart(bm):
    classes = {0: "crane", 1: "cardigan", 2: "crane", 3: "Cardigan"}
    run = add(bm, predictions=[0, 1, 2, 3, 0], truths=[2, 3, 2, 3, 0], classes=classes)
    assert run.scores().correct.tolist() == [False, False, True, True, True]


def test_boxes_give_the_pointing_game(bm):
    maps = np.zeros((N, 4, 6), "f4")
    maps[:4, 1, 2] = 1  # Its cell is 16 to 24 across and 8 to 16 down.
    boxes = [[18, 10, 22, 14], [0, 0, 17, 9], [[0, 0, 5, 5], [19, 11, 48, 32]], None, [0, 0, 9, 9]]
    run = add(bm, maps={"cam": maps}, boxes=boxes)
    np.testing.assert_array_equal(run.scores().pg, [1, 0, 1, np.nan, np.nan])
    assert "66.7%" in run.report()._repr_html_()


def test_a_matplotlib_figure_is_a_finished_picture(bm, session):
    add(bm, maps=None, pictures={"lime": [Figure((2, 1), dpi=50, facecolor="red")] * N})
    picture = load_picture(session, session.scalars(select(Explanation)).first())
    assert picture.size == (100, 50)
    assert picture.getpixel((50, 25)) == pytest.approx((255, 0, 0), abs=2)


def test_finished_pictures_lose_their_metadata_and_are_said_to_be_less_blind(bm, session):
    picture = Image.new("RGB", (3000, 1000), "teal")
    picture.info["comment"] = b"made by LIME"
    run = add(bm, maps=None, pictures={"lime": [picture] * N})
    stored = load_picture(session, rows(session)[0])
    assert (stored.size, stored.info) == ((1280, 427), {})
    assert "only as blind as their look" in repr(run.report())


def test_a_report_names_the_path_that_it_cannot_write(bm, tmp_path):
    with pytest.raises(UserError, match=r"report\.csv cannot be written: No such file"):
        add(bm).report().save(tmp_path / "missing" / "report.csv")


def test_a_frame_is_read_by_its_titles(bm, session):
    boxes = pd.DataFrame({"top": [2] * N, "left": 4, "bottom": 20, "right": 30, "area": 468})
    shares = dict(zip(CLASSES, [0.4, 0.3, 0.15, 0.1, 0.05], strict=True))
    confidences = pd.DataFrame([shares] * N)[sorted(CLASSES)]
    add(bm, boxes=boxes, confidences=confidences, classes=CLASSES)
    assert [row.candidates[0].confidence for row in rows(session)] == [
        shares[label] for label in PREDICTIONS
    ]
    assert add(bm, boxes=[[4, 2, 30, 20]] * N, confidences=map(shares.get, PREDICTIONS)).id == 1

    coco = pd.DataFrame([[4, 2, 26, 18]] * N, columns=["x", "y", "width", "height"])
    with pytest.raises(UserError, match="boxes has the columns x, y, width, height, and needs"):
        add(bm, "other", boxes=coco)


def test_a_loop_over_the_inputs_gives_the_same_run(bm):
    run = add(bm, predictions=NUMBERS, classes=CLASSES)
    looped = [torch.tensor([number]) for number in NUMBERS]
    assert add(bm, images=iter(IMAGES), predictions=looped, classes=CLASSES).id == run.id


def test_a_reports_tables_are_frames(bm):
    run = add(bm, boxes=[[4, 2, 30, 20]] * N)
    [row] = run.report().tables["scores"].to_dict("records")
    assert (row["method"], row["ch"]) == ("cam", pytest.approx(run.scores().ch.mean()))
    assert row["ch low"] < row["ch"] < row["ch high"]


def test_images_of_one_name_get_their_own_maps(bm, session, tmp_path):
    files = [
        "train/cat/0.png",
        "train/dog/0.png",
        "val/cat/0.png",
        "val/cat/1.png",
        "val/dog/0.png",
    ]
    paths = [tmp_path / "photos" / name for name in files]
    for path, image in zip(paths, IMAGES, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)
    assert bm.add_pages("given", paths) == [name.removesuffix(".png") for name in files]

    bm.import_files("photos", tmp_path / "photos", ocr=False)
    with pytest.raises(UserError, match="Several pages come from files called “0”"):
        add(bm, images=None, collection="photos", names=["0"])
    add(bm, images=None, collection="photos", names=paths[::-1])
    explained = [session.get_one(Page, row.page_id).meta["file"] for row in rows(session)]
    assert explained == [f"photos/{name}" for name in files[::-1]]


def test_a_page_that_is_a_thin_strip_is_drawn(bm, client):
    add(bm, images=np.zeros((N, 8, 9000, 3), np.uint8), stretch=True)
    drawn = client.get("/classification/explanations/1/0")
    assert Image.open(io.BytesIO(drawn.data)).height == 1
