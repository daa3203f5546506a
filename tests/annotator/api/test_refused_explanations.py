"""Which arguments `add_explanations` refuses, and that a refusal stores nothing."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from PIL import ExifTags, Image
from sqlalchemy import func, select

from annotator.api import UserError
from annotator.classification import bringing
from annotator.jobs import turns
from annotator.pages.tables import Collection, Page
from annotator.runs.tables import Run
from tests.factories.arrays import (
    CHANNELS,
    IMAGES,
    LAST,
    NUMBERS,
    PLANES,
    PREDICTIONS,
    N,
    add,
    by_class,
    rows,
    shap_explanation,
)
from tests.factories.classification import CLASSES, HEIGHT, WIDTH, images, ranked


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


def test_a_negative_class_that_the_model_predicts_is_a_class(bm):
    run = add(bm, predictions=[-1, 1, 1, -1, 1], truths=[-1, -1, 1, 1, 1])
    assert run.scores()["correct"].tolist() == [True, False, True, False, True]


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


def test_a_series_of_classes_is_refused_if_its_index_gives_another_order(bm):
    shuffled = pd.Series(CLASSES).iloc[[3, 0, 4, 1, 2]]
    for classes in (shuffled, shuffled.set_axis(shuffled.index + 1)):
        with pytest.raises(UserError, match=r"classes\.sort_index\(\).*classes\.tolist\(\)"):
            add(bm, predictions=NUMBERS, classes=classes)
    run = add(bm, predictions=PREDICTIONS, classes=CLASSES)
    # The second has the index that `drop_duplicates().sort_values()` leaves.
    for classes in (shuffled.sort_index(), pd.Series(CLASSES, index=[7, 0, 3, 12, 1])):
        assert add(bm, predictions=NUMBERS, classes=classes).id == run.id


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
