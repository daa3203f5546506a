"""A table of human scores beside automatic metrics, split into the groups to compare."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from assessment.alignment import Alignment
from assessment.answers import Answers, encode
from assessment.language import gettext as _
from assessment.layouts import RATER, TableOptions, find_layout
from assessment.rating_tables import item_names, one_spelling, read_study
from assessment.records import Question, RatingStudy
from assessment.tables import Table


@dataclass(frozen=True)
class Group:
    by: dict[str, str]
    alignment: Alignment


def read_groups(
    table: Table, options: TableOptions, by: Sequence[str]
) -> tuple[RatingStudy, list[Group]]:
    """`options.value` is the human score. Where the table names raters, their consensus is used."""
    if not (options.value and options.metrics):
        raise table.error(_("name the column of human ratings and the columns of metrics."))
    if not options.rater and table.find(*RATER) is None:
        table, options = _one_item_a_row(table, options)
    options = replace(options, level=options.level or "interval")
    layout = find_layout(table, options)
    study = read_study(table, options, layout)
    answers = Answers.of(_scored_question(table, study), study.main)
    if not len(answers.item):
        raise table.error(_("the table holds no answers."))
    columns = [one_spelling(table.column(table.index(name))) for name in by]
    values_of: dict[str, tuple[str, ...]] = {}
    for row, item in enumerate(item_names(table, layout)):
        values = tuple(column[row] for column in columns)
        if values_of.setdefault(item, values) != values:
            cause = _("item %(item)s is in two groups. Group by what describes items.", item=item)
            raise table.error(cause, row=row)
    keys = ["\n".join(values_of[rating.item]) for rating in answers.about]
    present = set(keys)
    known = [key for key in dict.fromkeys(map("\n".join, values_of.values())) if key in present]
    alignment, group = Alignment.of_items(answers), encode(keys, known)
    return study, [
        Group(dict(zip(by, key.split("\n"), strict=False)), alignment.where(group == number))
        for number, key in enumerate(known)
    ]


def _one_item_a_row(table: Table, options: TableOptions) -> tuple[Table, TableOptions]:
    rows = [[*row, str(number), "human"] for number, row in enumerate(table.rows, 1)]
    numbered = replace(table, header=[*table.header, "(row)", "(rater)"], rows=rows)
    return numbered, replace(options, item=["(row)"], rater="(rater)")


def _scored_question(table: Table, study: RatingStudy) -> Question:
    scored = [question for question in study.questions if question.scores]
    if len(scored) != 1:
        keys = ", ".join(question.key for question in study.questions)
        raise table.error(
            _("name one question that has scores. The questions are: %(keys)s.", keys=keys),
            "question",
        )
    return scored[0]
