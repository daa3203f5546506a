"""Refuses a table whose rows may be about other items or questions than its columns say."""

import re
from collections.abc import Sequence

import numpy as np

from assessment.errors import Advice, AssessmentError
from assessment.factors import OF_EXPLANATIONS
from assessment.files.ratings.column_roles import TableLayout
from assessment.files.ratings.table_columns import cells_under, count_rows, recurs
from assessment.files.ratings.table_options import joined
from assessment.files.tables import Table
from assessment.judgments import Judgments
from assessment.language import gettext as _
from assessment.statistics.arrays import Floats, Ints
from assessment.statistics.inference.groupings import first_rows

# A number of twelve digits or more, as Excel or a float leaves it: 1.23457E+18.
_ROUNDED = re.compile(r"\d[.,]\d{4,}[eE]\+(1[1-9]|[2-9]\d)")


def check_names(table: Table, item: Sequence[int], rater: int | None) -> None:
    """Long ids that have lost their last digits would make one item, or one rater, of several."""
    for column in item if rater is None else [*item, rater]:
        cells = cells_under(table, column)
        rounded = {name for name in cells.names if "+" in name and _ROUNDED.fullmatch(name)}
        if rounded and len(rows := np.flatnonzero(cells.among(rounded))) > len(rounded):
            cause = _(
                "the ids under “%(column)s”, such as %(cell)s, are rounded numbers, so different "
                "ones may have become the same. Take them from their source again, as text.",
                column=table.header[column],
                cell=table.rows[rows[0]][column],
            )
            raise table.error(cause, row=rows[0])


def check_items(table: Table, judgments: Judgments) -> None:
    """Two explanations of one page must not pass for one item."""
    main, about = judgments.having(role="main"), ("page", *OF_EXPLANATIONS)
    if main.count(*about) > 1 and (item := _first_varying(main, main.kinds(*about))):
        cause = _(
            "item %(item)s occurs with several pages, methods, layers, models or classes. "
            "Give all the columns that name an item.",
            item=item,
        )
        raise table.error(cause, "item")


def check_metrics(table: Table, judgments: Judgments) -> None:
    """A metric is about the item, so all of an item's rows must agree on it."""
    for name, values in judgments.metrics.items():
        known = judgments["role"].equals("main") & ~np.isnan(values)
        if item := _first_varying(judgments.where(known), values[known]):
            cause = _(
                "item %(item)s has several values of “%(name)s”. "
                "Give all the columns that name an item.",
                item=item,
                name=name,
            )
            raise table.error(cause, "item")


def _first_varying(judgments: Judgments, values: Ints | Floats) -> str:
    """The first item whose rows differ in `values`, if any does."""
    item = judgments["item"].codes
    return next(iter(judgments["item"][values != values[first_rows(item)[item]]]), "")


def check_rows_are_items(table: Table, layout: TableLayout, metrics: list[int]) -> None:
    """Rows that repeat an item with all its metrics are probably by several raters."""
    named = [*layout.item, *layout.descriptions.values()]
    items, measured = count_rows(table, named), count_rows(table, [*named, *metrics])
    if layout.item and items == measured < len(table.rows):
        cause = _(
            "items recur with the same metrics. Name the column of raters or, if each row is an "
            "item, leave out %(columns)s.",
            columns=table.titles(layout.item),
        )
        raise table.error(cause, "rater", "ignore")


def check_questions(table: Table, layout: TableLayout, rows: Judgments) -> None:
    """In a set of questions and answers, "question" is what was rated, not what was asked."""
    if rows.count("item") < rows.count("item", "question"):
        return
    column = table.header[layout.descriptions["question"]]
    describes = _("If “%(column)s” only describes the items:", column=column)
    advice = [Advice(describes, {"ignore": joined([column])}), _as_questions(column)]
    cause = _("no item occurs under two questions, so these may be part of what was rated.")
    raise table.error(cause, "ignore", "questions", advice=advice)


def answered_twice(
    table: Table, layout: TableLayout, twice: Judgments, row: int, earlier: int
) -> AssessmentError:
    cause = _(
        "%(rater)s answered item %(item)s twice, here and on line %(line)d. "
        "Choose whether the first or the last of such duplicates counts, "
        "or give all the columns that name an item.",
        rater=twice["rater"].present[0],
        item=twice["item"].present[0],
        line=table.lines[earlier],
    )
    names = [*layout.item, *([] if layout.rater is None else [layout.rater])]
    advice = []
    for i, column in enumerate(table.header):
        # A column of times also tells any two rows apart, but has a value of its own for each.
        is_spare = i not in {*names, *layout.values} and 2 * count_rows(table, [i]) <= len(
            table.rows
        )
        if layout.item and is_spare and not recurs(table, [*names, i]):
            item = joined([*(table.header[i] for i in layout.item), column])
            tells = _("If “%(column)s” tells items apart:", column=column)
            advice = [Advice(tells, {"item": item})]
            if i not in layout.descriptions.values():
                advice.insert(0, _as_questions(column))
            break
    return table.error(cause, "duplicates", "item", row=row, advice=advice)


def which_question(table: Table, keys: list[str]) -> AssessmentError:
    cause = _(
        "name one question that has scores. The questions are: %(keys)s.", keys=", ".join(keys[:30])
    )
    return table.error(cause, "question", "ignore")


def _as_questions(column: str) -> Advice:
    return Advice(_("If “%(column)s” says what was asked:", column=column), {"questions": column})
