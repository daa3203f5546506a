"""Which columns of a rating table hold the items, the raters and the answers."""

import csv
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import get_args

from assessment.answer_columns import answer_columns, answers_in, shares_answers
from assessment.errors import AssessmentError
from assessment.language import gettext as _
from assessment.records import Level
from assessment.scales import meaning
from assessment.tables import Table, fold, is_missing, numbers_in

ITEM = (
    *("item", "item id", "unit", "unit id", "subject", "subject id", "task", "task id", "sample"),
    *("sample id", "instance id", "stimulus", "항목", "문항"),
)
ROW_ID = ("id", "no", "#", "index", "nr", "n°", "번호", "순번", "연번")
RATER = (
    *("rater", "rater id", "annotator", "annotator id", "coder", "coder id", "judge", "worker"),
    *("worker id", "participant", "participant id", "user", "user id", "reviewer", "assessor"),
    *("observer", "evaluator", "labeler", "labeller", "rater name", "annotator name", "평가자"),
    *("평정자", "작업자", "bewerter", "beurteiler", "évaluateur", "annotateur"),
)
VALUE = (
    *("value", "rating", "score", "label", "answer", "response", "judgment", "judgement"),
    *("grade", "annotation", "code", "값", "점수", "평가", "평점", "bewertung", "wert", "valeur"),
)
#: Columns that describe a judgment, by the name that the raw export gives them.
DESCRIPTIONS = {
    "page": ("page", "page id", "document", "document id", "doc", "doc id", "image", "image id"),
    "target": ("target", "class", "field"),
    **{
        name: (name,)
        for name in (
            *("method", "layer", "model", "role", "question", "group", "condition", "correct"),
            *("expected", "seconds", "simulated", "excluded", "applicable", "level", "scale"),
        )
    },
}
KNOWN_HEADERS = ("id", *ITEM, *RATER, *VALUE, *DESCRIPTIONS["page"])


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """What the owner of a table can say where it is ambiguous. All of it is optional.

    A list of columns may also be given as one string, with commas.
    """

    #: The columns that together name an item.
    item: Sequence[str] = ()
    #: Long form: the column of raters and that of their answers.
    rater: str | None = None
    value: str | None = None
    #: Wide form: the columns that are raters.
    raters: Sequence[str] = ()
    #: The column that says which items share a page.
    page: str | None = None
    #: Columns of automatic metrics to hold against the raters.
    metrics: Sequence[str] = ()
    question: str | None = None
    scale: str | None = None
    level: Level | None = None
    #: Which of a rater's answers to one item counts: `first` or `last`.
    duplicates: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for name in ("item", "raters", "metrics"):
            object.__setattr__(self, name, column_names(getattr(self, name)))
        for name, known in ("level", get_args(Level)), ("duplicates", ("first", "last")):
            if getattr(self, name) not in (None, *known):
                raise AssessmentError(
                    _("%(name)s must be one of %(known)s.", name=name, known=", ".join(known))
                )


def column_names(names: str | Sequence[str]) -> list[str]:
    """From a list, or from `a, b`, where a name with a comma goes in quotation marks."""
    if isinstance(names, str):
        names = next(csv.reader([" ".join(names.split())], skipinitialspace=True), [])
    return list(dict.fromkeys(name.strip() for name in names if name.strip()))


@dataclass(frozen=True)
class Layout:
    """Column indices. A wide table has no `rater`, and one of `values` for each rater."""

    item: list[int]
    rater: int | None
    values: list[int]
    descriptions: dict[str, int]
    #: Wide form: the columns that were not taken for raters, though they might be.
    left_out: Sequence[int] = ()


def find_layout(table: Table, options: TableOptions) -> Layout:
    named = [options.rater, options.value, *options.raters, *options.metrics]
    taken = {table.index(name) for name in named if name}
    rater = _rater_column(table, options)
    found = {key: table.find(*names) for key, names in DESCRIPTIONS.items()}
    descriptions = {k: i for k, i in found.items() if i is not None and i not in taken}
    if options.page:
        descriptions["page"] = table.index(options.page)
    row_ids = [i for i in map(table.find, ROW_ID) if i is not None and i not in taken]
    if rater is None:
        # In a wide table, NR is as likely to be a rater's initials.
        row_ids = [i for i in row_ids if i != table.find("nr") or _is_unique(table.column(i))]
    item = _item_columns(table, options, descriptions, rater, taken, next(iter(row_ids), None))
    if item == [descriptions.get("question")]:
        del descriptions["question"]
    free = [i for i in range(len(table.header)) if i not in {*item, rater}]
    if rater is not None:
        value = _value_column(table, options, free)
        return Layout(item, rater, [value], {k: i for k, i in descriptions.items() if i != value})
    if options.raters:
        return Layout(item, None, [table.index(name) for name in options.raters], descriptions)
    described = set(descriptions.values())
    values = _rater_columns(table, [i for i in free if i not in {*described, *taken, *row_ids}])
    unused = (i for i in free if i not in {*values, *taken} and answers_in(table, [i]))
    left_out = [i for i in unused if i not in described or shares_answers(table, i, values)]
    return Layout(item, None, values, descriptions, left_out)


def _rater_column(table: Table, options: TableOptions) -> int | None:
    if options.raters:
        return None
    if options.rater or options.value:
        return table.index(*([options.rater] if options.rater else RATER))
    rater = table.find(*RATER)
    if rater in [table.index(name) for name in options.item]:
        return None
    has_value, is_long = table.find(*VALUE) is not None, _is_long(table)
    if rater is None and len(table.header) == 3 and (has_value or is_long):
        if is_long and table.find(*ITEM, *DESCRIPTIONS["page"]) == 0 and table.find(*VALUE) == 2:
            return 1
        raise table.error(_("name the column of raters, which says who answered."), "rater")
    # In a wide table a rater may be called "Reviewer"; that column holds answers, not names.
    if rater is not None and not has_value and not is_long:
        others = [i for i in range(1, len(table.header)) if i != rater]
        return None if shares_answers(table, rater, others) else rater
    return rater


def _is_long(table: Table) -> bool:
    """Whether the first two columns cross, as items and raters do: names recur, but no pair."""
    pairs, rest = [tuple(row[:2]) for row in table.rows], range(1, len(table.header))
    return (
        all(2 * len(set(names)) <= len(pairs) for names in zip(*pairs, strict=True))
        and _is_unique(pairs)
        and not answers_in(table, [0]) <= answers_in(table, rest)
    )


def _either(table: Table, column: int) -> AssessmentError:
    cause = _(
        "the column “%(column)s” could hold items or a rater's answers. "
        "Name the raters' columns, or give the columns that name an item.",
        column=table.header[column],
    )
    return table.error(cause, "raters", "item")


def _item_columns(
    table: Table,
    options: TableOptions,
    descriptions: dict[str, int],
    rater: int | None,
    taken: set[int],
    row_id: int | None,
) -> list[int]:
    if options.item:
        return [table.index(name) for name in options.item]
    if (item := table.find(*ITEM)) is not None and item not in taken:
        return [item]
    if row_id is not None and (rater is None or not _is_unique(table.column(row_id))):
        return [row_id]
    if "page" in descriptions:
        parts = ("page", "model", "method", "layer", "target", "condition")
        return [descriptions[part] for part in parts if part in descriptions]
    if rater is None:
        return (
            [] if 0 in {*taken, *descriptions.values()} or options.raters else _first_column(table)
        )
    rest = [
        i for i in range(len(table.header)) if i not in {rater, row_id, table.find(*VALUE), *taken}
    ]
    if not rest and row_id is None:
        raise table.error(
            _("give the columns that name an item, which say what was rated."), "item"
        )
    return rest[:1] if rest or row_id is None else [row_id]


def _first_column(table: Table) -> list[int]:
    """An unfamiliar first column of a wide table: `[0]` if it names the items, else none."""
    stems = [fold(title).rstrip("0123456789") for title in table.header[:2]]
    cells = table.column(0)
    numbers = numbers_in(cells)
    is_counter = numbers in (list(range(len(cells))), list(range(1, len(cells) + 1)))
    if not table.header[0] or (is_counter and len(set(stems)) > 1):
        return [0]
    if len(set(stems)) == 1 or not all(number.is_integer() for number in numbers):
        return []
    if not _is_unique(cells):
        return [] if shares_answers(table, 0, range(1, len(table.header))) else [0]
    points = answers_in(table, range(1, len(table.header)))
    if not numbers or numbers == sorted(numbers) or len(numbers) > 2 * len(points):
        return [0]
    raise _either(table, 0)


def _value_column(table: Table, options: TableOptions, free: list[int]) -> int:
    if options.value:
        return table.index(options.value)
    named = [i for i in free if fold(table.header[i]) in VALUE]
    candidates = [i for i in named if fold(table.header[i]) == "value"] or named or free
    if len(candidates) != 1:
        raise table.error(
            _(
                "name the column of answers or, if each row is a rater, transpose the table. "
                "The columns are: %(columns)s.",
                columns=", ".join(table.header[:30]),
            ),
            "value",
        )
    return candidates[0]


def _rater_columns(table: Table, free: list[int]) -> list[int]:
    columns = answer_columns(table, free)
    names = {meaning(table.header[i]) for i in columns if not is_missing(table.header[i])}
    is_named = not table.header[0] or table.find(*KNOWN_HEADERS) is not None
    if names and names <= answers_in(table, columns) and not is_named and not _is_titled(table):
        raise table.error(
            _("the first row holds answers. Add a header, or name the raters' columns."), "raters"
        )
    for column in columns:
        table.index(table.header[column])  # Refuses a name that two columns share.
    if len(columns) < 2:
        raise table.error(
            _(
                "a table needs a column for each of two or more raters, or the columns item, "
                "rater and value. Its columns are: %(columns)s. "
                "Name the raters' columns, or the columns of items, raters and answers.",
                columns=", ".join(table.header[:30]),
            ),
            "raters",
            "item",
            "rater",
            "value",
        )
    return columns


def _is_titled(table: Table) -> bool:
    """Whether the first column has a word above items that are all numbered, as in `photo,1,2`."""
    has_digit = [any(map(str.isdigit, cell)) for cell in (table.header[0], *table.column(0))]
    return not has_digit[0] and all(has_digit[1:]) and _is_unique(table.column(0))


def _is_unique(cells: Sequence[Hashable]) -> bool:
    return len(set(cells)) == len(cells)
