"""Anyone's table of ratings, wide or long, read into the records of a study."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress
from pathlib import Path, PurePath
from typing import get_args

from assessment.errors import AssessmentError
from assessment.language import N_
from assessment.language import gettext as _
from assessment.layouts import KNOWN_HEADERS, Layout, TableOptions, find_layout
from assessment.rating_export import COLUMNS, SKIPPED, WITHOUT_EXPLANATION
from assessment.records import Facts, Level, Question, Rating, RatingStudy
from assessment.scales import OffScaleError, settle
from assessment.summaries import without_summary_rows
from assessment.tables import (
    Table,
    fold,
    in_thousands,
    is_missing,
    plain,
    read_table,
    to_number,
    to_truth,
    unpadded,
)

# The key of a table's only question, which exports keep in English.
_UNNAMED = N_("Rating")
CONTROLS = ("practice", "repeat", "check", "decoy")


def open_table(source: Path | bytes, options: TableOptions, name: str | None = None) -> Table:
    """The table, without the rows of totals that people put below their data."""
    named = [options.rater, options.value, *options.item, *options.raters, *options.metrics]
    expect = [*KNOWN_HEADERS, *filter(None, named)]
    table = read_table(
        source, name=name, expect=expect, encoding=options.encoding, sheet=options.sheet
    )
    return without_summary_rows(table)


def read_study(table: Table, options: TableOptions, layout: Layout | None = None) -> RatingStudy:
    sheet = _Sheet(table, layout or find_layout(table, options), options)
    questions, ratings = [], []
    for key, rows in sheet.rows_by_question().items():
        question, labels = sheet.question(key, rows)
        questions.append(question)
        ratings += sheet.once_each(sheet.ratings(question, labels, rows))
    if not any(rating.value is not None for rating in ratings):
        raise table.error(_("the table holds no answers."))
    if not options.item:
        _check_items(table, ratings)
    simulated = frozenset(r for r, cell in sheet.by_rater("simulated") if to_truth(cell))
    facts = Facts(
        title=PurePath(table.name).name,
        design=[sheet.describe()],
        simulated=simulated,
        left_out=[table.header[i] for i in sheet.layout.left_out if table.header[i]],
    )
    return RatingStudy(facts=facts, questions=questions, ratings=ratings, excluded=sheet.excluded)


def _check_items(table: Table, ratings: list[Rating]) -> None:
    """Two explanations of one page must not pass for one item."""
    seen: dict[str, tuple[str, ...]] = {}
    for r in ratings:
        kind = r.method, r.layer, r.model, r.target
        if r.role == "main" and seen.setdefault(r.item, kind) != kind:
            cause = _(
                "item %(item)s occurs with several methods, layers, models or classes. "
                "Give all the columns that name an item.",
                item=r.item,
            )
            raise table.error(cause, "item")


def item_names(table: Table, layout: Layout) -> list[str]:
    """Each row's item. Without a column for it, each row is one."""
    if not layout.item:
        return [str(number) for number in range(1, len(table.rows) + 1)]
    names = one_spelling([" / ".join(row[i] for i in layout.item) for row in table.rows])
    if layout.rater is None:
        return names
    # One rater's 020 is another's 20, unless somebody answered both.
    merged, raters = one_spelling(names, unpadded), table.column(layout.rater)
    before, after = (len(set(zip(items, raters, strict=True))) for items in (names, merged))
    return merged if after == before else names


def one_spelling(cells: Sequence[str], bare: Callable[[str], str] = plain) -> list[str]:
    """Give names that are alike when `bare` the spelling that comes first."""
    first: dict[str, str] = {}
    spelling = {cell: first.setdefault(bare(cell), cell) for cell in dict.fromkeys(cells)}
    return [spelling[cell] for cell in cells]


class _Sheet:
    """A table whose layout is known."""

    def __init__(self, table: Table, layout: Layout, options: TableOptions) -> None:
        self.table, self.layout, self.options = table, layout, options
        blank = [""] * len(table.rows)
        self.cells: defaultdict[str, list[str]] = defaultdict(lambda: blank)
        self.cells |= {key: one_spelling(table.column(i)) for key, i in layout.descriptions.items()}
        self.items = item_names(table, layout)
        self.raters = blank if layout.rater is None else one_spelling(table.column(layout.rater))
        self.roles = self._roles()
        self.excluded = self._exclude()
        self.metrics = self._metrics()

    def describe(self) -> str:
        def names(columns: list[int]) -> str:
            return ", ".join(f"“{self.table.header[i]}”" for i in columns)

        item = names(self.layout.item) or _("their rows")
        if self.layout.rater is None:
            return _(
                "Items are named by %(item)s, and the raters are the columns %(raters)s.",
                item=item,
                raters=names(self.layout.values),
            )
        return _(
            "Items are named by %(item)s, raters by %(rater)s, and answers are in %(value)s.",
            item=item,
            rater=names([self.layout.rater]),
            value=names(self.layout.values),
        )

    def by_rater(self, column: str) -> Iterator[tuple[str, str]]:
        both = zip(self.raters, self.cells[column], strict=True)
        return ((rater, cell) for rater, cell in both if not is_missing(cell))

    def rows_by_question(self) -> dict[str, list[int]]:
        keys = self.cells["question"]
        # In a wide table "question" is often the text that was rated, different in every row.
        if len(set(keys)) > 30 or (self.layout.rater is None and len(set(keys)) == len(keys)):
            keys = [""] * len(keys)
        rows = defaultdict(list)
        for row, key in enumerate(keys):
            rows[key or _UNNAMED].append(row)
        wanted = self.options.question
        chosen = {key: rows[key] for key in rows if not wanted or fold(key) == fold(wanted)}
        if not chosen:
            raise self.table.error(
                _(
                    "there is no question “%(key)s”, only %(keys)s.",
                    key=wanted,
                    keys=", ".join(rows),
                )
            )
        return chosen

    def question(self, key: str, rows: list[int]) -> tuple[Question, dict[str, str]]:
        cells = [(row, self.table.rows[row][i]) for row in rows for i in self.layout.values]
        own: Level | None = next(
            (level for level in get_args(Level) if level == self.cells["level"][rows[0]]), None
        )
        scale = self.options.scale or (self.cells["scale"][rows[0]] if own else None)
        answers = Counter(cell for _row, cell in cells)
        if not scale:
            self._check_ungrouped(answers)
        try:
            question, labels = settle(key, answers, scale=scale, level=self.options.level or own)
        except OffScaleError as error:
            row = next(row for row, cell in cells if cell == error.answer)
            raise self.table.error(str(error), *error.settings, row=row) from None
        except AssessmentError as error:
            raise self.table.error(str(error), *error.settings) from None
        if key == _UNNAMED:
            question = replace(question, title=_(_UNNAMED))
        if own == "nominal" and not self.options.scale:
            question = replace(question, scores=None, level="nominal")
        return question, labels

    def ratings(
        self, question: Question, labels: dict[str, str], rows: list[int]
    ) -> Iterator[tuple[int, Rating]]:
        cells, wide, seconds = self.cells, self.layout.rater is None, cache(to_number)
        for row in rows:
            skipped = cells["applicable"][row] == SKIPPED
            for column in self.layout.values:
                value = labels.get(self.table.rows[row][column])
                if (
                    value is None
                    and not skipped
                    and to_truth(cells["applicable"][row]) is not False
                ):
                    continue
                rater = self.table.header[column] if wide else self.raters[row]
                if not rater or not self.items[row].strip(" /"):
                    cause = _("the answer has no item or no rater. Fill in every row.")
                    raise self.table.error(cause, row=row)
                yield (
                    row,
                    Rating(
                        self.items[row],
                        rater,
                        question.key,
                        value,
                        self.roles[row],
                        cells["page"][row],
                        cells["method"][row],
                        cells["layer"][row],
                        cells["model"][row],
                        cells["target"][row],
                        correct=to_truth(cells["correct"][row]),
                        explained=cells["condition"][row] != WITHOUT_EXPLANATION,
                        group=cells["group"][row],
                        expected=labels.get(cells["expected"][row], cells["expected"][row] or None),
                        seconds=seconds(cells["seconds"][row]),
                        metrics=self.metrics[row],
                        skipped=skipped,
                    ),
                )

    def once_each(self, ratings: Iterator[tuple[int, Rating]]) -> list[Rating]:
        kept: dict[object, tuple[int, Rating]] = {}
        for entry in ratings:
            row, rating = entry
            key = (rating.item, rating.rater) if rating.role == "main" else (row, rating.rater, 0)
            earlier = kept.setdefault(key, entry)
            if self.options.duplicates == "last":
                kept[key] = entry
            elif earlier is not entry and not self.options.duplicates:
                cause = _(
                    "%(rater)s answered item %(item)s twice, here and on line %(line)d. "
                    "Choose whether the first or the last of such duplicates counts, "
                    "or give all the columns that name an item.",
                    rater=rating.rater,
                    item=rating.item,
                    line=self.table.lines[earlier[0]],
                )
                raise self.table.error(cause, "duplicates", "item", row=row)
        return [rating for _row, rating in kept.values()]

    def _roles(self) -> list[str]:
        roles = [cell.casefold() or "main" for cell in self.cells["role"]]
        if "main" not in roles and not any(
            name in role for role in set(roles) for name in CONTROLS
        ):
            # The column is about the raters: "expert", "student".
            return ["main"] * len(roles)
        if "main" not in roles and not set(roles) <= set(CONTROLS):
            raise self.table.error(_("write “main” as the role of the rows that count."))
        return roles

    def _exclude(self) -> dict[str, str]:
        """The raters whose every row is marked. Any other mark takes out its own row only."""
        cells = self.cells["excluded"]
        marked = [not is_missing(cell) and to_truth(cell) is not False for cell in cells]
        kept = {"", *(rater for rater, out in zip(self.raters, marked, strict=True) if not out)}
        for row in compress(range(len(cells)), marked):
            if self.raters[row] in kept:
                self.roles[row] = N_("excluded")
        return {rater: cell for rater, cell in self.by_rater("excluded") if rater not in kept}

    def _metrics(self) -> list[dict[str, float | None]]:
        header = self.table.header
        is_export = tuple(header[: len(COLUMNS)]) == COLUMNS
        names = self.options.metrics or (header[len(COLUMNS) :] if is_export else ())
        columns = [self._numbers(name) for name in names]
        if not columns:
            return [{}] * len(self.table.rows)
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]

    def _numbers(self, name: str) -> list[float | None]:
        cells = self.table.column(self.table.index(name))
        numbers = {cell: to_number(cell) for cell in dict.fromkeys(cells)}
        self._check_ungrouped(numbers)
        for cell, number in numbers.items():
            if number is None and not is_missing(cell):
                cause = _("“%(cell)s” under “%(name)s” is not a number.", cell=cell, name=name)
                raise self.table.error(cause, row=cells.index(cell))
        return [numbers[cell] for cell in cells]

    def _check_ungrouped(self, cells: Collection[str]) -> None:
        if cell := in_thousands(cells):
            cause = _(
                "“%(cell)s” could be a decimal or thousands. "
                "Save the numbers without a thousands separator.",
                cell=cell,
            )
            row = next(row for row, held in enumerate(self.table.rows) if cell in held)
            raise self.table.error(cause, row=row)
