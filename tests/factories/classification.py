"""A classifier's runs that need no model: half of the predictions are wrong."""

import numpy as np

from annotator.classification import from_memory
from annotator.classification.bringing import bring_run

CLASSES = ["invoice", "letter", "memo", "form", "receipt"]
METHODS = ("gradcam", "integrated_gradients", "occlusion")
HEIGHT, WIDTH = 32, 48
TOKENS = ["The", "sum", "is", "due", "by", "Friday"]


def images(pages):
    return np.random.default_rng(0).integers(0, 256, (pages, HEIGHT, WIDTH, 3), np.uint8)


def maps(pages, seed=0):
    return np.random.default_rng(seed).standard_normal((pages, HEIGHT // 4, WIDTH // 4), "f4")


def ranked(pages, rank=0):
    """The class that the model puts at this rank on each page."""
    return [CLASSES[(page + rank) % len(CLASSES)] for page in range(pages)]


def truths(pages):
    """The prediction on even pages. On odd ones, the second, third or fourth class in turn."""
    return [ranked(pages, 1 + page // 2 % 3 if page % 2 else 0)[page] for page in range(pages)]


def _batch(argument, pages, seed, peak):
    rng = np.random.default_rng(seed)
    if argument == "pictures":
        return rng.integers(0, 256, (pages, 40 + seed % 7, 60, 3), np.uint8)
    return peak * (maps(pages, seed) if argument == "maps" else rng.normal(size=(pages, 7)))


def classifier_run(
    session, name="classes", *, pages=24, methods=METHODS, rivals=3, truth=True, argument="maps"
):
    """Each rival is explained, half as strongly as the one before it. This commits.

    `argument` is "maps", "scores" (of text) or "pictures".
    """

    def batches(rank):
        numbered = enumerate(methods, 10 * rank)
        return {method: _batch(argument, pages, seed, 0.5**rank) for seed, method in numbered}

    given = from_memory.Arguments(
        argument,
        batches(0),
        predictions=ranked(pages),
        truths=truths(pages) if truth else None,
        confidences=[0.5] * pages,
        rivals=[
            {
                "labels": ranked(pages, r),
                "confidences": [0.5 ** (r + 1)] * pages,
                argument: batches(r),
            }
            for r in range(1, rivals + 1)
        ],
    )
    if argument == "scores":
        inputs = from_memory.text_inputs([[*TOKENS, f"({page})"] for page in range(pages)], None)
    else:
        inputs = from_memory.image_inputs(images(pages), None)
    return bring_run(session, from_memory.cases_from(inputs, given), name=name)
