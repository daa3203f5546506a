"""The libraries' public functions, called in a process that has already imported them."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import assessment
from annotator.demo.layout_model import training_examples
from benchmarks.interfaces.inputs import Size, blobs
from benchmarks.rating_data import CLASSES
from xai_core import kie, segmentation
from xai_core.segmentation.models.architectures import PAPER_LAYERS

Calls = dict[str, Callable[[], object]]


def time_functions(folder: Path, size: Size) -> dict[str, float]:
    seconds = {}
    for name, call in (_tables(folder) | _maps(folder, size) | _fields(folder, size)).items():
        started = time.perf_counter()
        call()
        seconds[name] = time.perf_counter() - started
    return seconds


def _tables(folder: Path) -> Calls:
    ratings, spans = folder / "ratings.csv", (folder / "first.jsonl", folder / "second.jsonl")
    metrics: dict[str, Any] = {"human": "value", "metrics": ["pg", "acs"], "by": ["method"]}
    return {
        "analyse_ratings": lambda: assessment.analyse_ratings(ratings).figures,
        "analyse_ratings.save": lambda: assessment.analyse_ratings(ratings).save(folder / "a.html"),
        "compare_pairs": lambda: assessment.compare_pairs(folder / "pairs.csv").figures,
        "analyse_metrics": lambda: assessment.analyse_metrics(ratings, **metrics).figures,
        "analyse_spans": lambda: assessment.analyse_spans(*spans).figures,
    }


def _maps(folder: Path, size: Size) -> Calls:
    picture, mask = blobs((size.side, size.side * 4 // 3), 0)
    model = segmentation.load_checkpoint(folder / "light.safetensors").model
    image, truth = segmentation.Preprocessing().apply(picture), np.array(mask)
    classes = segmentation.ClassList.build((name, [id_]) for id_, name in enumerate(CLASSES))
    maps = dict(segmentation.explain(model, image, layers=["dec.3.0"], classes=[0]))
    raw = next(iter(maps.values())).numpy()
    bipolar = {key: segmentation.normalise(values.numpy()) for key, values in maps.items()}
    example = [segmentation.Example(np.array(picture), truth)]
    few: dict[str, Any] = {
        "rise": segmentation.RiseSettings(masks=10),
        "misure": segmentation.MisureSettings(steps=2),
        "classes": [1],
    }
    return {
        "load_model": lambda: segmentation.load_model(f"{folder / 'net.py'}:build"),
        "model_hash": lambda: segmentation.model_hash(model),
        "Preprocessing.apply": lambda: segmentation.Preprocessing().apply(picture),
        "MaskDecoder.decode": lambda: segmentation.MaskDecoder(classes).decode(mask),
        "predict": lambda: segmentation.predict(model, image),
        "list_layers": lambda: segmentation.list_layers(model, image),
        "explain": lambda: dict(segmentation.explain(model, image, layers=list(PAPER_LAYERS))),
        "explain at the input": lambda: dict(segmentation.explain(model, image)),
        "RISE, 10 masks": lambda: dict(segmentation.explain(model, image, methods=["rise"], **few)),
        "MiSuRe, 2 steps": lambda: dict(
            segmentation.explain(model, image, methods=["misure"], **few)
        ),
        "clip, normalise, otsu": lambda: segmentation.otsu(
            segmentation.normalise(segmentation.clip(raw))
        ),
        "Scorer.score": lambda: segmentation.Scorer(truth).score(segmentation.ClippedMap(raw), 0),
        "confusion": lambda: segmentation.confusion(truth[::-1], truth, len(CLASSES)),
        "infidelity": lambda: segmentation.infidelity(model, image, bipolar, truth),
        "max_sensitivity": lambda: segmentation.max_sensitivity(model, image, maps),
        "patch_analysis, 1 draw": lambda: segmentation.patch_analysis(model, image, truth, draws=1),
        "train, 8 steps": lambda: segmentation.train(model, example, example, steps=8),
    }


def _fields(folder: Path, size: Size) -> Calls:
    """The large page holds the words of ten forms."""
    examples, tagger = training_examples(), kie.load_tagger(folder / "base")
    first, truth = examples[0]
    pages = [page for page, _truth in examples[: max(size.forms // 200, 1)]]
    words, boxes = [w for p in pages for w in p.words], [b for p in pages for b in p.boxes]
    page = kie.Page(words, boxes, first.size)
    scores = np.random.default_rng(0).random(len(words)).tolist()
    return {
        "load_tagger": lambda: kie.load_tagger(folder / "base"),
        "kie.predict": lambda: kie.predict(tagger, page),
        "evaluate": lambda: kie.evaluate(tagger, page, truth),
        "plausibility": lambda: kie.plausibility(page, scores, [1, 2], dilation=0.25),
        "count_units": lambda: kie.count_units(tagger, [page]),
        "mean_places": lambda: kie.mean_places([(page, truth)] * len(pages)),
        "fine_tune": lambda: kie.fine_tune(tagger, [(page, truth)]),
    }
