"""Classes, confidences and boxes as people give them."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from annotator.classification.batches import as_array, items_of, naming
from annotator.core.errors import UserError
from annotator.core.names import clean_name
from annotator.formats.words import Box
from annotator.runs.operations import choose
from assessment.files.tables import fold
from assessment.language import gettext as _


def read_classes(given: Any, name: str) -> list[str]:
    """The model's classes in its order. Namesakes, such as ImageNet's two cranes, get numbers."""
    if isinstance(given, dict):
        if set(given) != set(range(len(given))):
            raise UserError(_("%(name)s should be a list of the classes' names.", name=name))
        given = [given[number] for number in range(len(given))]
    if hasattr(given, "iloc") and _is_shuffled(given.index.tolist()):
        raise UserError(
            _(
                "%(name)s has its index in another order than its rows. Give "
                "%(name)s.sort_index() if the index numbers the classes, or %(name)s.tolist() if "
                "the rows are in the model's order.",
                name=name,
            )
        )
    items = items_of(given, name)
    with naming(name):
        names = [clean_name(str(_plain(each))) for each in items]
    if any(isinstance(each, Real) and each != i for i, each in enumerate(map(_plain, items))):
        raise UserError(
            _(
                "%(name)s holds numbers, so a label could be a class or its position. Give the "
                "classes as text, and each label as that text or as a position.",
                name=name,
            )
        )
    uses = Counter(names)
    return [each if uses[each] == 1 else f"{each} ({i})" for i, each in enumerate(names)]


def _is_shuffled(index: list[Any]) -> bool:
    """Whether it could number the classes, from 0 or 1, otherwise than their positions do."""
    countings = (list(range(first, first + len(index))) for first in (0, 1))
    return any(set(index) == set(counting) and index != counting for counting in countings)


def _plain(value: Any) -> Any:
    """An element of an array or a tensor as Python has it."""
    return value.tolist() if hasattr(value, "tolist") else value


def is_unknown(value: Any) -> bool:
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or str(value).strip() in ("", "<NA>")


def read_label(given: Any, name: str, classes: Sequence[str]) -> str | None:
    """A name, or a number: with `classes`, a position among them."""
    # A loop over the inputs gives a batch of one each time.
    value = given.item() if getattr(given, "shape", None) == (1,) else _plain(given)
    if is_unknown(value):
        return None
    with naming(name):
        if isinstance(value, str):
            label = clean_name(value)
            return choose(label, classes) if classes else label
        if not isinstance(value, Real) or not float(value).is_integer():
            message = _("a class is a name or a whole number. Of scores, give the argmax.")
            raise UserError(message)
        if not classes:
            return str(int(float(value)))
        if not 0 <= float(value) < len(classes):
            message = _(
                "there is no class %(number)d: they are numbered from 0 to %(last)d.",
                number=value,
                last=len(classes) - 1,
            )
            raise UserError(message)
        return classes[int(float(value))]


def require_comparable(predictions: Iterable[str], others: Iterable[str], name: str) -> None:
    """One class under two spellings would count as the model's mistakes."""
    predicted, other = set(predictions), set(others)
    spellings: dict[str, str] = {}
    for label in sorted(predicted | other):
        if (first := spellings.setdefault(_spelling(label), label)) != label:
            message = _(
                "%(name)s: “%(one)s” and “%(other)s” may be one class. Spell them alike, or "
                "list both among the classes.",
                name=name,
                one=first,
                other=label,
            )
            raise UserError(message)
    negative = sorted(label for label in other if _is_negative(label))
    if negative and not any(map(_is_negative, predicted)):
        message = _(
            "%(name)s: “%(label)s” is never predicted, and may stand for no label. Leave such a "
            "label empty, or list it among the classes.",
            name=name,
            label=negative[0],
        )
        raise UserError(message)
    are_numbers = [
        all(each.lstrip("-").isdecimal() for each in side) for side in (predicted, other)
    ]
    if other and not predicted & other and are_numbers[0] != are_numbers[1]:
        message = _(
            "%(name)s: “%(one)s” is compared with the prediction “%(other)s”. "
            "Give both as names, or both as numbers.",
            name=name,
            one=min(other),
            other=min(predicted),
        )
        raise UserError(message)


def _spelling(label: str) -> str:
    """Folders' numbers are often padded with zeros."""
    if label.isdecimal():
        return label.lstrip("0")
    return label if label[0] == "-" else fold(label)


def require_one_base(
    predictions: Sequence[str | None], truths: Sequence[str | None], name: str
) -> None:
    """Truths that count from 1 would turn the right answers of an argmax into mistakes."""
    pairs = [(said, true) for said, true in zip(predictions, truths, strict=True) if said and true]
    if not all(label.isdecimal() for pair in pairs for label in pair):
        return
    numbers = [(int(said), int(true)) for said, true in pairs]
    shifted = [said for said, true in numbers if true == said + 1]
    # A model that always says one class is merely bad.
    is_shifted = len(set(shifted)) > 1 and len(shifted) > len(numbers) / 2
    if is_shifted and min(said for said, _true in numbers) < min(true for _said, true in numbers):
        message = _(
            "%(name)s: the truths may count from 1 and the predictions from 0, as most truths are "
            "one above their prediction. Number them alike, or list the classes.",
            name=name,
        )
        raise UserError(message)


def _is_negative(label: str) -> bool:
    return label[0] == "-" and label[1:].isdecimal()


def read_confidence(given: Any, name: str) -> float | None:
    if (value := _plain(given)) is None:
        return None
    # A softmax in half precision can pass 1.
    if not isinstance(value, Real) or not 0 <= float(value) <= 1.001:
        message = _(
            "%(name)s is %(value).40s. A confidence is a probability, from 0 to 1.",
            name=name,
            value=value,
        )
        raise UserError(message)
    return min(float(value), 1)


def read_boxes(given: Any, name: str, size: tuple[int, int]) -> list[Box]:
    """None, one box or several, in pixels of an image of this width and height."""
    if given is None or not (values := as_array(given, name)).size:
        return []
    width, height = size
    boxes = np.atleast_2d(values).astype(float)
    if boxes.ndim == 2 and boxes.shape[1] == 4:
        left, top, right, bottom = boxes.T
        # Coordinates that start at 1, as PASCAL VOC's do, end a pixel beyond the edge.
        is_inside = (left >= -1) & (top >= -1) & (right <= width + 1) & (bottom <= height + 1)
        is_upright = (left < right) & (top < bottom)
        if (is_inside & is_upright).all() and boxes.max() > 1:
            return [tuple(box) for box in boxes.clip(0, [*size, *size]).tolist()]
    message = _(
        "%(name)s is %(box).80s. A box is [left, top, right, bottom], in pixels within its image, "
        "which is %(width)d wide and %(height)d high.",
        name=name,
        box=values.tolist(),
        width=width,
        height=height,
    )
    raise UserError(message)
