"""Refuses a layout that is not stated or looks wrong, and says which options would settle it.

A doubt never decides. Each yields only to the option that answers it, so that following one
piece of advice hides no other doubt.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from scipy.special import chdtri

from assessment.errors import Advice, AssessmentError
from assessment.files.ratings.column_doubts import (
    alike_columns,
    check_columns,
    check_last_rows,
    check_rater_rows,
    first_may_be_answers,
    naming,
)
from assessment.files.ratings.column_roles import (
    DESCRIPTIONS,
    EITHER,
    ITEM,
    KNOWN,
    RATER,
    TableLayout,
    find_layout,
    stated_kind,
)
from assessment.files.ratings.table_columns import cells_under, count_rows, recurs
from assessment.files.ratings.table_options import ANSWERS, Kind, TableOptions
from assessment.files.tables import Table, fold, is_missing, plain, to_number
from assessment.language import gettext as _

TIMESTAMP = re.compile(r"\d+[./-] ?\d+[./-] ?\d+\D{1,5}\d+:\d\d")
_RATERS, _ITEMS = 2, -2
# How much names sound like those of raters rather than items. Any others get 0.
_SOUNDS = {
    rf"({'|'.join(RATER)}|expert|respondent)([\W_\d].*|[a-z])|r\d+|.+@.+": _RATERS,
    rf"({'|'.join(ITEM)}|question|image|img|.*map|page|doc|stim|[iq])[_ ]?\d+": _ITEMS,
    r".+\.\w{3,4}|.*\?.*|(\S+ ){4}.*": _ITEMS,
    r".*\d.*": -1,
}
_CATEGORY = re.compile(r"yes|no|true|false|.*(poor|fair|good|bad|agree)|(posi|nega)tive|neutral")
_ITEM_TITLES = {*ITEM, *DESCRIPTIONS["page"]} - EITHER
_SAMPLE = 1000


def check_layout(table: Table, layout: TableLayout, options: TableOptions) -> None:
    check_last_rows(table, layout, options)
    if layout.kind == "long":
        # Beside metrics, one human score to a row needs no raters.
        if layout.rater is not None or not options.metrics:
            _check_long(table, layout, options)
        return
    if not options.layout:
        _check_shape(table, layout, options)
    if not getattr(options, ANSWERS[layout.kind]):
        check_columns(table, layout, options)
        if layout.kind == "counts":
            _check_no_shares(table, layout.values)
    if layout.kind == "raters-in-rows" and layout.rater is not None:
        check_rater_rows(table, layout.rater, options)
    for column in layout.values:
        table.index(table.header[column])  # Refuses a name that two columns share.
    if len(layout.values) < (1 if layout.kind == "raters-in-rows" else 2):
        cause = _("a table needs the answers of two or more raters.")
        raise _listing(table, cause, ANSWERS[layout.kind], "layout")


def _check_shape(table: Table, layout: TableLayout, options: TableOptions) -> None:
    """For a table that no option describes, and that would have its raters in columns."""
    columns = alike_columns(table, layout.values)[0] or layout.values
    titles = [table.header[i] for i in columns]
    has_names = layout.item and not first_may_be_answers(table, layout, options)
    names = [row[layout.item[0]] for row in table.rows[:_SAMPLE]] if has_names else []
    is_stated = stated_kind(table, options) is not None
    down = _RATERS if fold(table.header[0]) in RATER else _sound(names)
    if is_stated and _sound(titles) == _RATERS > down:
        return
    categories = find_layout(table, options, "counts").values
    kinds: list[Kind] = []
    if len(names) > 1 and set(map(fold, names)) == set(map(fold, table.header[1:])):
        cause = _("this sets one rater against another. Give their answers.")
    elif down != _RATERS and (_has_counts(table, columns) or _has_counts(table, categories)):
        cause, kinds = _("the cells look like counts of raters, not answers."), ["counts"]
        _check_no_shares(table, columns)
    elif not is_stated and _has_no_header(table):
        cause = _("the first row holds answers. Add a header or, if it is one, give the layout.")
    else:
        if _may_be_long(table, layout):
            _check_long(table, find_layout(table, options, "long"), options)
        cause, kinds = _direction(table, titles, names, down)
        if options.item or (is_stated and kinds[0] == "raters-in-columns"):
            return
    raise table.error(cause, "layout", advice=[stating(table, options, kind) for kind in kinds])


def _direction(
    table: Table, titles: list[str], names: list[str], down: int
) -> tuple[str, list[Kind]]:
    """Where the raters may be, the likelier first.

    Swapping the rows and columns reverses each comparison, so that of a table and its transpose
    at most one has the columns first.
    """
    across = _sound(titles)
    if across - down <= -3 or across == _ITEMS < down or TIMESTAMP.match(table.rows[0][0]):
        return _("each row seems to be a rater, not an item."), ["raters-in-rows"]
    is_counted = bool(names) and all(map(str.isdecimal, names))
    are_rows_items = down == _ITEMS or (across == 0 and is_counted)
    is_flat = len(titles) >= len(table.rows) and not are_rows_items
    if across < down or across == _ITEMS or is_flat or all(map(str.isdecimal, titles)):
        return _("each row may be a rater, not an item."), ["raters-in-rows", "raters-in-columns"]
    cause = _("the header does not say whether the raters are the columns or the rows.")
    if down == _ITEMS or across == _RATERS:
        return cause, ["raters-in-columns"]
    return cause, ["raters-in-columns", "raters-in-rows"]


def stating(table: Table, options: TableOptions, kind: Kind) -> Advice:
    conditions = {
        "raters-in-columns": _("If each column is a rater and each row an item:"),
        "raters-in-rows": _("If each row is a rater and each column an item:"),
        "counts": _("If each column is an answer, and a cell says how many raters gave it:"),
    }
    layout = find_layout(table, options, kind)
    columns = [0, *layout.values]
    is_first_alike = first_may_be_answers(table, layout, options) and recurs(table, [0])
    if is_first_alike and alike_columns(table, columns) == [columns]:
        return Advice(conditions[kind], {ANSWERS[kind]: naming(table, columns)})
    return Advice(conditions[kind], {"layout": kind})


def _check_long(table: Table, layout: TableLayout, options: TableOptions) -> None:
    def crossing(known: list[int]) -> list[int]:
        """The columns that, with the known ones, tell every row apart."""
        taken = {*known, *table.matching(options.metrics)}
        spare = (i for i in range(len(table.header)) if i not in taken)
        others = (i for i in spare if fold(table.header[i]) not in KNOWN or i not in layout.values)
        return [i for i in others if recurs(table, [i]) and not recurs(table, [*known, i])]

    if layout.rater is None:
        cause = _("name the column that says who answered.")
        columns = crossing(layout.item or [0])
        if not layout.item and recurs(table, [0]):
            columns.append(0)
        # Beside a `stimulus`, the `subject` is who answered.
        if not options.item and any(fold(table.header[i]) in _ITEM_TITLES for i in columns):
            columns = [i for i in layout.item if fold(table.header[i]) in EITHER]
        raise _ask(table, cause, _("If “%(column)s” names the raters:"), columns, "rater", "layout")
    is_named = options.item or any(fold(table.header[i]) in ITEM for i in layout.item)
    if not is_named and not (layout.item and recurs(table, layout.item)):
        if not recurs(table, [layout.rater]):
            advice = [] if options.value else [stating(table, options, "raters-in-rows")]
            cause = _("each row seems to be a rater, not an item.")
            raise table.error(cause, "layout", advice=advice)
        cause = _("name the columns that say what was rated.")
        columns = crossing([layout.rater])
        raise _ask(table, cause, _("If “%(column)s” names the items:"), columns, "item")
    is_plain = len(layout.values) == 1 and fold(table.header[layout.values[0]]) in KNOWN
    if not is_plain and not options.layout and not recurs(table, layout.item):
        cause = _("no item has two rows. Say which columns are raters.")
        raise _listing(table, cause, "raters", "layout")
    if len(layout.values) != 1:
        raise no_value(table, layout.values)


def no_value(table: Table, columns: list[int]) -> AssessmentError:
    cause = _("name the column of answers.")
    return _ask(table, cause, _("If “%(column)s” holds the answers:"), columns, "value")


def _ask(
    table: Table, cause: str, condition: str, columns: list[int], *names: str
) -> AssessmentError:
    """Advises each of the columns for the first of the options `names`."""
    titles = (table.header[i] for i in columns[:4])
    advice = [Advice(condition % {"column": title}, {names[0]: title}) for title in titles]
    return _listing(table, cause, *names, advice=advice)


def _listing(
    table: Table, cause: str, *names: str, advice: Sequence[Advice] = ()
) -> AssessmentError:
    columns = _("The columns are: %(columns)s.", columns=", ".join(table.header[:30]))
    return table.error(f"{cause} {columns}", *names, advice=advice)


def _sound(names: Sequence[str]) -> int:
    for pattern, sound in _SOUNDS.items():
        if 2 * sum(bool(re.fullmatch(pattern, plain(name))) for name in names) > len(names):
            return sound
    return 0


def _has_counts(table: Table, columns: Sequence[int]) -> bool:
    """Raters' answers rise and fall together; counts share out a total that hardly varies."""
    rows = table.rows.where(slice(_SAMPLE)).under(columns)
    cells = cells_under(replace(table, rows=rows), *range(len(columns)))
    numbers = {cell: to_number(cell) if cell else 0.0 for cell in cells.names}
    if len(columns) < 2 or not all(n is not None and n >= 0 for n in numbers.values()):
        return False
    if sum(bool(_CATEGORY.fullmatch(plain(table.header[i]))) for i in columns) > 1:
        return True
    counts, is_filled = cells.each(numbers.get).reshape(len(rows), -1), rows.codes > 0
    totals, are_whole = counts.sum(axis=1), not (counts % 1).any()
    if len(columns) == 2 and set(totals) <= {1, 3} and are_whole:
        return False  # Two raters who never agree on two points.
    # The variance of the totals, had raters filled the same cells by chance.
    usual = is_filled * (counts.sum(axis=0) / is_filled.sum(axis=0).clip(1))
    by_chance = usual.sum(axis=1).var() + (counts - usual).var(axis=0).sum()
    share = 0.01
    if 0 in numbers.values() and is_filled.all():
        share = 0.8
    elif are_whole and (freedom := len(rows) - 1):
        # Such raters would stay below this in one table of a thousand.
        share = max(share, chdtri(freedom, 0.999) / freedom)
    return bool(totals.var() < share * by_chance)


def _check_no_shares(table: Table, columns: Sequence[int]) -> None:
    """As counts, percentages would make a hundred raters of any number."""
    totals = (sum(to_number(row[i]) or 0 for i in columns) for row in table.rows[:_SAMPLE])
    if all(abs(total - 1) < 0.03 or abs(total - 100) < 3 for total in totals):
        cause = _(
            "the cells look like shares. Turn them into counts of raters or, if they are, "
            "say which columns hold them."
        )
        raise table.error(cause, "categories", "layout")


def _has_no_header(table: Table) -> bool:
    titles = [title for title in table.header[1:] if not title.startswith("column ")]
    titles = [title for title in titles if not is_missing(title)]
    numbers = list(map(to_number, titles))
    if numbers in ([*range(len(titles))], [*range(1, len(titles) + 1)]):
        return not any(map(str.isalpha, table.header[0])) or not titles
    answers = set(
        map(plain, table.rows.where(slice(_SAMPLE)).distinct(range(1, len(table.header))))
    )
    return None not in numbers or answers.issuperset(map(plain, titles))


def _may_be_long(table: Table, layout: TableLayout) -> bool:
    """Whether items cross with another column, as they do with raters."""
    has_known = any(fold(table.header[i]) in KNOWN for i in layout.values)
    if len(layout.values) > 2 and not has_known:
        return False
    if has_known and any(fold(table.header[i]) in EITHER for i in layout.item):
        return recurs(table, layout.item)
    described = [*layout.item, *layout.descriptions.values()]
    half = len(table.rows) / 2
    few = [i for i in (*layout.item, *layout.values) if count_rows(table, [i]) <= half]
    if not layout.item or layout.item[0] not in few or not recurs(table, described):
        return False
    return any(not recurs(table, [*described, i]) for i in few)
