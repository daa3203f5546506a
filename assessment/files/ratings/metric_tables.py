"""A table of human scores beside automatic metrics, split into the groups to compare."""

from dataclasses import dataclass, replace

import numpy as np

from assessment.files.ratings.item_doubts import check_rows_are_items, which_question
from assessment.files.ratings.opening import Opened, settled
from assessment.files.ratings.rating_tables import read_study
from assessment.files.ratings.reading import Reading
from assessment.files.ratings.table_columns import cells_under, item_names, one_spelling
from assessment.files.tables import Table
from assessment.language import gettext as _
from assessment.records import RatingStudy, Scale
from assessment.statistics.alignment import Alignment
from assessment.statistics.answers import Answers


@dataclass(frozen=True)
class MetricGroup:
    by: dict[str, str]
    alignment: Alignment


def read_groups(opened: Opened) -> tuple[Reading, list[MetricGroup]]:
    """The answers are the human score. Where the table names raters, their consensus is used."""
    table, options, layout = opened
    if not (options.value and options.metrics):
        raise table.error(_("name the column of human ratings and the columns of metrics."))
    options, by = replace(options, level=options.level or "interval"), options.by
    if layout.rater is None:
        check_rows_are_items(table, layout, table.matching([*options.metrics, *by]))
        # Whatever the other columns say, each row is an item and answers the same question.
        described = {k: i for k, i in layout.descriptions.items() if k != "question"}
        kept = layout.descriptions if options.question or options.questions else described
        layout = replace(layout, item=[], descriptions=kept)
    reading = read_study(settled(Opened(table, options, layout)))
    table, study = reading.opened.table, reading.study
    answers = Answers.of(_scored_question(table, study), study.main)
    if not len(answers.item):
        raise table.error(_("the table holds no answers."))
    columns = [list(one_spelling(cells_under(table, table.index(name)))) for name in by]
    values_of: dict[str, tuple[str, ...]] = {}
    for row, item in enumerate(item_names(table, layout)):
        values = tuple(column[row] for column in columns)
        if values_of.setdefault(item, values) != values:
            cause = _("item %(item)s is in two groups. Group by what describes items.", item=item)
            raise table.error(cause, row=row)
    of_items = [values_of[item] for item in answers.about["item"]]
    place = {values: number for number, values in enumerate(dict.fromkeys(values_of.values()))}
    alignment, group = Alignment.of_items(answers), np.array([place[own] for own in of_items])
    return reading, [
        MetricGroup(dict(zip(by, values, strict=True)), alignment.where(group == number))
        for values, number in place.items()
        if number in group
    ]


def _scored_question(table: Table, study: RatingStudy) -> Scale:
    scored = [question for question in study.questions if question.scores]
    if len(scored) != 1:
        raise which_question(table, [question.key for question in study.questions])
    return scored[0]
