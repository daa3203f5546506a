"""Where there is no torch: a classifier that counts colours, and so leans on the seal too."""

from random import Random

import numpy as np
from PIL import Image
from scipy.ndimage import uniform_filter
from sklearn.linear_model import LogisticRegression

from annotator.classification.bringing import bring_run
from annotator.classification.from_memory import Arguments, cases_from, stored_inputs
from annotator.core.home import Home
from annotator.demo.sealed_collection import store_documents
from annotator.demo.sealed_pages import CLASSES, draw_document
from annotator.pages.operations import pages_of

_SHRINKING, _SHADES, _TRAINING_PAGES, _WINDOW = 4, 4, 48, 12
_COLOURS = _SHADES**3
_PAPER = _COLOURS - 1


def build_counter_run(home: Home, *, pages: int = 64) -> int:
    """Explain the same documents as `build_shortcut_run`; return the run's id."""
    model = _trained()
    with home.session("demo") as session:
        collection = store_documents(session, pages)
        stored = pages_of(session, collection)
        colours = np.stack([_colours(Image.open(home.files.path(page.image))) for page in stored])
        chances = model.predict_proba([_counts(page) for page in colours])
        ranks = np.argsort(-chances).T
        given = Arguments(
            "maps",
            _maps(model, colours, ranks[0]),
            predictions=ranks[0],
            truths=[page.meta["folder"] for page in stored],
            confidences=chances,
            classes=CLASSES,
            rivals=[{"labels": rank, "maps": _maps(model, colours, rank)} for rank in ranks[1:]],
            boxes=[_seal_box(page) for page in colours],
        )
        cases = cases_from(stored_inputs(stored, [page.name for page in stored]), given)
        return bring_run(session, cases, name="Sorted documents", collection=collection.name).id


def _colours(image: Image.Image) -> np.ndarray:
    """Each pixel as the number of one of a few colours. Any grey is taken for paper."""
    pixels = np.asarray(image.reduce(_SHRINKING))
    red, green, blue = np.moveaxis(pixels // (256 // _SHADES), -1, 0)
    return np.where(np.ptp(pixels, axis=-1) > 60, (red * _SHADES + green) * _SHADES + blue, _PAPER)


def _counts(colours: np.ndarray) -> np.ndarray:
    return np.bincount(colours.ravel(), minlength=_COLOURS)[:_PAPER]


def _trained() -> LogisticRegression:
    random, labels = Random(0), np.arange(_TRAINING_PAGES) % len(CLASSES)
    drawn = (draw_document(CLASSES[label], CLASSES[label], random) for label in labels)
    return LogisticRegression(C=0.001).fit([_counts(_colours(page)) for page in drawn], labels)


def _maps(
    model: LogisticRegression, colours: np.ndarray, classes: np.ndarray
) -> dict[str, np.ndarray]:
    """The model is linear, so a pixel adds its colour's weight, and covering it takes that away."""
    weights = np.pad(model.coef_, ((0, 0), (0, 1)))
    shares = weights[classes[:, None, None], colours]
    noise = np.random.default_rng(classes).random(shares.shape)
    window = (1, _WINDOW, _WINDOW)
    return {
        "gradient_x_input": shares,
        "occlusion": uniform_filter(shares, window) * _WINDOW**2,
        "random": uniform_filter(noise - 0.5, window),
    }


def _seal_box(colours: np.ndarray) -> list[int]:
    rows, columns = np.nonzero(colours != _PAPER)
    edges = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    return [int(edge) * _SHRINKING for edge in edges]
