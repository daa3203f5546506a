"""Cases from lists, arrays and tensors. Each refusal names the argument and the position."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from annotator.classification.batches import (
    MethodBatch,
    images_of,
    items_of,
    naming,
    read_batch,
    snapshot,
)
from annotator.classification.candidates import best_first, candidates_of
from annotator.classification.cases import Case, Cases, Given, map_of
from annotator.classification.inputs import (
    PageImage,
    is_array,
    page_image,
    read_picture,
    text_card,
    white_of,
)
from annotator.classification.labels import (
    read_boxes,
    read_classes,
    read_confidence,
    read_label,
    require_comparable,
    require_one_base,
)
from annotator.classification.new_pages import PageRow, names_of_files, numbers_as_names
from annotator.classification.records import Kind
from annotator.classification.texts import Text, read_text, token_scores
from annotator.core.errors import UserError
from annotator.core.names import clean_name
from annotator.pages.names import PageNames
from annotator.pages.tables import Page
from annotator.runs.stored import Candidate
from annotator.segmentation.array_files import Shape
from assessment.language import gettext as _

#: The argument that holds the explanations of each kind.
ARGUMENTS: dict[str, Kind] = {"maps": "classification", "scores": "text", "pictures": "picture"}

Method = tuple[str, str]


class Inputs(NamedTuple):
    names: list[str]
    #: For a position, the stored page or what makes its image.
    page: Callable[[int], PageRow | Callable[[], PageImage]]
    texts: Callable[[int], Text] | None = None
    are_real: bool = True


def image_inputs(images: Any, names: Any) -> Inputs:
    items = images_of(images, "images")
    white = white_of(items, "images")
    if names is None and isinstance(items[0], str | os.PathLike):
        with naming("images"):
            names = names_of_files([PurePath(str(item)) for item in items])

    def page(position: int) -> Callable[[], PageImage]:
        return partial(page_image, _loaded(items[position]), f"images[{position}]", white)

    return Inputs(_names(names, len(items)), page)


def text_inputs(tokens: Any, names: Any) -> Inputs:
    items = items_of(tokens, "tokens")

    def text(position: int) -> Text:
        return read_text(items[position], f"tokens[{position}]")

    def page(position: int) -> Callable[[], PageImage]:
        return partial(text_card, text(position).joined)

    return Inputs(_names(names, len(items)), page, text)


def stored_inputs(pages: Sequence[Page], names: Any) -> Inputs:
    known = PageNames(pages)
    wanted = _names(names, len(items_of(names, "names")))
    with naming("names"):
        known.refuse_bare_namesakes(wanted)
        rows = [PageRow.of(known.require(name)) for name in wanted]
    return Inputs(_names([row.name for row in rows], len(rows)), rows.__getitem__)


def no_inputs(predictions: Any, names: Any) -> Inputs:
    names = _names(names, len(items_of(predictions, "predictions")))
    return Inputs(names, lambda position: partial(text_card, names[position]), are_real=False)


def _loaded(source: Any) -> Any:
    """Pillow decodes a file on first use, and matplotlib draws, in only one thread at a time."""
    return source if is_array(source) else snapshot(source)


def _names(given: Any, count: int) -> list[str]:
    if given is None:
        return numbers_as_names(count)
    items = items_of(given, "names", count)
    with naming("names"):
        names = [clean_name(str(name.item() if hasattr(name, "item") else name)) for name in items]
    [(name, uses)] = Counter(names).most_common(1)
    if uses > 1:
        raise UserError(
            _(
                "names: “%(name)s” is there %(uses)s times. Each page needs its own name.",
                name=name,
                uses=uses,
            )
        )
    return names


class Known:
    """What is known of the inputs besides a model's answers: the classes, truths and boxes."""

    def __init__(self, inputs: Inputs, *, classes: Any, truths: Any, boxes: Any) -> None:
        self._inputs, self.count = inputs, len(inputs.names)
        self.classes = [] if classes is None else read_classes(classes, "classes")
        self.truths, self._boxes = self.labels(truths, "truths"), self.each(boxes, "boxes")

    def each(self, given: Any, name: str) -> Sequence[Any]:
        return [None] * self.count if given is None else items_of(given, name, self.count)

    def labels(self, given: Any, name: str) -> list[str | None]:
        items = self.each(given, name)
        return [read_label(items[i], f"{name}[{i}]", self.classes) for i in range(self.count)]

    def case(
        self, position: int, candidates: list[Candidate], given: list[Given], text: Text | None
    ) -> Case:
        name, page = self._inputs.names[position], self._inputs.page(position)
        boxes = partial(read_boxes, self._boxes[position], f"boxes[{position}]")
        return Case(name, page, candidates, given, boxes, pieces=text.pieces if text else [])


class _Answers(NamedTuple):
    """One class for each input, with the model's confidence in it and its explanations."""

    labels: list[str | None]
    confidences: Sequence[Any]
    confidences_name: str
    batches: dict[Method, MethodBatch]


@dataclass
class Arguments:
    """What `Blindmark.add_explanations` is given, besides the inputs."""

    argument: str
    explanations: Any
    predictions: Any
    truths: Any = None
    confidences: Any = None
    classes: Any = None
    rivals: Any = ()
    boxes: Any = None
    stretch: bool = False


class _Reader:
    def __init__(self, inputs: Inputs, given: Arguments) -> None:
        self._inputs, self._given, self._count = inputs, given, len(inputs.names)
        self._known = Known(inputs, classes=given.classes, truths=given.truths, boxes=given.boxes)
        self._classes = self._known.classes
        self._whites: dict[str, int] = {}
        self._answer = _Answers(
            self._known.labels(given.predictions, "predictions"),
            self._known.each(given.confidences, "confidences"),
            "confidences",
            self._batches(given.explanations, given.argument),
        )
        if None in self._answer.labels:
            raise UserError(
                _("predictions[%(position)s] is missing.", position=self._answer.labels.index(None))
            )
        self._compare([], "predictions")
        self._compare(self._known.truths, "truths")
        if not self._classes:
            require_one_base(self._answer.labels, self._known.truths, "truths")
        if not isinstance(given.rivals, list | tuple):
            raise UserError(
                _("rivals should be a list, such as [%(example)s].", example=self._example)
            )
        self._rivals = [self._rival(rival, f"rivals[{i}]") for i, rival in enumerate(given.rivals)]

    @property
    def _example(self) -> str:
        return f'{{"labels": …, "{self._given.argument}": …, "confidences": …}}'

    def _compare(self, labels: list[str | None], name: str) -> list[str | None]:
        if not self._classes:
            require_comparable(filter(None, self._answer.labels), filter(None, labels), name)
        return labels

    def _batches(self, given: Any, name: str) -> dict[Method, MethodBatch]:
        if not isinstance(given, Mapping) or not given:
            raise UserError(
                _('%(name)s should hold a batch for each method, as {"gradcam": batch}.', name=name)
            )
        batches: dict[Method, MethodBatch] = {}
        for key, batch in given.items():
            method, layer = key if isinstance(key, tuple) and len(key) == 2 else (key, "")
            with naming(place := f"{name}[{key!r}]"):
                row = clean_name(str(method)), clean_name(str(layer)) if layer != "" else ""
            if row in batches:
                raise UserError(_("%(place)s has the name of another method.", place=place))
            if self._given.argument == "pictures":
                batches[row] = MethodBatch(place, images_of(batch, place, self._count))
                self._whites[place] = white_of(batches[row].items, place)
            else:
                batches[row] = read_batch(batch, place, self._count, self._classes)
        return batches

    def _rival(self, given: Any, name: str) -> _Answers:
        argument = self._given.argument
        keys = set(given) if isinstance(given, Mapping) else set()
        if "labels" not in keys or keys - {"labels", "confidences", argument}:
            raise UserError(
                _(
                    "%(name)s should be %(example)s, of which the labels are needed.",
                    name=name,
                    example=self._example,
                )
            )
        batches = (
            self._batches(given[argument], f"{name}[{argument!r}]") if argument in keys else {}
        )
        for method, batch in batches.items():
            if method not in self._answer.batches:
                raise UserError(
                    _(
                        "%(name)s is not one of the methods in %(argument)s.",
                        name=batch.name,
                        argument=argument,
                    )
                )
        labels, confidences = f"{name}['labels']", f"{name}['confidences']"
        return _Answers(
            self._compare(self._known.labels(given["labels"], labels), labels),
            self._known.each(given.get("confidences"), confidences),
            confidences,
            batches,
        )

    def __iter__(self) -> Iterator[Case]:
        for position in range(self._count):
            text = self._inputs.texts(position) if self._inputs.texts else None
            candidates = self._candidates(position)
            given = list(self._explanations(position, candidates, text))
            yield self._known.case(position, candidates, given, text)

    def _candidates(self, position: int) -> list[Candidate]:
        truth = self._known.truths[position]
        answer, *rivals = (
            (label, self._confidence(answers, position, label))
            for answers in (self._answer, *self._rivals)
            if (label := answers.labels[position]) is not None
        )
        if truth is not None and np.ndim(self._answer.confidences[position]):
            rivals.append((truth, self._confidence(self._answer, position, truth)))
        return candidates_of(best_first(answer, rivals), truth)

    def _confidence(self, answers: _Answers, position: int, label: str) -> float | None:
        """From the class's own, or else from the probabilities of all classes."""
        if np.ndim(row := self._answer.confidences[position]) == 0:
            name = f"{answers.confidences_name}[{position}]"
            return read_confidence(answers.confidences[position], name)
        if len(row) != len(self._classes):
            raise UserError(
                _(
                    "confidences[%(position)s] has %(count)s values. Give one for each input, or "
                    "one for each of the classes, of which `classes` names %(named)s. If the "
                    "labels count from 0, classes=range(%(count)s) names them.",
                    position=position,
                    count=len(row),
                    named=len(self._classes),
                )
            )
        column = self._classes.index(label)
        return read_confidence(row[column], f"confidences[{position}][{column}]")

    def _explanations(
        self, position: int, candidates: Sequence[Candidate], text: Text | None
    ) -> Iterator[Given]:
        for method, own in self._answer.batches.items():
            for index, candidate in enumerate(candidates):
                batches = [own] if index == 0 or own.explains(position, candidate.label) else []
                batches += [
                    rival.batches[method]
                    for rival in self._rivals
                    if rival.labels[position] == candidate.label and method in rival.batches
                ]
                if batches:
                    yield Given(*method, index, self._read(batches[0], position, candidate, text))

    def _read(
        self, batch: MethodBatch, position: int, candidate: Candidate, text: Text | None
    ) -> Callable[[Shape], Any]:
        name = f"{batch.name}[{position}]"
        if self._given.argument == "pictures":
            source = _loaded(batch.items[position])
            return lambda _shape: read_picture(source, name, self._whites[batch.name])
        values = batch.item(position, candidate.label)
        if text:
            return lambda _shape: token_scores(values, text, name)
        return partial(map_of, values, name=name, stretch=self._given.stretch)


def cases_from(inputs: Inputs, given: Arguments) -> Cases:
    reader = _Reader(inputs, given)
    return Cases(ARGUMENTS[given.argument], len(inputs.names), reader, has_inputs=inputs.are_real)
