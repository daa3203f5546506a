"""The files that a researcher brings, generated at any size."""

import json
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from PIL import Image

from annotator.demo.forms import Form, draw_form
from annotator.demo.layout_model import training_examples, untrained_tagger
from assessment.files.csv_export import write_csv
from assessment.files.rating_export import raw_csv
from benchmarks.rating_data import CLASSES
from benchmarks.simulated_ratings import simulated_study
from benchmarks.simulated_tasks import Pairs
from xai_core.maps.control import smooth_noise


class Size(NamedTuple):
    """`side` is the height of the one image that a library function is given."""

    forms: int
    images: int
    items: int
    side: int


SMALL = Size(forms=20, images=4, items=20, side=96)
# A usual study has 200 pages, 40 images with masks or 200 items; a usual image is 360 × 480.
LARGE = Size(forms=2000, images=400, items=2000, side=1140)
RATERS = 5
_SLIPS = 0.05
_NET = """from xai_core.segmentation import build_unet

def build():
    return build_unet("l-unet", 4)
"""


def write_inputs(folder: Path, size: Size) -> None:
    forms = [draw_form(seed, image=False) for seed in range(size.forms)]
    _write_scans(folder / "scans", forms)
    _write_unread(folder, size.forms // 20)
    for seed, name in enumerate(("first", "second")):
        _write_answers(folder / f"{name}.jsonl", forms, Random(seed))
    _write_word_scores(folder / "words.csv", forms[: size.forms // 5])
    _write_masks(folder / "blobs", size.images)
    _write_class_folders(folder / "shades", size.images)
    _write_maps(folder / "maps", size.images)
    untrained_tagger(training_examples()).save(folder / "base")
    ratings = simulated_study(size.items // 10, 10, RATERS)
    (folder / "ratings.csv").write_bytes(raw_csv(ratings))
    pairs = Pairs(dict.fromkeys("abcd", 0), RATERS, pages=size.items).study(0)
    (folder / "pairs.csv").write_bytes(raw_csv(pairs))
    (folder / "net.py").write_text(_NET)
    (folder / "guideline.txt").write_text("Leave out the retention period.")
    annotation = {"kind": "annotation", "collection": "scans", "preset": "dispatch"}
    rating = {"kind": "rating", "participants": RATERS, "items": size.items}
    studies: dict[str, dict[str, Any]] = {
        "Forms": annotation | {"double_share": 1},
        "Review": annotation,
        "Gold": annotation,
        "Learned": annotation | {"drafts": "learned", "sample": 5},
        "Heatmaps": rating | {"runs": ["maps"], "protocol": "heatmap"},
        "Rubric": rating | {"runs": ["fields"], "protocol": "rubric"},
    }
    studies["Heatmaps"] |= {"once_per_prediction": False}
    studies["Draft"] = studies["Heatmaps"]
    for title, settings in studies.items():
        keys = settings | {"title": title, "seed": 1}
        lines = (f"{key} = {json.dumps(value)}" for key, value in keys.items())
        (folder / f"{title}.toml").write_text("\n".join(lines))


def _write_scans(folder: Path, forms: list[Form]) -> None:
    drawn = draw_form(0).image
    assert drawn is not None
    pixels = np.array(drawn.convert("L").point(lambda grey: 255 * (grey > 160)))
    folder.mkdir()
    for number, form in enumerate(forms):
        # No two scans are the same, or the second would not be stored.
        pixels[0, :8] = list(number.to_bytes(8))
        Image.fromarray(pixels).save(folder / f"{number}.png", compress_level=1)
        words = [{"text": word.text, "box": word.box} for word in form.words]
        entities = [{"label": "other", "words": words}]
        (folder / f"{number}.json").write_text(json.dumps({"form": entities}))


def _write_unread(folder: Path, count: int) -> None:
    """A PDF with a text layer, and a fifth as many scans that need OCR."""
    with PdfPages(folder / "letters.pdf") as pages:
        for number in range(count):
            page = Figure((8.3, 11.7))
            page.text(0.1, 0.1, f"Letter {number} says this, and says it again.\n" * 40)
            pages.savefig(page)
    (folder / "photos").mkdir()
    for seed in range(max(count // 5, 1)):
        if image := draw_form(seed).image:
            image.save(folder / "photos" / f"{seed}.jpg")


def _write_answers(path: Path, forms: list[Form], random: Random) -> None:
    with path.open("w") as file:
        for number, form in enumerate(forms):
            fields = {
                name: {"words": label.spans[0]}
                if label.spans and random.random() > _SLIPS
                else {"status": "absent"}
                for name, label in form.answers.items()
            }
            print(json.dumps({"doc_id": str(number), "fields": fields}), file=file)


def _write_word_scores(path: Path, forms: list[Form]) -> None:
    random = Random(0)
    rows = (
        (number, name, place, word.text, random.random(), int(place in label.spans[0]))
        for number, form in enumerate(forms)
        for name, label in form.answers.items()
        if label.spans
        for place, word in enumerate(form.words)
    )
    path.write_bytes(write_csv(["page", "field", "word", "text", "score", "predicted"], rows))


def blobs(shape: tuple[int, int], seed: int) -> tuple[Image.Image, Image.Image]:
    """An image whose shades are its classes, and its mask."""
    labels = np.digitize(smooth_noise(shape, seed), [0, 0.6, 1.1]).astype(np.uint8)
    return Image.fromarray(230 - 55 * labels).convert("RGB"), Image.fromarray(labels)


def _write_masks(folder: Path, count: int) -> None:
    for part in ("images", "masks"):
        (folder / part).mkdir(parents=True)
    for number in range(count):
        for part, image in zip(("images", "masks"), blobs((96, 128), number), strict=True):
            image.save(folder / part / f"{number}.png")
    (folder / "classes.txt").write_text("\n".join(CLASSES))


def _write_class_folders(folder: Path, count: int) -> None:
    for number in range(count):
        (place := folder / "abcd"[number % 4]).mkdir(parents=True, exist_ok=True)
        blobs((96, 128), number)[0].save(place / f"{number}.png")


def _write_maps(folder: Path, count: int) -> None:
    folder.mkdir()
    rows = [(f"{n}-{name}.npy", n, name, "noise") for n in range(count) for name in CLASSES]
    for seed, (file, *_about) in enumerate(rows):
        np.save(folder / file, smooth_noise((96, 128), seed))
    (folder / "maps.csv").write_bytes(write_csv(["file", "page", "class", "method"], rows))
    answers = ((*row, CLASSES[0]) for row in rows)
    header = ["map", "page", "class", "method", "prediction"]
    (folder / "answers.csv").write_bytes(write_csv(header, answers))
