"""Cases from a classifier in memory, which is explained an input at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import torch

from annotator.classification.batches import items_of, naming
from annotator.classification.cases import Case, Cases, Given
from annotator.classification.explaining import Classifier
from annotator.classification.from_memory import Inputs, Known
from annotator.classification.settings import Explaining
from annotator.core.errors import UserError
from annotator.core.validation import validate
from annotator.runs.operations import choose
from annotator.segmentation.array_files import Shape, as_map, require_proportions
from assessment.language import gettext as _
from xai_core.classification.catalogue import METHODS
from xai_core.classification.network import predict
from xai_core.maps.postprocess import Map

# The command's `truth` is about folders, which a run from memory lacks.
_SETTINGS = [key for key in Explaining.model_fields if key not in ("methods", "truth")]


def require_module(model: Any) -> None:
    if not isinstance(model, torch.nn.Module):
        raise UserError(
            _("model should be a torch.nn.Module, and is a %(kind)s.", kind=type(model).__name__)
        )


def read_inputs(inputs: Any) -> Sequence[Any]:
    if getattr(inputs, "ndim", 4) != 4:
        raise UserError(
            _(
                "inputs should have the shape (N, C, H, W), and has %(shape)s. Give one image as "
                "inputs[None], and grey images as inputs[:, None].",
                shape=tuple(inputs.shape),
            )
        )
    return items_of(inputs, "inputs")


def read_settings(methods: Iterable[str], settings: Mapping[str, Any]) -> Explaining:
    if unknown := [key for key in settings if key not in _SETTINGS]:
        raise UserError(
            _(
                "There is no setting “%(name)s”. There are: %(settings)s. The true classes are "
                "`truths`, and the names of all classes `classes`.",
                name=unknown[0],
                settings=", ".join(_SETTINGS),
            )
        )
    if isinstance(settings.get("layer"), torch.nn.Module):
        raise UserError(_("layer should be the module's name, as in model.named_modules()."))
    with naming("methods"):
        named = [methods] if isinstance(methods, str) else methods
        chosen = [choose(str(method), METHODS) for method in named]
    return validate(Explaining, {**settings, "methods": list(dict.fromkeys(chosen))})


def explained_cases(
    model: torch.nn.Module,
    inputs: Sequence[Any],
    pages: Inputs,
    asked: Explaining,
    *,
    classes: Any,
    truths: Any,
    boxes: Any,
    stretch: bool,
    multi_label: bool | None,
) -> Cases:
    count = len(pages.names)
    if len(inputs) != count:
        raise UserError(
            _(
                "There are %(inputs)s inputs and %(count)s images. Give one for each.",
                inputs=len(inputs),
                count=count,
            )
        )
    with naming("inputs[0]"):
        class_count = len(predict(model, inputs[0], multi_label=multi_label))
    classes = range(class_count) if classes is None else classes
    known = Known(pages, classes=classes, truths=truths, boxes=boxes)
    if len(names := known.classes) != class_count:
        raise UserError(
            _(
                "The model gives %(count)s classes, and `classes` names %(named)s.",
                count=class_count,
                named=len(names),
            )
        )
    classifier = Classifier(model, names, asked, multi_label)

    def each() -> Iterator[Case]:
        for position, truth in enumerate(known.truths):
            with naming(name := f"inputs[{position}]"):
                index = None if truth is None else names.index(truth)
                explained = classifier.explain(image := inputs[position], index)
            read = partial(_map, seen=tuple(image.shape[1:]), name=name, stretch=stretch)
            given = [
                Given(method, "", candidate, partial(read, values.float().numpy()), measured)
                for method, candidate, values, measured in explained.maps
            ]
            yield known.case(position, explained.candidates, given, None)

    return Cases("classification", count, each())


def _map(values: Map, page: Shape, *, seen: Shape, name: str, stretch: bool) -> Map:
    """The input's shape says whether the model saw the whole page. A layer's grid is too coarse."""
    require_proportions(seen, page, name=name, stretch=stretch)
    return as_map(values, values.shape, name=name)
