"""A table of word scores: one row for each page, field, method and word."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from annotator.core.unread_columns import unread_columns
from annotator.formats.words import Word
from annotator.pages.names import PageNames
from annotator.pages.tables import Page
from assessment.files.tables import Table, fold, is_missing, read_table, to_number, to_truth
from assessment.language import gettext as _
from assessment.statistics.values import value_norm
from xai_core.kie.options import METHODS
from xai_core.kie.pages import Span
from xai_core.kie.rivals import MOST_RIVALS

_EDGES = (("left", "x0"), ("top", "y0"), ("right", "x1"), ("bottom", "y1"))
_COLUMNS = {
    "page": ("page", "doc_id", "document", "image", "file"),
    "field": ("field", "target"),
    "score": ("score", "attribution"),
    "method": ("method",),
    "predicted": ("predicted",),
    "candidate": ("candidate",),
    "word": ("word", "index", "word_index"),
    "text": ("text",),
}
_PIXELS_APART = 2


@dataclass
class Scored:
    """One answer for a field of a page: each method's scores, and the words marked as its span."""

    #: Its first row in the table.
    row: int
    scores: dict[str, list[float | None]] = field(default_factory=dict)
    marks: dict[int, bool] = field(default_factory=dict)

    @property
    def span(self) -> Span:
        return tuple(sorted(word for word, mark in self.marks.items() if mark))


class _RowError(Exception):
    pass


def read_score_table(source: Path | bytes, *, name: str, encoding: str | None = None) -> Table:
    return read_table(source, name=name, expect=("page", "field", "score"), encoding=encoding)


def notes_on(table: Table) -> list[str]:
    return unread_columns(table, [*_COLUMNS.values(), *_EDGES])


def read_scores(
    table: Table, pages: Sequence[Page], *, fields: Sequence[str] = ()
) -> dict[Page, dict[str, list[Scored]]]:
    """Each field's candidates, the prediction first.

    Given a study's `fields`, any other is refused: it is more likely a slip than meant.
    """
    reader = _Reader(table, pages, fields)
    for at, row in enumerate(table.rows):
        try:
            reader.take(row, at)
        except _RowError as error:
            raise table.error(str(error), row=at) from None
    return {
        page: {name: _candidates(table, page, found) for name, found in by_field.items()}
        for page, by_field in reader.scored.items()
    }


def _candidates(table: Table, page: Page, numbered: dict[float, Scored]) -> list[Scored]:
    candidates = [numbered[number] for number in sorted(numbered)]
    if len(candidates) == 1:
        return candidates
    if len(candidates) > 1 + MOST_RIVALS:
        cause = _("a field can have at most %(count)d candidates.", count=1 + MOST_RIVALS)
        raise table.error(cause, row=candidates[-1].row)
    words, values = page.words, set()
    for each in candidates:
        if not each.span:
            raise table.error(_("mark this candidate's words as predicted."), row=each.row)
        if (value := value_norm(" ".join(words[word].text for word in each.span))) in values:
            raise table.error(_("another candidate of the field has this value."), row=each.row)
        if not each.scores.keys() <= candidates[0].scores.keys():
            cause = _("a method explains this candidate, but not the field's first.")
            raise table.error(cause, row=each.row)
        values.add(value)
    return candidates


class _Reader:
    def __init__(self, table: Table, pages: Sequence[Page], fields: Sequence[str]) -> None:
        self.page, self.field, self.score = (
            table.index(*_COLUMNS[name]) for name in ("page", "field", "score")
        )
        self.method, self.predicted, self.number, self.text = (
            table.find(*_COLUMNS[name]) for name in ("method", "predicted", "word", "text")
        )
        self.candidate = table.find(*_COLUMNS["candidate"])
        self.edges = [column for names in _EDGES if (column := table.find(*names)) is not None]
        # Words are stored in reading order, not the file's, so a bare number could be any word.
        if len(self.edges) < 4 and None in (self.number, self.text):
            raise table.error(
                _("name each word by the columns left, top, right and bottom, or word and text.")
            )
        self.pages = PageNames(pages)
        self.pages.refuse_bare_namesakes(table.column(self.page))
        self.words: dict[Page, list[Word]] = {}
        self.boxes: dict[Page, np.ndarray] = {}
        self.places: dict[tuple[object, ...], list[int]] = {}
        self.fields = fields
        self.names = {fold(name): name for name in (*METHODS, *fields)}
        self.scored: dict[Page, dict[str, dict[float, Scored]]] = defaultdict(dict)

    def take(self, row: list[str], at: int) -> None:
        page = self._page(row[self.page])
        word = self._word(page, row)
        method = "imported" if self.method is None else self._name(row[self.method])
        rank = "" if self.candidate is None else row[self.candidate]
        number = -math.inf if is_missing(rank) else _number(rank)
        numbered = self.scored[page].setdefault(self._field(row[self.field]), {})
        scored = numbered.get(number) or numbered.setdefault(number, Scored(at))
        if method not in scored.scores:
            scored.scores[method] = [None] * page.word_count
        scores = scored.scores[method]
        if scores[word] is not None:
            raise _RowError(_("this word already has a score for this field and method."))
        scores[word] = None if is_missing(row[self.score]) else _number(row[self.score])
        if self.predicted is not None and not is_missing(row[self.predicted]):
            mark = to_truth(row[self.predicted])
            if mark is None:
                raise _RowError(_("“predicted” must be 1 or 0."))
            if scored.marks.setdefault(word, mark) != mark:
                raise _RowError(_("the methods disagree on whether this word is predicted."))

    def _name(self, cell: str) -> str:
        """As it was first spelled."""
        if not cell:
            raise _RowError(_("the field or the method is blank."))
        return self.names.setdefault(fold(cell), cell)

    def _field(self, cell: str) -> str:
        name = cell if cell in self.fields else self._name(cell)
        if self.fields and name not in self.fields:
            known = ", ".join(self.fields)
            raise _RowError(
                _("“%(name)s” is not among the study's fields: %(known)s.", name=cell, known=known)
            )
        return name

    def _page(self, name: str) -> Page:
        if page := self.pages.find(name):
            return page
        raise _RowError(
            _(
                "the collection has no page “%(name)s”. Its pages have names like “%(known)s”.",
                name=name,
                known=next(iter(self.pages.exact), ""),
            )
        )

    def _word(self, page: Page, row: list[str]) -> int:
        if page not in self.words:
            self.words[page] = page.words
            self.boxes[page] = np.reshape([word.box for word in self.words[page]], (-1, 4)).T.copy()
        if len(self.edges) < 4 and self.number is not None and self.text is not None:
            return _by_number(self.words[page], row[self.number], row[self.text])
        edges = [row[column] for column in self.edges]
        if (key := (page, *edges)) not in self.places:
            self.places[key] = _by_box(self.boxes[page], [_number(edge) for edge in edges])
        if len(found := self.places[key]) == 1:
            return found[0]
        words, text = self.words[page], None if self.text is None else row[self.text]
        found = [word for word in found if text is None or _is_same(words[word].text, text)]
        if len(found) > 1 and self.number is not None:
            found = [word for word in found if word == to_number(row[self.number])]
        if len(found) != 1:
            raise _RowError(
                _("several words of this page have this box. Name it by word and text too.")
            )
        return found[0]


def _number(cell: str) -> float:
    if (number := to_number(cell)) is None:
        raise _RowError(_("“%(cell)s” is not a number.", cell=cell))
    return number


def _by_number(words: Sequence[Word], cell: str, text: str) -> int:
    number = _number(cell)
    if number in range(len(words)) and _is_same(words[int(number)].text, text):
        return int(number)
    raise _RowError(
        _(
            "word %(number)s of this page is not “%(text)s”. Words count from 0, in reading order. "
            "If a spreadsheet has changed the text, name the words by their boxes.",
            number=cell,
            text=text,
        )
    )


def _is_same(word: str, cell: str) -> bool:
    """A spreadsheet saves the word 9.50 as 9.5 or 9,5."""
    number = to_number(word)
    return value_norm(word) == value_norm(cell) or (
        number is not None and number == to_number(cell)
    )


def _by_box(edges: np.ndarray, box: Sequence[float]) -> list[int]:
    """The nearest words. `edges` has a column for each of the page's words."""
    gaps = np.abs(edges - np.reshape(box, (4, 1))).max(axis=0)
    if not gaps.size or gaps.min() > _PIXELS_APART:
        raise _RowError(_("no word of this page has this box. Give it in pixels of the page."))
    return [int(word) for word in np.flatnonzero(gaps == gaps.min())]
