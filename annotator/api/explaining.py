"""Cases from a classifier in memory, which is explained an input at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import torch

from annotator.classification.batches import items_of, naming
from annotator.classification.candidates import candidates_of
from annotator.classification.cases import Case, Cases, Given, map_of
from annotator.classification.explaining import as_shown
from annotator.classification.from_memory import Inputs
from annotator.classification.labels import read_boxes, read_classes, read_label
from annotator.classification.settings import Explaining
from annotator.core.errors import UserError
from annotator.core.validation import validate
from annotator.runs.operations import choose
from xai_core.classification.catalogue import METHODS, MethodSettings
from xai_core.classification.network import predict
from xai_core.classification.sweep import explain

# The command's other settings are of folders and curves, which a run from memory lacks.
_SETTINGS = ("top", "layer", "seed", *MethodSettings.model_fields)


def read_inputs(inputs: Any) -> Sequence[Any]:
    if getattr(inputs, "ndim", 4) != 4:
        raise UserError(
            f"inputs should have the shape (N, C, H, W), and has {tuple(inputs.shape)}. "
            "Give one image as inputs[None], and grey images as inputs[:, None]."
        )
    return items_of(inputs, "inputs")


def read_settings(methods: Iterable[str], settings: Mapping[str, Any]) -> Explaining:
    if unknown := [key for key in settings if key not in _SETTINGS]:
        raise UserError(
            f"There is no setting “{unknown[0]}”. There are: {', '.join(_SETTINGS)}. "
            "The true classes are `truths`, and the names of all classes `classes`."
        )
    if isinstance(settings.get("layer"), torch.nn.Module):
        raise UserError("layer should be the module's name, as in model.named_modules().")
    with naming("methods"):
        named = [methods] if isinstance(methods, str) else methods
        chosen = [choose(str(method), METHODS) for method in named]
    return validate(Explaining, {**settings, "methods": list(dict.fromkeys(chosen))})


def explained_cases(
    model: Any,
    inputs: Sequence[Any],
    pages: Inputs,
    asked: Explaining,
    *,
    classes: Any,
    truths: Any,
    boxes: Any,
    stretch: bool,
) -> Cases:
    if not isinstance(model, torch.nn.Module):
        raise UserError(f"model should be a torch.nn.Module, and is a {type(model).__name__}.")
    count = len(pages.names)
    if len(inputs) != count:
        raise UserError(f"There are {len(inputs)} inputs and {count} images. Give one for each.")
    with naming("inputs[0]"):
        class_count = len(predict(model, inputs[0]))
    names = _class_names(classes, class_count)
    truths = [None] * count if truths is None else items_of(truths, "truths", count)
    truths = [read_label(truths[i], f"truths[{i}]", names) for i in range(count)]
    boxes = [None] * count if boxes is None else items_of(boxes, "boxes", count)

    def each() -> Iterator[Case]:
        for position, (name, truth) in enumerate(zip(pages.names, truths, strict=True)):
            with naming(f"inputs[{position}]"):
                sweep = explain(
                    model,
                    inputs[position],
                    methods=asked.methods,
                    top=asked.top,
                    truth=None if truth is None else names.index(truth),
                    layer=asked.layer,
                    seed=asked.seed,
                    settings=asked,
                )
                maps = {key: as_shown(key[0], values).float().numpy() for key, values in sweep}
            read = partial(map_of, name=f"inputs[{position}]", stretch=stretch)
            given = [
                Given(method, "", sweep.classes.index(index), partial(read, values))
                for (method, index), values in maps.items()
            ]
            ranked = [(names[index], float(sweep.probabilities[index])) for index in sweep.classes]
            region = partial(read_boxes, boxes[position], f"boxes[{position}]")
            yield Case(name, pages.page(position), candidates_of(ranked, truth), given, region)

    return Cases("classification", count, each())


def _class_names(classes: Any, count: int) -> Sequence[str]:
    names = read_classes(range(count) if classes is None else classes, "classes")
    if len(names) != count:
        raise UserError(f"The model gives {count} classes, and `classes` names {len(names)}.")
    return names
