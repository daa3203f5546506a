"""Anyone's table of ratings, in any layout, read into the records of a study."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress
from pathlib import PurePath
from typing import get_args

from assessment.errors import Advice, AssessmentError
from assessment.files.rating_export import COLUMNS, SKIPPED
from assessment.files.ratings.column_roles import TableLayout
from assessment.files.ratings.count_tables import as_votes
from assessment.files.ratings.item_doubts import (
    answered_twice,
    check_items,
    check_metrics,
    check_questions,
)
from assessment.files.ratings.opening import Opened
from assessment.files.ratings.reading import Reading
from assessment.files.ratings.scales import OffScaleError, meaning, settle, sounds_missing
from assessment.files.ratings.table_options import joined
from assessment.files.tables import (
    Table,
    in_thousands,
    is_missing,
    plain,
    to_number,
    to_truth,
    unpadded,
)
from assessment.language import N_
from assessment.language import gettext as _
from assessment.records import WITHOUT_EXPLANATION, Facts, Level, Rating, RatingStudy, Scale

# The key of a table's only question, which exports keep in English.
_UNNAMED = N_("Rating")
CONTROLS = ("practice", "repeat", "check", "decoy")


def read_study(opened: Opened) -> Reading:
    table, options, layout = opened
    is_counts = layout.kind == "counts"
    sheet = _Sheet(as_votes(opened) if is_counts else opened)
    # The columns of a table of counts are its scale, whether or not each was used.
    categories = [table.header[i] for i in layout.values] if is_counts else []
    questions, ratings = [], []
    for key, rows in sheet.rows_by_question().items():
        question, labels = sheet.question(key, rows, categories)
        questions.append(question)
        ratings += sheet.once_each(sheet.ratings(question, labels, rows))
    if not any(rating.value is not None for rating in ratings):
        raise table.error(_("the table holds no answers."))
    if not options.item:
        check_items(table, ratings)
    if options.metrics and not sheet.is_export:
        check_metrics(table, ratings)
    simulated = frozenset(r for r, cell in sheet.by_rater("simulated") if to_truth(cell))
    facts = Facts(title=PurePath(table.name).name, simulated=simulated)
    study = RatingStudy(facts=facts, questions=questions, ratings=ratings, excluded=sheet.excluded)
    return Reading(opened, study, sheet.missing, sheet.replaced)


def item_names(table: Table, layout: TableLayout) -> list[str]:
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

    def __init__(self, opened: Opened) -> None:
        table, self.options, layout = opened
        self.table, self.layout = table, layout
        blank = [""] * len(table.rows)
        self.cells: defaultdict[str, list[str]] = defaultdict(lambda: blank)
        self.cells |= {key: one_spelling(table.column(i)) for key, i in layout.descriptions.items()}
        self.items = item_names(table, layout)
        if layout.rater is not None:
            self.raters = one_spelling(table.column(layout.rater))
        else:
            others = {"raters-in-rows": self.items, "long": ["human"] * len(blank)}
            self.raters = others.get(layout.kind, blank)
        self.is_export = tuple(table.header[: len(COLUMNS)]) == COLUMNS
        self.roles = self._roles()
        self.excluded = self._exclude()
        self.metrics = self._metrics()
        self.missing: Counter[str] = Counter()
        self.replaced = 0

    def by_rater(self, column: str) -> Iterator[tuple[str, str]]:
        both = zip(self.raters, self.cells[column], strict=True)
        return ((rater, cell) for rater, cell in both if not is_missing(cell))

    def rows_by_question(self) -> dict[str, list[int]]:
        keys = self.cells["question"]
        is_stated = self.options.questions or self.options.question or self.is_export
        if not is_stated and len(set(keys)) > 1:
            check_questions(self.table, self.layout, self.items, keys)
        rows = defaultdict(list)
        for row, key in enumerate(keys):
            rows[key or _UNNAMED].append(row)
        return rows

    def question(
        self, key: str, rows: list[int], categories: list[str]
    ) -> tuple[Scale, dict[str, str]]:
        table, options, values = self.table, self.options, self.layout.values
        own: Level | None = next(
            (level for level in get_args(Level) if level == self.cells["level"][rows[0]]), None
        )
        scale = options.scale or (self.cells["scale"][rows[0]] if own else None)
        cells = Counter(table.rows[row][i] for row in rows for i in values)
        gaps = set(map(meaning, options.missing))
        kept = (cell for cell in [*categories, *cells] if not gaps or meaning(cell) not in gaps)
        answers = Counter({cell: cells[cell] for cell in kept})
        has_sets = options.sets and any(" + " in cell or cell == "∅" for cell in answers)
        if not scale:
            self._check_ungrouped(answers)
        try:
            level = options.level or ("nominal" if has_sets else own)
            question, labels = settle(key, answers, scale=scale, level=level)
        except OffScaleError as error:
            raise self._off_scale(error, rows) from None
        except AssessmentError as error:
            raise table.error(str(error), *error.settings) from None
        self.missing.update({cell: n for cell, n in cells.items() if cell not in labels})
        if key == _UNNAMED:
            question = replace(question, title=_(_UNNAMED))
        if has_sets or (own == "nominal" and not options.scale):
            question = replace(question, scores=None, level="nominal")
        return replace(question, declared=question.declared or bool(categories)), labels

    def _off_scale(self, error: OffScaleError, rows: list[int]) -> AssessmentError:
        table, answer, advice = self.table, error.answer, []
        found = (row for row in rows for i in self.layout.values if table.rows[row][i] == answer)
        if sounds_missing(answer):
            condition = _("If “%(answer)s” means no answer:", answer=answer)
            advice.append(Advice(condition, {"missing": joined([*self.options.missing, answer])}))
        return table.error(str(error), *error.settings, row=next(found, None), advice=advice)

    def ratings(
        self, question: Scale, labels: dict[str, str], rows: list[int]
    ) -> Iterator[tuple[int, Rating]]:
        cells, kind, header, seconds = (
            self.cells,
            self.layout.kind,
            self.table.header,
            cache(to_number),
        )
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
                rater = header[column] if kind == "raters-in-columns" else self.raters[row]
                item = header[column] if kind == "raters-in-rows" else self.items[row]
                if not rater or not item.strip(" /"):
                    cause = _("the answer has no item or no rater. Fill in every row.")
                    raise self.table.error(cause, row=row)
                yield (
                    row,
                    Rating(
                        item,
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
            if earlier is entry:
                continue
            if not self.options.duplicates:
                raise answered_twice(self.table, self.layout, rating, row, earlier[0])
            self.replaced += 1
            if self.options.duplicates == "last":
                kept[key] = entry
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
        exported = self.table.header[len(COLUMNS) :] if self.is_export else ()
        names = self.options.metrics or exported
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
