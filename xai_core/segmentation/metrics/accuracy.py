"""How well a model segments: accuracy, precision, recall, F1 and IoU (SegClarity Table 5)."""

from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xai_core.segmentation.classes import IGNORE
from xai_core.segmentation.masks import Labels

CLASS_METRICS = ("precision", "recall", "f1", "iou")


@dataclass(frozen=True)
class Accuracy:
    """Pixel accuracy, each class's figures, and their means over the classes that have them."""

    accuracy: float | None
    classes: list[dict[str, float | None]]
    means: dict[str, float | None]


def confusion(predicted: NDArray[np.integer], labels: Labels, classes: int) -> NDArray[np.intp]:
    """Count pixels by true class (rows) and predicted class (columns). Matrices of pages add up."""
    pairs = (labels.astype(np.intp) * classes + predicted)[labels != IGNORE]
    return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)


def segmentation_scores(matrix: ArrayLike) -> Accuracy:
    """A figure whose denominator is zero is `None`."""
    counts = np.asarray(matrix)
    classes = [
        {
            "precision": _ratio(hits, predicted),
            "recall": _ratio(hits, true),
            "f1": _ratio(2 * hits, predicted + true),
            "iou": _ratio(hits, predicted + true - hits),
        }
        for hits, predicted, true in zip(
            counts.diagonal(), counts.sum(axis=0), counts.sum(axis=1), strict=True
        )
    ]
    means: dict[str, float | None] = {}
    for metric in CLASS_METRICS:
        defined = [value for row in classes if (value := row[metric]) is not None]
        means[metric] = fmean(defined) if defined else None
    return Accuracy(_ratio(counts.trace(), counts.sum()), classes, means)


def _ratio(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None
