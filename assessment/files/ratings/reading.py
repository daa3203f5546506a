"""How a table was read, which every output says before any figure."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from assessment.files.rating_export import further_columns
from assessment.files.ratings.opening import Opened
from assessment.files.tables import natural_order, quoted
from assessment.language import gettext as _
from assessment.records import RatingStudy
from assessment.report.methods import participant
from assessment.report.model import MAX_LABELS
from assessment.statistics.arrays import Ints

_SCALES = 5


@dataclass(frozen=True)
class Reading:
    opened: Opened
    study: RatingStudy
    #: The table's row for each of the study's judgments.
    rows: Ints
    #: The cells that were taken for no answer.
    missing: Counter[str]
    #: How many answers gave way to another by the same rater.
    replaced: int

    @cached_property
    def left_out(self) -> list[str]:
        """The columns that hold something, and are neither names nor answers nor metrics."""
        table, options, layout = self.opened
        used = {*layout.item, layout.rater, *layout.values}
        used.update(table.matching([*options.metrics, *options.by]))
        used.update(*further_columns(table.header) or ())
        if layout.kind == "long":
            used.update(layout.descriptions.values())
        filled = (i for i, is_filled in enumerate(table.rows.are_filled) if is_filled)
        return [table.header[i] for i in filled if i not in used]

    @property
    def keyed(self) -> dict[str, Any]:
        return {
            "read_as": " ".join(self.sentences),
            "layout": self.opened.layout.kind,
            "encoding": self.opened.table.encoding,
            "left_out": self.left_out,
            "missing": dict(self.missing),
        }

    @cached_property
    def sentences(self) -> list[str]:
        return [*self._sizes(), self._columns(), *self._scales(), *self.omissions()]

    def _sizes(self) -> Iterator[str]:
        layout, questions = self.opened.layout, self.study.questions
        given = self.study.main.where(~self.study.main["value"].equals(""))
        raters = [participant(r, self.study.facts) for r in natural_order(given["rater"].present)]
        if layout.kind == "counts":
            yield _("Raters: up to %(count)d for an item, unnamed.", count=len(raters))
        elif layout.rater is not None or layout.kind == "raters-in-columns":
            yield _("Raters: %(count)d (%(names)s).", count=len(raters), names=quoted(raters))
        elif layout.kind == "raters-in-rows":
            yield _("Raters: %(count)d, numbered by their rows.", count=len(raters))
        items = given.count("item")
        yield _("Items: %(items)d. Answers: %(answers)d.", items=items, answers=len(given))
        if len(questions) > 1:
            names = quoted([question.title for question in questions])
            yield _("Questions: %(count)d (%(names)s).", count=len(questions), names=names)

    def _columns(self) -> str:
        table, _options, layout = self.opened
        names = table.titles(layout.item if layout.kind == "long" else layout.names)
        names = names or _("their rows")
        answers = table.titles(layout.values, 3 if layout.kind == "raters-in-rows" else 12)
        if layout.kind == "raters-in-rows":
            return _("Each row is a rater, and the items are the columns %(items)s.", items=answers)
        if layout.kind == "raters-in-columns":
            return _("Each column is a rater, and items are named by %(item)s.", item=names)
        if layout.kind == "counts":
            return _("Each cell is a count of raters, and items are named by %(item)s.", item=names)
        if layout.rater is None:
            return _("Each row is an item, and answers are in %(value)s.", value=answers)
        return _(
            "Items are named by %(item)s, raters by %(rater)s, and answers are in %(value)s.",
            item=names,
            rater=table.titles([layout.rater]),
            value=answers,
        )

    def _scales(self) -> Iterator[str]:
        having = defaultdict(list)
        for question in (q for q in self.study.questions if q.kind == "choice"):
            labels = quoted(question.labels)
            if question.scores and len(question.labels) > MAX_LABELS:
                labels = f"{question.labels[0]} … {question.labels[-1]}"
            having[labels, _(question.level)].append(question.title)
        for (labels, level), titles in list(having.items())[:_SCALES]:
            scale = _("Scale: %(labels)s, as %(level)s.", labels=labels, level=level)
            yield scale if len(having) == 1 else f"{quoted(titles, 3)} – {scale}"

    def omissions(self) -> Iterator[str]:
        yield from self.opened.table.notes
        cells = [
            f"“{cell}”: {n}" if cell else _("empty: %(n)d", n=n) for cell, n in self.missing.items()
        ]
        yield _("Taken as missing: %(cells)s.", cells=", ".join(cells) or _("no cell"))
        if self.left_out:
            yield _("Left out: the columns %(names)s.", names=quoted(self.left_out, 30))
        if self.replaced:
            yield _("Left out: second answers to an item (%(count)d).", count=self.replaced)
        every = self.study.judgments
        asked = self.study.counted(every.having(role="questionnaire"))
        if apart := len(every) - len(self.study.main) - len(asked):
            yield _("Left out: controls, skips and exclusions (answers: %(count)d).", count=apart)
