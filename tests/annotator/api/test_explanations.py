"""Explanations from memory. The other libraries' shapes are those that they returned when run:
pytorch-grad-cam 1.5, Quantus 0.6, Zennit 0.5 and SHAP 0.51."""

import io
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from captum.attr import InputXGradient, IntegratedGradients, LayerGradCam
from matplotlib.figure import Figure
from PIL import ExifTags, Image
from sqlalchemy import func, select

from annotator.api import UserError
from annotator.classification import bringing
from annotator.classification.loading import load_levels, load_picture, shared_peak
from annotator.classification.records import PageNotes
from annotator.formats.images import read_image
from annotator.jobs import turns
from annotator.pages.tables import Collection, Page
from annotator.runs.tables import Explanation, Run, RunPage
from tests.factories.classification import CLASSES, HEIGHT, WIDTH, images, ranked

N = 5
IMAGES, PREDICTIONS = images(N), ranked(N)
# Only -1, 0 and 2, so that clipping changes nothing and the levels are known.
PLANES = np.random.default_rng(1).choice(np.array([-1, 0, 2], "f4"), (N, HEIGHT, WIDTH))
LEVELS = np.rint(PLANES * 63.5)
CHANNELS = np.stack([PLANES + 3, -3 * np.ones_like(PLANES), 0 * PLANES], 1)


def add(bm, name="cams", **changes):
    given = {"images": IMAGES, "maps": {"cam": PLANES}, "predictions": PREDICTIONS}
    return bm.add_explanations(name, **given | changes)


def rows(session):
    session.rollback()
    return session.scalars(select(Explanation).order_by(Explanation.id)).all()


def shap_explanation(values, data, output_names=None):
    return SimpleNamespace(values=values, data=data, base_values=None, output_names=output_names)


def by_class(planes):
    """SHAP's last axis. Every other class has the prediction's negative, at half strength."""
    values = np.stack([-planes / 2] * len(CLASSES), -1)
    for page, label in enumerate(PREDICTIONS):
        values[page, ..., CLASSES.index(label)] = planes[page]
    return values


NUMBERS = np.array([CLASSES.index(label) for label in PREDICTIONS])
TOP_TWO = np.stack([NUMBERS, (NUMBERS + 1) % 5], 1)
RANKED = np.stack([CHANNELS, -CHANNELS], -1)
LAST = np.moveaxis(CHANNELS, 1, -1)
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


def with_nan(values, position):
    spoilt = values.astype(float)
    spoilt[position].flat[3] = np.nan
    return spoilt


SHUFFLED = pd.Series(PREDICTIONS, index=[7, 3, 5, 9, 1])
BAD = [
    ({"maps": {"cam": PLANES[:4]}}, "maps['cam'] has the length 4, and there are 5"),
    ({"maps": {"cam": with_nan(PLANES, 4)}}, "maps['cam'][4] holds NaN"),
    ({"maps": {"cam": np.ones((N, 3, 3, 3))}}, "maps['cam'][0] has the shape (3, 3, 3), in which"),
    ({"maps": {"cam": np.ones((N, 9, 3, 3))}, "stretch": True}, "shape (9, 3, 3), in which"),
    ({"maps": {"cam": by_class(PLANES)}}, "maps['cam'][0] has the shape (32, 48, 5), in which"),
    ({"maps": {"cam": np.ones((N, 8, 8, 8))}}, "maps['cam'][0] "),
    ({"maps": {"cam": PLANES.transpose(0, 2, 1)}}, "Transpose the map"),
    ({"maps": {"cam": np.ones((N, 7, 7))}}, "stretch=True"),
    ({"maps": {"cam": by_class(CHANNELS)}}, "maps['cam'] has the shape (5, 3, 32, 48, 5), whose"),
    (
        {"maps": {"cam": shap_explanation(LAST, IMAGES, "invoice")}},
        "maps['cam'][1] explains the classes invoice, and “letter” is not among them",
    ),
    ({"maps": {"cam": IMAGES}}, "maps['cam'][0] holds uint8"),
    ({"maps": {"cam": ["a"] * N}}, "maps['cam'][0] is not an array of numbers"),
    ({"maps": PLANES}, "maps should hold a batch for each method"),
    ({"maps": None}, "Give one of maps, pictures and scores"),
    ({"images": IMAGES[:4]}, "predictions has the length 5, and there are 4"),
    ({"images": with_nan(IMAGES, 2)}, "images[2] holds NaN"),
    ({"images": IMAGES / 64 - 2}, "images[0] has values from -2 to 1.98"),
    ({"images": IMAGES / 100}, "images[0] has values from 0 to 2.55"),
    ({"images": np.zeros((N, 3, 9, 3), np.uint8)}, "images[0] has the shape (3, 9, 3)"),
    ({"images": ["nowhere.png"] * N}, "images[0] (nowhere.png) cannot be read"),
    ({"images": "folder"}, "images should be a list"),
    ({"predictions": np.eye(N)}, "predictions[0]: a class is a name or a whole number"),
    ({"predictions": [*PREDICTIONS[:4], None]}, "predictions[4] is missing"),
    ({"predictions": [0, 1, 2, 3, -1], "classes": CLASSES}, "predictions[4]: there is no class -1"),
    ({"predictions": [1, 2, 1, 2, 1], "classes": np.arange(1, 4)}, "classes holds numbers"),
    ({"predictions": NUMBERS, "truths": [0, 1, -100, 3, 4]}, "truths: “-100” is never predicted"),
    ({"truths": PREDICTIONS[:2]}, "truths has the length 2"),
    ({"truths": range(N)}, "truths: “0” is compared with the prediction “form”"),
    ({"truths": ["Memo"] * N}, "truths: “Memo” and “memo” may be one class"),
    ({"predictions": NUMBERS, "truths": [f"{n:02}" for n in NUMBERS]}, "may be one class"),
    ({"predictions": NUMBERS, "truths": NUMBERS + 1}, "truths may count from 1"),
    (
        {"maps": {"cam": np.moveaxis(by_class(PLANES), -1, 1)}, "classes": CLASSES},
        "maps['cam'] has 5 channels, as many as there are classes",
    ),
    (
        {"predictions": SHUFFLED, "truths": SHUFFLED.sort_index()},
        "predictions and truths have the same index in different orders",
    ),
    (
        {"predictions": SHUFFLED, "rivals": [{"labels": SHUFFLED.sort_index()}]},
        "predictions and rivals[0]['labels'] have the same index",
    ),
    ({"confidences": [0.5, 3.2, 0, 0, 0]}, "confidences[1] is 3.2"),
    ({"confidences": [np.nan] * N}, "confidences[0] is nan"),
    ({"boxes": [[0.1, 0.1, 0.5, 0.5]] * N}, "boxes[0] is [0.1, 0.1, 0.5, 0.5]"),
    ({"boxes": [[20, 20, 10, 10]] * N}, "boxes[0] is [20, 20, 10, 10]"),
    ({"boxes": [[0, 0, 30, 40]] * N}, "48 wide and 32 high"),
    ({"names": ["a"] * N}, "names: “a” is there 5 times"),
    (
        {"rivals": [{"labels": PREDICTIONS, "maps": {"ig": PLANES}}]},
        "rivals[0]['maps']['ig'] is not",
    ),
    ({"rivals": [ranked(N, 1)]}, "rivals[0] should be"),
]


def assert_nothing_is_stored(session, home):
    session.rollback()
    for table in Run, Collection, Page:
        assert session.scalar(select(func.count()).select_from(table)) == 0
    assert home.files.names() == []


def test_bad_arguments_are_named_and_store_nothing(bm, session, home):
    for changes, message in BAD:
        with pytest.raises(UserError) as refusal:
            add(bm, **changes)
        assert message in str(refusal.value)
    assert_nothing_is_stored(session, home)


def many(count=200):
    maps = {"cam": np.resize(PLANES, (count, HEIGHT, WIDTH))}
    return {"images": images(count), "maps": maps, "predictions": ranked(count)}


def test_a_fault_in_the_last_map_takes_back_the_files_before_it(bm, session, home):
    given = many()
    given["maps"]["cam"][-1, 0, 0] = np.inf
    with pytest.raises(UserError, match=r"\[199\] holds NaN or infinite"):
        add(bm, **given)
    assert_nothing_is_stored(session, home)


def test_an_interrupted_cell_takes_back_what_it_had_committed(bm, session, home, monkeypatch):
    seen, page_ids = [], bringing.page_ids

    def interrupted(*arguments):
        seen.append(len(rows(session)))
        if len(seen) == 4:
            raise KeyboardInterrupt
        return page_ids(*arguments)

    monkeypatch.setattr(turns, "_TURN_SECONDS", 0)
    monkeypatch.setattr(turns, "_PAUSE_SECONDS", 0)
    monkeypatch.setattr(bringing, "page_ids", interrupted)
    with pytest.raises(KeyboardInterrupt):
        add(bm, **many())
    assert seen[-1] > 0
    assert_nothing_is_stored(session, home)
    assert len(add(bm, **many()).scores()) == 200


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


@pytest.mark.parametrize(
    "tokens",
    [
        ["[CLS]", "not", "bad", "##ly", "[SEP]"],
        ["<s>", "not", "Ġbad", "ly", "</s>"],
        ["", "not ", "bad", "ly", ""],
    ],
)
def test_tokens_read_as_their_text_without_the_tokenisers_marks(bm, session, tokens):
    scores = {"ig": torch.tensor([[9, 1, -2, 0, 9.0]])}
    bm.add_explanations("reviews", tokens=[tokens], scores=scores, predictions=["good"])
    [row] = rows(session)
    assert "".join(row.run_page.summary.read(PageNotes).pieces) == "not badly"
    assert load_levels(session, row).tolist() == [64, -127, 0]


@pytest.mark.parametrize(
    "tokens",
    [["ĠcafÃ©", "âĢ", "Ļ", "s"], ["▁café", "<0xE2>", "<0x80>", "<0x99>", "s"]],
    ids=["GPT-2", "Llama"],
)
def test_tokens_that_share_a_character_are_shown_as_one(bm, session, tokens):
    shared = [4 / (len(tokens) - 2)] * (len(tokens) - 2)
    scores = {"ig": [[-4, *shared, 0]]}
    bm.add_explanations("reviews", tokens=[tokens], scores=scores, predictions=["good"])
    [row] = rows(session)
    assert row.run_page.summary.read(PageNotes).pieces == [" café", "’", "s"]
    assert load_levels(session, row).tolist() == [-127, 127, 0]


def test_shaps_scores_of_texts_of_different_lengths(bm, session):
    data = (np.array(["a ", "hit"], object), np.array(["no ", "fun ", "here"], object))
    values = np.array([np.array([[0, 0], [-1, 1]]), np.array([[2, -2], [0, 0], [1, -1]])], object)
    scores = {"shap": shap_explanation(values, data, ["bad", "good"])}
    given = {"tokens": data, "predictions": ["good", "bad"]}
    bm.add_explanations("reviews", scores=scores, **given)
    assert [load_levels(session, row).tolist() for row in rows(session)] == [[0, 127], [127, 0, 64]]
    with pytest.raises(UserError, match=r"scores\['ig'\]\[1\] has the shape \(2,\), and its text"):
        bm.add_explanations("other", scores={"ig": np.ones((2, 2))}, **given)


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


def test_a_negative_class_that_the_model_predicts_is_a_class(bm):
    run = add(bm, predictions=[-1, 1, 1, -1, 1], truths=[-1, -1, 1, 1, 1])
    assert run.scores()["correct"].tolist() == [True, False, True, False, True]


def test_a_report_names_the_path_that_it_cannot_write(bm, tmp_path):
    with pytest.raises(UserError, match=r"report\.csv cannot be written: No such file"):
        add(bm).report().save(tmp_path / "missing" / "report.csv")


def test_series_are_paired_by_position(bm):
    run = add(bm, predictions=pd.Series(PREDICTIONS), truths=SHUFFLED, names=SHUFFLED.index)
    assert run.scores().correct.all()


@pytest.mark.parametrize(
    ("predictions", "truths"),
    [
        ([0] * 5, [1] * 5),
        ([0, 1, 1, 2, 2], [1, 2, 1, 2, 2]),
        ([0, 1, 1, 0, 1], [1, 2, 2, 1, 0]),
        ([2, 3, 4, 2, 3], [3, 4, 2, 3, 4]),
    ],
)
def test_a_poor_model_is_not_taken_for_truths_that_count_from_one(bm, predictions, truths):
    run = add(bm, predictions=predictions, truths=truths)
    assert run.scores().correct.tolist() == np.equal(predictions, truths).tolist()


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


def refilled(batch, kind):
    """Each item in turn, in one and the same object."""
    buffer, figure = batch[0].copy(), Figure((1, 1))
    same = {"array": buffer, "tensor": torch.from_numpy(buffer), "list": [], "figure": figure}
    picture = Image.new("RGB", (WIDTH, HEIGHT))
    for item in batch:
        buffer[:], same["list"][:] = item, item.tolist()
        if kind in ("PIL", "figure"):
            picture.paste(Image.fromarray(item))
            figure.clear()
            figure.figimage(item)
        yield same.get(kind, picture)


class Refilling:
    """A data set with one buffer."""

    def __init__(self, batch):
        self.batch, self.buffer = batch, batch[0].copy()

    def __len__(self):
        return len(self.batch)

    def __getitem__(self, position):
        self.buffer[:] = self.batch[position]
        return self.buffer


@pytest.mark.parametrize("kind", ["array", "tensor", "list", "data set"])
def test_items_that_share_one_buffer_stay_apart(bm, session, home, kind):
    boxes = np.array([[left, 2, 30, 20] for left in range(N)])
    pixels, maps, shared_boxes = (
        Refilling(batch) if kind == "data set" else refilled(batch, kind)
        for batch in (IMAGES, PLANES, boxes)
    )
    add(bm, images=pixels, maps={"cam": maps}, boxes=shared_boxes)
    np.testing.assert_array_equal([load_levels(session, row) for row in rows(session)], LEVELS)
    pages = session.scalars(select(Page).order_by(Page.id))
    np.testing.assert_array_equal([read_image(home.files.path(p.image)) for p in pages], IMAGES)
    kept = [each.summary.read(PageNotes).boxes for each in session.scalars(select(RunPage))]
    assert sorted(kept) == [[tuple(box)] for box in boxes.tolist()]


@pytest.mark.parametrize("kind", ["PIL", "figure"])
def test_pictures_drawn_on_one_canvas_stay_apart(bm, session, kind):
    add(bm, maps=None, pictures={"cam": refilled(IMAGES, kind)})
    corners = [np.array(load_picture(session, row))[-HEIGHT:, :WIDTH] for row in rows(session)]
    np.testing.assert_allclose(corners, IMAGES, atol=32)  # Pictures are stored with some loss.


def test_a_series_of_classes_is_refused_if_its_index_gives_another_order(bm):
    shuffled = pd.Series(CLASSES).iloc[[3, 0, 4, 1, 2]]
    for classes in (shuffled, shuffled.set_axis(shuffled.index + 1)):
        with pytest.raises(UserError, match=r"classes\.sort_index\(\).*classes\.tolist\(\)"):
            add(bm, predictions=NUMBERS, classes=classes)
    run = add(bm, predictions=PREDICTIONS, classes=CLASSES)
    # The second has the index that `drop_duplicates().sort_values()` leaves.
    for classes in (shuffled.sort_index(), pd.Series(CLASSES, index=[7, 0, 3, 12, 1])):
        assert add(bm, predictions=NUMBERS, classes=classes).id == run.id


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


def test_a_generator_that_may_overwrite_its_file_is_refused(bm, tmp_path):
    def written(name):
        for position, pixels in enumerate(IMAGES):
            Image.fromarray(pixels).save(path := tmp_path / name.format(position))
            yield path

    with pytest.raises(UserError, match=r"images yields the file .*plot.png more than once"):
        add(bm, images=written("plot.png"))
    with pytest.raises(UserError, match=r"cam.* more than once"):
        add(bm, maps=None, pictures={"cam": written("plot.png")})
    assert len(add(bm, images=written("{}.png")).scores()) == N


def test_a_page_that_is_a_thin_strip_is_drawn(bm, client):
    add(bm, images=np.zeros((N, 8, 9000, 3), np.uint8), stretch=True)
    drawn = client.get("/classification/explanations/1/0")
    assert Image.open(io.BytesIO(drawn.data)).height == 1


@pytest.mark.parametrize("is_opened", [False, True])
@pytest.mark.parametrize(
    ("tag", "shape", "stretch", "is_clear"),
    [
        (1, (7, 7), True, True),
        (3, (HEIGHT, WIDTH), False, False),
        (6, (HEIGHT, WIDTH), False, False),
        (6, (7, 7), True, False),
        (6, (WIDTH, HEIGHT), False, True),
        (8, (WIDTH, HEIGHT), True, True),
    ],
)
def test_a_map_that_may_be_of_the_unturned_photo_is_refused(
    bm, blindmark, tmp_path, is_opened, tag, shape, stretch, is_clear
):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = tag
    Image.fromarray(IMAGES[0]).save(path := tmp_path / "photo.jpg", exif=exif)
    given = {"maps": {"cam": [np.ones(shape)]}, "predictions": ["memo"], "stretch": stretch}
    outcome = nullcontext() if is_clear else pytest.raises(UserError, match="its EXIF tag")
    with Image.open(path) as opened, outcome:
        add(bm, images=[opened if is_opened else path], **given)
    assert len(bm.runs()) == is_clear
    np.save(tmp_path / "cam.npy", np.ones(shape))
    (table := tmp_path / "t.csv").write_text("image,prediction,method,map\nphoto.jpg,a,b,cam.npy")
    done = blindmark("run", "bring", table, *["--stretch"] * stretch, fails=not is_clear)
    assert is_clear or "its EXIF tag" in done.output
