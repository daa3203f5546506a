"""What the owner of a table of ratings can say about it."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from assessment.errors import AssessmentError
from assessment.language import gettext as _
from assessment.records import Level

Kind = Literal["long", "raters-in-columns", "raters-in-rows", "counts"]
#: The option that names the columns of answers in each layout.
ANSWERS: dict[Kind, str] = {
    "raters-in-columns": "raters",
    "raters-in-rows": "items",
    "counts": "categories",
    "long": "value",
}
_LISTS = "item raters items categories metrics by ignore skip keep missing"
_CHOICES = {"layout": get_args(Kind), "level": get_args(Level), "duplicates": ("first", "last")}


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """All of it is optional. A list may also be given as one string, with commas."""

    layout: Kind | None = None
    #: The columns that together name an item, and the one that names its rater.
    item: Sequence[str] = ()
    rater: str | None = None
    #: The columns of answers, by `ANSWERS`. In the lists, `*` stands for any text.
    value: str | None = None
    raters: Sequence[str] = ()
    items: Sequence[str] = ()
    categories: Sequence[str] = ()
    #: The columns that say which items share a page, and which question a row answers.
    page: str | None = None
    questions: str | None = None
    #: Columns of automatic metrics to hold against the raters, and those that group the items.
    metrics: Sequence[str] = ()
    by: Sequence[str] = ()
    #: Columns to leave out, rows to leave out, and rows that only look like totals.
    ignore: Sequence[str] = ()
    skip: Sequence[str] = ()
    keep: Sequence[str] = ()
    #: The one question to analyse.
    question: str | None = None
    scale: str | None = None
    level: Level | None = None
    #: Further cells that mean no answer.
    missing: Sequence[str] = ()
    #: Whether a cell is a set of labels.
    sets: bool = False
    #: Which of a rater's answers to one item counts.
    duplicates: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for name in _LISTS.split():
            object.__setattr__(self, name, listed(getattr(self, name)))
        object.__setattr__(self, "scale", _scale_text(self.scale))
        for name, known in _CHOICES.items():
            if (chosen := getattr(self, name)) is not None:
                check_choice(name, chosen, known)
        for kind, name in ANSWERS.items():
            if getattr(self, name) and self.layout not in (None, kind):
                cause = _("%(name)s belongs to the layout %(layout)s.", name=name, layout=kind)
                raise AssessmentError(cause, "layout")
            if getattr(self, name):
                object.__setattr__(self, "layout", kind)


def _scale_text(scale: object) -> str | None:
    """Python's callers may give the answers as a list, or their scores as a dict."""
    if isinstance(scale, Mapping):
        return joined(f"{label}={score}" for label, score in scale.items())
    if isinstance(scale, Iterable) and not isinstance(scale, str):
        return joined(map(str, scale))
    return None if scale is None else str(scale)


def check_choice(name: str, chosen: str, known: Sequence[str]) -> None:
    if chosen not in known:
        cause = _("%(name)s must be one of %(known)s.", name=name, known=", ".join(known))
        raise AssessmentError(cause)


def listed(names: str | Sequence[str]) -> list[str]:
    """From a list, or from `a, b`, where a name with a comma goes in quotation marks."""
    if isinstance(names, str):
        names = next(csv.reader([" ".join(names.split())], skipinitialspace=True), [])
    return list(dict.fromkeys(filter(None, (str(name).strip() for name in names))))


def joined(names: Iterable[str]) -> str:
    """A list as an option takes it."""
    out = io.StringIO()
    csv.writer(out, lineterminator="").writerow(names)
    return out.getvalue()
