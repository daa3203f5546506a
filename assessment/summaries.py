"""The rows and columns that people compute from their answers, and keep in the same table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from statistics import fmean, median, multimode, pstdev, pvariance, stdev, variance
from typing import NamedTuple

from assessment.errors import AssessmentError
from assessment.language import gettext as _
from assessment.tables import Table, fold, is_missing, numbers_in, to_number

#: Titles that are nobody's name, as `fold` gives them.
SUMMARIES = (
    *("total", "grandtotal", "sum", "mean", "average", "avg", "median", "stdev", "std"),
    *("summe", "gesamt", "ergebnis", "gesamtergebnis", "mittelwert", "durchschnitt"),
    *("somme", "totalgénéral", "moyenne", "médiane", "écarttype"),
    *("합계", "총계", "총합계", "총점", "평균", "표준편차"),
)

_Statistic = Callable[[list[float]], Iterable[float]]
# These titles count only where the numbers bear them out: Max and M.D. may be raters.
_TITLES: dict[str, _Statistic] = {
    "mean average avg m mw ø mittelwert durchschnitt moyenne moy 평균": lambda x: [fmean(x)],
    "median md mdn médiane 중앙값": lambda x: [median(x)],
    "mode modus modalwert 최빈값": multimode,
    "min minimum 최소 최솟값 최소값": lambda x: [min(x)],
    "max maximum 최대 최댓값 최대값": lambda x: [max(x)],
    "range spread diff difference spannweite étendue 범위 차이": lambda x: [max(x) - min(x)],
    "sd s std stdev stddev standarddeviation stabw standardabweichung écarttype 표준편차": (
        lambda x: [stdev(x), pstdev(x)]
    ),
    "σ": lambda x: [stdev(x), pstdev(x), sum(x)],
    "var variance varianz 분산": lambda x: [variance(x), pvariance(x)],
    "se sem standarderror 표준오차": lambda x: [stdev(x) / len(x) ** 0.5],
    "n count anzahl nombre 개수": lambda x: [len(x)],
}
_STATISTICS = {fold(title): rule for titles, rule in _TITLES.items() for title in titles.split()}
_INITIALS = 3
_MOST_ROWS = 15
_SAMPLE = 1000


class _Match(NamedTuple):
    """A row or a column whose every number is the statistic that its title names."""

    title: str
    #: Whether those numbers could as well be answers.
    is_doubtful: bool


def without_summary_rows(table: Table) -> Table:
    """The table without the rows of totals, means and the like that stand below its data."""
    rows = table.rows
    ending = range(len(rows) - 1, max(0, len(rows) - _MOST_ROWS), -1)
    # A row with one cell is a remark, and may stand among them.
    filled = (row for row in ending if sum(map(bool, rows[row])) > 1 or _title(rows[row]))
    titled = sorted(takewhile(lambda row: _title(rows[row]), filled))
    for cut in titled:
        title = _title(rows[cut])
        found = {row: _summary_row(rows[row], rows[:cut]) for row in titled if row >= cut}
        if not found[cut] or sum(title in row for row in rows) > 1:
            continue
        for row, match in found.items():
            if not match or (match.is_doubtful and len(found) == 1 and not _is_total(title)):
                raise _doubt(table, _title(rows[row]), row=row)
        return replace(table, rows=rows[:cut])
    return table


def without_summary_columns(table: Table, columns: Sequence[int]) -> list[int]:
    """Those of a wide table's columns that do not follow from the others."""
    found = dict.fromkeys(i for i in columns if _key(table.header[i]) in _STATISTICS)
    rows = table.rows[:_SAMPLE]
    while found:
        raters = [i for i in columns if i not in found]
        given = [[row[i] for i in raters] for row in rows]
        matches = {i: _match(table.header[i], [row[i] for row in rows], given) for i in found}
        only, *others = matches.values()
        if only and not others and only.is_doubtful and len(_key(only.title)) <= _INITIALS:
            raise _doubt(table, only.title, "raters")
        if all(matches.values()):
            break
        # The first that follows from nothing is a rater, whom the later ones may take in.
        del found[next(i for i, match in matches.items() if not match)]
    return [i for i in columns if i not in found]


def _doubt(table: Table, title: str, *settings: str, row: int | None = None) -> AssessmentError:
    cause = _(
        "“%(name)s” may be computed from the other answers. Remove it if so, or else rename it.",
        name=title,
    )
    return table.error(cause, *settings, row=row)


def _key(title: str) -> str:
    return fold(title).replace(".", "").removesuffix(":")


def _is_total(title: str) -> bool:
    return fold(title).rstrip(":s") in SUMMARIES


def _texts(row: list[str]) -> list[str]:
    return [cell for cell in row if not is_missing(cell) and to_number(cell) is None]


def _title(row: list[str]) -> str:
    """The row's first text, if it is what a summary is called."""
    return next(
        (text for text in _texts(row)[:1] if _is_total(text) or _key(text) in _STATISTICS), ""
    )


def _match(title: str, cells: Iterable[str], sources: Iterable[list[str]]) -> _Match | None:
    pairs = zip(map(to_number, cells), map(numbers_in, sources), strict=True)
    known = [(value, given) for value, given in pairs if value is not None and len(given) > 1]
    statistic = _STATISTICS.get(_key(title))
    # Among answers that are all the same, one more is no sign of anything.
    if not statistic or all({value} == set(given) for value, given in known):
        return None
    # At least one decimal, or a rater who keeps to the middle would pass for a rounded mean.
    places = next((n for n in range(1, 9) if all(round(v, n) == round(v, 9) for v, _x in known)), 9)
    rounding = 0.51 / 10**places
    if any(min(abs(value - x) for x in statistic(given)) > rounding for value, given in known):
        return None
    answers = {x for _value, given in known for x in given}
    unseen, low, high = {value for value, _given in known} - answers, min(answers), max(answers)
    return _Match(title, all(x.is_integer() and low <= x <= high for x in unseen))


def _summary_row(row: list[str], above: list[list[str]]) -> _Match | None:
    """An item may be called "total" too, but it holds answers like those above it."""
    title, numbered = _title(row), (i for i, cell in enumerate(row) if to_number(cell) is not None)
    columns = {i: [other[i] for other in above] for i in numbered}
    is_new = (row[i] not in cells and _is_computed(row[i], cells) for i, cells in columns.items())
    # A number before the title may be an item's, which is always new. Other texts may be answers.
    is_bare = _texts(row) == [next(filter(None, row))]
    if _is_total(title) and is_bare and (not columns or any(is_new)):
        return _Match(title, is_doubtful=False)
    return _match(title, (row[i] for i in columns), columns.values())


def _is_computed(cell: str, above: list[str]) -> bool:
    """A whole number near those above it is one more answer, unless it follows from them."""
    value, numbers = to_number(cell) or 0.0, numbers_in(above)
    if not numbers or not value.is_integer() or value > 2 * max(numbers):
        return True
    return value in {sum(numbers), len(numbers), round(fmean(numbers)), median(numbers)}
