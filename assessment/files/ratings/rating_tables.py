"""Anyone's table of ratings, in any layout, read into the records of a study."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePath
from typing import get_args

import numpy as np

from assessment.errors import Advice, AssessmentError
from assessment.factors import FACTORS, WITH_EXPLANATION, WITHOUT_EXPLANATION, YES_NO
from assessment.files.rating_export import BLANK, SKIPPED, further_columns
from assessment.files.ratings.count_tables import as_votes
from assessment.files.ratings.declarations import DECLARED, as_declared
from assessment.files.ratings.handled_exports import as_offered, respelled
from assessment.files.ratings.item_doubts import (
    answered_twice,
    check_items,
    check_metrics,
    check_questions,
)
from assessment.files.ratings.opening import Opened
from assessment.files.ratings.reading import Reading
from assessment.files.ratings.scales import OffScaleError, meaning, settle, sounds_missing
from assessment.files.ratings.table_columns import cells_under, item_names, one_spelling
from assessment.files.ratings.table_options import joined
from assessment.files.tables import (
    in_thousands,
    is_missing,
    to_number,
    to_truth,
)
from assessment.judgments import FIXED, Column, Judgments
from assessment.language import N_
from assessment.language import gettext as _
from assessment.records import Facts, Level, RatingStudy, Scale
from assessment.statistics.arrays import Floats, Ints
from assessment.statistics.inference.groupings import first_rows, last_rows

# The key of a table's only question, which exports keep in English.
_UNNAMED = N_("Rating")
_IN_HEADER = {"raters-in-columns": "rater", "raters-in-rows": "item"}
CONTROLS = ("practice", "repeat", "check", "decoy", "questionnaire")


def read_study(opened: Opened) -> Reading:
    table, options, layout = opened
    is_counts = layout.kind == "counts"
    reader = _TableReader(as_votes(opened) if is_counts else opened)
    # The columns of a table of counts are its scale, whether or not each was used.
    categories = [table.header[i] for i in layout.values] if is_counts else []
    asked = reader.cells["question"].counted()
    scales, labels = zip(*(reader.question(key, categories) for key in asked), strict=True)
    judgments, rows = reader.judgments(dict(zip(asked, labels, strict=True)))
    if not any(judgments["value"].present):
        raise table.error(_("the table holds no answers."))
    if not options.item and not reader.exported:
        check_items(table, judgments)
    if options.metrics and not reader.exported:
        check_metrics(table, judgments)
    marked = reader.cells.where(reader.cells["simulated"].each(to_truth).astype(bool))
    facts = Facts(title=PurePath(table.name).name, simulated=frozenset(marked["rater"].present))
    study = RatingStudy(
        facts=facts, questions=scales, judgments=judgments, excluded=reader.excluded
    )
    return Reading(opened, study, rows, reader.missing, reader.replaced)


def _condition(cell: str) -> str:
    return cell if cell == WITHOUT_EXPLANATION else WITH_EXPLANATION


class _TableReader:
    """A table whose layout is known."""

    def __init__(self, opened: Opened) -> None:
        table, self.options, layout = opened
        self.table, self.layout = table, layout
        self.exported = further_columns(table.header)
        further, metrics = self.exported or ((), ())
        described = {table.header[i]: i for i in further} | layout.descriptions
        self.kept = [
            *FIXED,
            *FACTORS,
            *(n for i in further if (n := table.header[i]) not in DECLARED),
        ]
        named = {name: table.index(name) for name in self.options.metrics}
        named = named or {table.header[i]: i for i in metrics}
        cells = {key: cells_under(table, i) for key, i in described.items()}
        # In an export, labels that differ only in their letter case are different labels.
        if not self.exported:
            cells = {key: one_spelling(column) for key, column in cells.items()}
        self.answers = cells_under(table, *layout.values)
        if self.exported and "options" in cells and len(layout.values) == 1:
            self.answers = as_offered(self.answers, cells["options"])
            for key in cells.keys() & {"expected", "advice", "truth"}:
                cells[key] = as_offered(cells[key], cells["options"])
        cells["item"] = item_names(table, layout)
        if layout.rater is not None:
            cells["rater"] = one_spelling(cells_under(table, layout.rater))
        elif layout.kind == "raters-in-rows":
            cells["rater"] = cells["item"]
        blank = Judgments.blank(len(table.rows))
        rows = blank.with_columns(rater="human" if layout.kind == "long" else "")
        if "seconds" in cells:
            rows = rows.with_columns(seconds=cells.pop("seconds").each(to_number))
        rows = replace(rows, metrics={name: self._numbers(i) for name, i in named.items()})
        #: What each of the table's rows says, apart from its answers.
        self.cells = self._tidied(rows.with_columns(**cells))
        self.excluded = self._exclude()
        self.missing: Counter[str] = Counter()
        self.replaced = 0

    def _tidied(self, rows: Judgments) -> Judgments:
        is_stated = self.options.questions or self.options.question or self.exported
        if not is_stated and rows.count("question") > 1:
            check_questions(self.table, self.layout, rows)
        roles = Column.derived(lambda cell: cell.casefold() or "main", rows["role"])
        found = set(roles.present)
        # Where no cell names a control, the column is about the raters: "expert", "student".
        has_roles = "main" in found or any(name in role for role in found for name in CONTROLS)
        if has_roles and "main" not in found and not found <= set(CONTROLS):
            raise self.table.error(_("write “main” as the role of the rows that count."))
        return rows.with_columns(
            role=roles if has_roles else "main",
            question=Column.derived(lambda cell: cell or _UNNAMED, rows["question"]),
            correct=Column.derived(lambda cell: YES_NO[to_truth(cell)], rows["correct"]),
            condition=Column.derived(_condition, rows["condition"]),
            skipped=rows["applicable"].equals(SKIPPED),
            blank=Column.derived(lambda cell: "yes" if cell == BLANK else "", rows["applicable"]),
        )

    def question(self, key: str, categories: list[str]) -> tuple[Scale, dict[str, str]]:
        """With the label for which each spelling stands."""
        is_own = self.cells["question"].equals(key)
        rows = np.flatnonzero(is_own)
        said = {
            name: next(iter(self.cells[name][rows[:1]])) for name in ("level", "scale", *DECLARED)
        }
        answers = self.answers[np.repeat(is_own, len(self.layout.values))]
        if said["kind"]:
            question, labels = Scale(key=key, title=key), {cell: cell for cell in answers.present}
        else:
            question, labels = self._settled(key, answers.counted(), categories, said, rows)
        if not any(said[name] for name in DECLARED):
            return question, labels
        try:
            return as_declared(question, said), labels
        except ValueError:
            cause = _("the question’s kind, purpose or scale is not as Blindmark exports it.")
            raise self.table.error(cause, row=rows[0]) from None

    def _settled(
        self, key: str, cells: Counter[str], categories: list[str], said: dict[str, str], rows: Ints
    ) -> tuple[Scale, dict[str, str]]:
        table, options = self.table, self.options
        own: Level | None = next(
            (level for level in get_args(Level) if level == said["level"]), None
        )
        scale = options.scale or (said["scale"] if own else None)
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

    def _off_scale(self, error: OffScaleError, rows: Ints) -> AssessmentError:
        table, answer, advice = self.table, error.answer, []
        found = iter(rows[table.rows.holding(answer, self.layout.values)[rows]])
        if sounds_missing(answer):
            condition = _("If “%(answer)s” means no answer:", answer=answer)
            advice.append(Advice(condition, {"missing": joined([*self.options.missing, answer])}))
        return table.error(str(error), *error.settings, row=next(found, None), advice=advice)

    def judgments(self, labels: dict[str, dict[str, str]]) -> tuple[Judgments, Ints]:
        """Each with its row of the table. `labels` gives each question's, by their spellings."""
        cells, columns = self.cells, self.layout.values
        asked, row = cells["question"], np.repeat(np.arange(len(cells)), len(columns))
        value = Column.derived(lambda q, c: labels[q].get(c, ""), asked[row], self.answers)

        def label_of(question: str, cell: str) -> str:
            # Where a row lists its options, they have settled the spelling.
            own = () if "options" in cells.text else labels[question].values()
            return labels[question].get(cell) or respelled(cell, own)

        expected = Column.derived(label_of, asked, cells["expected"])
        is_stated = cells.skipped | cells["applicable"].each(lambda cell: to_truth(cell) is False)
        is_stated |= cells["blank"].equals("yes")
        given = ~value.equals("") | is_stated[row]
        text = {name: cells[name] for name in self.kept if name in cells.text}
        every, row = replace(cells, text=text).with_columns(expected=expected), row[given]
        every = every.where(row).with_columns(value=value[given])
        if self.layout.kind != "long":
            titles = Column.of([self.table.header[i] for i in columns])
            titles = titles[np.tile(np.arange(len(columns)), len(cells))][given]
            every = every.with_columns(**{_IN_HEADER[self.layout.kind]: titles})
        is_nameless = every["item"].each(lambda item: not item.strip(" /")).astype(bool)
        if (nameless := row[is_nameless | every["rater"].equals("")]).size:
            cause = _("the answer has no item or no rater. Fill in every row.")
            raise self.table.error(cause, row=nameless[0])
        return self._once_each(every, row)

    def _once_each(self, every: Judgments, row: Ints) -> tuple[Judgments, Ints]:
        if every.count("question", "item", "rater") == len(every):
            return every, row
        kind, number = every.kinds("question", "item", "rater"), np.arange(len(every))
        kind = np.where(every["role"].equals("main"), kind, len(every) + number)
        first = first_rows(kind)[kind]
        if not (again := np.flatnonzero(first != number)).size:
            return every, row
        if not self.options.duplicates:
            twice, rows = every.where(again[:1]), (row[again[0]], row[first[again[0]]])
            raise answered_twice(self.table, self.layout, twice, *rows)
        self.replaced = len(again)
        chosen = last_rows(kind)[kind] if self.options.duplicates == "last" else first
        return every.where(chosen[first == number]), row[chosen[first == number]]

    def _exclude(self) -> dict[str, str]:
        """The raters whose every row is marked. Any other mark takes out its own row only."""
        cells, raters = self.cells, self.cells["rater"]
        marks = {
            c for c in cells["excluded"].present if not is_missing(c) and to_truth(c) is not False
        }
        kept = {"", *raters[~cells["excluded"].among(marks)].present}

        def role_of(role: str, rater: str, cell: str) -> str:
            return N_("excluded") if cell in marks and rater in kept else role

        roles = Column.derived(role_of, cells["role"], raters, cells["excluded"])
        self.cells, out = cells.with_columns(role=roles), ~raters.among(kept)
        return dict(zip(raters[out], cells["excluded"][out], strict=True))

    def _numbers(self, column: int) -> Floats:
        cells, name = cells_under(self.table, column), self.table.header[column]
        numbers = {cell: to_number(cell) for cell in cells.counted()}
        self._check_ungrouped(numbers)
        for cell, number in numbers.items():
            if number is None and not is_missing(cell):
                cause = _("“%(cell)s” under “%(name)s” is not a number.", cell=cell, name=name)
                raise self.table.error(cause, row=int(cells.equals(cell).argmax()))
        return np.asarray(cells.each(numbers.get), dtype=float)

    def _check_ungrouped(self, cells: Collection[str]) -> None:
        if cell := in_thousands(cells):
            cause = _(
                "“%(cell)s” could be a decimal or thousands. "
                "Save the numbers without a thousands separator.",
                cell=cell,
            )
            raise self.table.error(cause, row=int(self.table.rows.holding(cell).argmax()))
