"""Anyone's table of paired comparisons, or a pairwise study's raw export, as preferences."""

from dataclasses import replace
from typing import NamedTuple

from assessment.errors import Advice
from assessment.files.cells import Cells
from assessment.files.rating_export import further_columns
from assessment.files.ratings.column_roles import (
    ABOUT_ROWS,
    DESCRIPTIONS,
    ITEM,
    RATER,
    TableLayout,
)
from assessment.files.ratings.item_doubts import check_names, which_question
from assessment.files.ratings.opening import Opened, one_question, settled
from assessment.files.ratings.rating_tables import read_study
from assessment.files.ratings.reading import Reading
from assessment.files.ratings.table_columns import cells_under, one_spelling
from assessment.files.ratings.table_options import TableOptions, joined
from assessment.files.tables import Table, fold, is_missing, plain, quoted, unpadded
from assessment.judgments import Column
from assessment.language import gettext as _
from assessment.records import PREFERENCES, RatingStudy, Scale
from assessment.statistics.arrays import Ints
from assessment.statistics.inference.contrasts import MAX_LEVELS

_COUNTS = ("count", "counts", "n", "weight", "freq", "frequency")


class PairColumns(NamedTuple):
    left: str
    right: str
    choice: str


class PairTable(NamedTuple):
    study: RatingStudy
    question: Scale
    reading: Reading
    #: How the table was read, and what the reader must know about it.
    sentences: list[str]
    notices: list[str]


def read_pairs(opened: Opened, columns: PairColumns) -> PairTable:
    if further_columns(opened.table.header):
        return _from_export(opened)
    table, options = one_question(opened.table, opened.options), opened.options
    left, right, choice = (table.index(name) for name in columns)
    if len({left, right, choice}) < len(columns):
        raise table.error(_("left, right and choice must be three different columns."))
    free = {*range(len(table.header))} - {left, right, choice, *table.matching(options.ignore)}
    _check_not_counted(table, options, free)
    rater = table.index(options.rater) if options.rater else table.find(*RATER, among=free)
    found = table.find(*DESCRIPTIONS["page"], *ITEM, among=free - {rater})
    item = table.matching(options.item) or ([] if found is None else [found])
    check_names(table, item, rater)
    free -= {rater, *item}
    about = {key: i for key in ABOUT_ROWS if (i := table.find(key, among=free)) is not None}
    if options.questions:
        about["question"] = table.index(options.questions)
    table = _by_sides(table, left, right, choice)
    used = [table.header[i] for i in (left, right, *item)]
    stated = replace(options, scale=",".join(PREFERENCES), level="nominal", by=used, item=())
    stated = replace(stated, questions=options.questions or "question")
    reading = read_study(Opened(table, stated, TableLayout("long", [], rater, [choice], about)))
    if len(reading.study.questions) > 1:
        raise which_question(table, [question.key for question in reading.study.questions])
    rows, judgments = reading.rows, reading.study.judgments
    sides = {
        "left": cells_under(table, left)[rows],
        "right": cells_under(table, right)[rows],
    }
    judgments = judgments.with_columns(**sides, page=_items(table, item, rows))
    if rater is None:
        judgments = judgments.with_columns(rater=judgments["item"])
    study = replace(reading.study, judgments=judgments)
    rivals = {*study.main["left"].present, *study.main["right"].present}
    if not 1 < len(rivals) <= MAX_LEVELS:
        cause = _("the pairs that count must name from 2 to %(most)d methods.", most=MAX_LEVELS)
        raise table.error(cause)
    sentences = [
        _(
            "Comparisons: %(count)d, between %(methods)s.",
            count=len(study.main),
            methods=quoted(sorted(rivals)),
        )
    ]
    if rater is not None:
        said = {"count": study.main.count("rater"), "column": table.titles([rater])}
        sentences.append(_("Raters: %(count)d, named by %(column)s.", **said))
    if item:
        said = {"count": study.main.count("page"), "column": table.titles(item)}
        sentences.append(_("Items: %(count)d, named by %(column)s.", **said))
    sentences += reading.omissions()
    return PairTable(study, study.questions[0], reading, sentences, _notices(rater, item))


def _from_export(opened: Opened) -> PairTable:
    table, reading = opened.table, read_study(settled(opened))
    question = reading.study.asked_for("preference")
    if question is None or not reading.study.main.having(question=question.key):
        raise table.error(_("the export holds no preferences. A blind study withholds them."))
    return PairTable(reading.study, question, reading, reading.sentences, [])


def _check_not_counted(table: Table, options: TableOptions, free: set[int]) -> None:
    if (column := table.find(*_COUNTS, among=free)) is not None:
        title = table.header[column]
        cause = _("“%(column)s” may count comparisons. Give each a row of its own.", column=title)
        condition = _("If each row is one comparison:")
        advice = [Advice(condition, {"ignore": joined([*options.ignore, title])})]
        raise table.error(cause, "ignore", advice=advice)


def _by_sides(table: Table, left: int, right: int, choice: int) -> Table:
    """With one spelling for each method, and a choice that names the winner as its side."""
    names = list(one_spelling(Column.of([*table.column(left), *table.column(right)]), _bare))
    rows, alike = list(table.rows), set()
    for number, row in enumerate(rows):
        row[left], row[right] = names[number], names[len(rows) + number]
        if is_missing(row[choice]):
            continue
        if not row[left] or not row[right]:
            raise table.error(_("the pair lacks one of its two methods."), row=number)
        if row[left] == row[right]:
            alike.add(number)
        if fold(row[choice]) not in PREFERENCES:
            sides = {_bare(row[left]): "left", _bare(row[right]): "right"}
            row[choice] = sides.get(_bare(row[choice]), row[choice])
    note = _("Left out: pairs of a method with itself (%(count)d).")
    return replace(table, rows=Cells.of(rows, table.lines)).without(alike, note)


def _bare(name: str) -> str:
    return unpadded(plain(name))


def _items(table: Table, columns: list[int], rows: Ints) -> Column:
    names = [" / ".join(map(_bare, cells)) for cells in table.rows.under(columns).where(rows)]
    if columns and (
        empty := [row for row, name in zip(rows, names, strict=True) if not name.strip(" /")]
    ):
        cause = _("the answer has no item or no rater. Fill in every row.")
        raise table.error(cause, row=empty[0])
    return Column.of(names)


def _notices(rater: int | None, item: list[int]) -> list[str]:
    notices = []
    if rater is None:
        notices.append(
            _(
                "No column names the raters, so every row counts as a rater of its own. If anyone "
                "answered more than once, name their column, or the intervals may be too narrow."
            )
        )
    if not item:
        notices.append(
            _(
                "No column names the items, so every row counts as an item of its own. If raters "
                "shared items, name their column, or the intervals may be too narrow."
            )
        )
    return notices
