"""Anyone's long table, read into the judgments of a comparison by one of its columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from assessment.factors import FACTORS
from assessment.files.rating_export import further_columns
from assessment.files.ratings.column_roles import ABOUT_ROWS, TableLayout
from assessment.files.ratings.item_doubts import which_question
from assessment.files.ratings.opening import Opened, settled
from assessment.files.ratings.rating_tables import read_study
from assessment.files.ratings.reading import Reading
from assessment.files.ratings.table_columns import cells_under, item_names, one_spelling
from assessment.files.tables import Table, is_missing, natural_order, to_number, to_truth
from assessment.language import gettext as _
from assessment.records import RatingStudy, Scale
from assessment.statistics.answers import Answers
from assessment.statistics.arrays import Floats, Ints
from assessment.statistics.inference.contrasts import MAX_LEVELS
from assessment.statistics.inference.formula import Observations
from assessment.statistics.inference.groupings import count_of, numbered
from assessment.statistics.inference.outcomes import Outcome, ends_of


class Compared(NamedTuple):
    observations: Observations
    question: Scale
    is_accuracy: bool
    #: The column that stands for each part of the model's formula.
    columns: dict[str, str]
    reading: Reading
    #: What the reader must know about the judgments.
    notices: list[str]


def read_comparison(
    opened: Opened, by: str, adjust: Sequence[str], covariates: Sequence[str]
) -> Compared:
    table, options, _layout = opened
    column = table.index(by)
    exported = further_columns(table.header)
    is_plain = not (options.item or options.page or adjust or covariates)
    if exported and is_plain and (table.header[column] in FACTORS or column in exported[0]):
        return _as_in_the_report(opened, table.header[column])
    others, numbers = table.matching(adjust), table.matching(covariates)
    reading, rows, item = _read_rows(opened, column, [*others, *numbers])
    table, _options, layout = reading.opened
    question, scores = _scores(table, reading.study)
    given = reading.study.main.where(~reading.study.main["value"].equals(""))
    levels, level = _categories(table, column, rows, least=2)
    judgments = Observations(
        scores=given["value"].each(scores.get),
        levels=levels,
        level=level,
        rater=given.kinds("rater"),
        others={table.header[i]: _categories(table, i, rows)[1] for i in others},
        covariates={table.header[i]: _numbers(table, i, rows) for i in numbers},
        bounds=ends_of(replace(question, scores=tuple(scores.values()))),
    )
    columns = {"score": layout.values[0], "factor": column, "rater": layout.rater or 0}
    names = {part: table.header[i] for part, i in columns.items()}
    named = "/".join(table.header[i] for i in layout.item)
    if "page" in layout.descriptions:
        page = _pages(table, layout.descriptions["page"], rows)
        if exported and not options.page:
            page = given.clusters  # An export's pages may belong to documents.
        names |= {"page": table.header[layout.descriptions["page"]], "item": named}
        judgments = replace(judgments, page=page, item=numbered(page, item) if named else None)
    elif layout.item:
        names["page"], judgments = named, replace(judgments, page=item)
    return Compared(judgments, question, False, names, reading, _notices(judgments, item))


def _as_in_the_report(opened: Opened, factor: str) -> Compared:
    """Blindmark's raw export says what every column is, and so gives its report's figures."""
    reading = read_study(settled(opened))
    study, table = reading.study, opened.table
    answers = (Answers.of(question, study.main) for question in study.questions)
    outcomes = {own.question.key: found for own in answers if (found := Outcome.every(own))}
    if len(outcomes) != 1:
        raise which_question(table, [question.key for question in study.questions])
    [[outcome, *_scores_too]] = outcomes.values()
    if (judgments := outcome.observations(factor)) is None:
        raise _too_few_or_many(table, factor)
    names = {"factor": factor, "score": "right" if outcome.is_accuracy else "score"}
    return Compared(judgments, outcome.answers.question, outcome.is_accuracy, names, reading, [])


def _read_rows(opened: Opened, by: int, allowed_for: list[int]) -> tuple[Reading, Ints, Ints]:
    """The study, and each main answer's row and item. A rater may answer an item often."""
    layout = _named_only(opened, [by, *allowed_for])
    # The reader wants items, which a comparison can do without.
    checked = replace(opened.options, item=opened.options.item or [opened.table.header[by]])
    table = settled(Opened(opened.table, checked, layout)).table
    if (asked := layout.descriptions.get("question")) is not None:
        keys = natural_order(one_spelling(cells_under(table, asked)).present)
        if len(keys) > 1:
            raise which_question(table, keys)
    unplaced = np.flatnonzero(cells_under(table, by).each(is_missing))
    table = table.without(unplaced, _("Left out: rows with nothing to compare by (%(count)d)."))
    reading = read_study(Opened(table, opened.options, replace(layout, item=[])))
    main = reading.study.main
    rows = main["item"][~main["value"].equals("")].each(int).astype(np.intp) - 1
    items = item_names(table, layout)
    if (nameless := rows[items[rows].each(lambda name: not name.strip(" /")).astype(bool)]).size:
        cause = _("the answer has no item or no rater. Fill in every row.")
        raise table.error(cause, row=nameless[0])
    options = replace(opened.options, by=[table.header[i] for i in (by, *allowed_for)])
    named = reading.study.judgments.with_columns(item=items[reading.rows])
    study = replace(reading.study, judgments=named)
    reading = replace(reading, opened=Opened(table, options, layout), study=study)
    return reading, rows, numbered(items[rows].codes)


def _named_only(opened: Opened, named: list[int]) -> TableLayout:
    """A column called page counts only where the items' column, too, is known by its title."""
    _table, options, layout = opened
    kept = [*ABOUT_ROWS, *(["page"] if options.page or not options.item else [])]
    described = {key: i for key, i in layout.descriptions.items() if key in kept and i not in named}
    item = layout.item
    if not options.item and described.get("page") in item:
        item = [described.pop("page")]
    values = [i for i in layout.values if i not in named]
    return replace(layout, item=item, values=values, descriptions=described)


def _scores(table: Table, study: RatingStudy) -> tuple[Scale, dict[str, float]]:
    [question] = study.questions
    truths = [to_truth(label) for label in question.labels]
    if question.scores:
        return question, dict(zip(question.labels, question.scores, strict=True))
    if None not in truths:
        scores = dict(zip(question.labels, (float(bool(truth)) for truth in truths), strict=True))
        return replace(question, declared=True), {"no": 0.0, "yes": 1.0} | scores
    cause = _(
        "the answers (%(answers)s) have no known order. List them as the scale, lowest first.",
        answers=", ".join(question.labels[:8]),
    )
    raise table.error(cause, "scale")


def _too_few_or_many(table: Table, column: str) -> Exception:
    return table.error(
        _(
            "“%(column)s” must have from 2 to %(most)d different values among the answers that "
            "count.",
            column=column,
            most=MAX_LEVELS,
        )
    )


def _categories(table: Table, column: int, rows: Ints, least: int = 1) -> tuple[list[str], Ints]:
    names, codes = one_spelling(cells_under(table, column)[rows]).levels()
    if not least <= len(names) <= MAX_LEVELS:
        raise _too_few_or_many(table, table.header[column])
    return names, codes


def _pages(table: Table, column: int, rows: Ints) -> Ints:
    cells = one_spelling(cells_under(table, column)[rows])
    if (empty := rows[cells.equals("")]).size:
        cause = _("“%(column)s” is empty here. Fill in every row.", column=table.header[column])
        raise table.error(cause, row=empty[0])
    return numbered(cells.codes)


def _numbers(table: Table, column: int, rows: Ints) -> Floats:
    numbers = np.asarray(cells_under(table, column)[rows].each(to_number), dtype=float)
    if (wrong := rows[np.isnan(numbers)]).size:
        row = int(wrong[0])
        cell, name = table.rows[row][column], table.header[column]
        cause = _("“%(cell)s” under “%(name)s” is not a number.", cell=cell, name=name)
        raise table.error(cause, row=row)
    return numbers


def _notices(judgments: Observations, item: Ints) -> list[str]:
    if judgments.page is None:
        return [
            _(
                "No column names the items, so every row counts as an item of its own. If raters "
                "shared items, name their column, or the intervals may be too narrow."
            )
        ]
    keys = judgments.rater, judgments.page, item, judgments.level, *judgments.others.values()
    again = len(item) - count_of(*keys)
    said = _("Answers that repeat a rater, an item and a level, and all count: %(n)d.", n=again)
    return [said] if again else []
