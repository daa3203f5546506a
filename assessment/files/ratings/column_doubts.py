"""Refuses a column or a row that may hold something other than answers."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, filterfalse, takewhile
from statistics import fmean
from string import ascii_lowercase
from typing import Any

import numpy as np

from assessment.errors import Advice
from assessment.files.cells import Cells
from assessment.files.ratings.column_roles import KNOWN, TableLayout, is_numbered_rater
from assessment.files.ratings.scales import MARKS, meaning
from assessment.files.ratings.table_options import ANSWERS, TableOptions, joined
from assessment.files.tables import Table, fits, fold, is_missing, plain, quoted, to_number
from assessment.language import gettext as _

_STATISTIC = re.compile(
    r"\b(totals?|sum|overall|mean|average|avg|median|mode|m|md|mw|ø|s\.?d|std|stdev|sem|var|range"
    r"|min|max|m(in|ax)imum|n|count|deviation|varian(ce|z)|summe|gesamt\w*|mittelwert|durchschnitt"
    r"|somme|moyenne)\b|합계|총계|총점|평균|표준편차|중앙값|최[대소댓솟]"
)
_OTHER = re.compile(
    r"\b(id|no|nr|index|name|e-?mail|age|gender|notes?|comments?|remarks?|date|time|duration|order"
    r"|batch|round|split|year|length|difficulty|conf\w*|truth|gt|gold|reference|pred\w*|consensus"
    r"|final|majority|adjudicated|(dis)?agree(ment)?|diff\w*|pg|acs|iou)\b|^(column|unnamed:) \d+$"
)
# What differs within a family of titles: "map 1", "Quality [map A]", "Quality - map A".
_VARYING = re.compile(r"\[.*\]|(?<= - ).*|\d+")
_SAMPLE = 200
_ADVISED = 6
_ROUNDING = 0.051


def check_columns(table: Table, layout: TableLayout, options: TableOptions) -> None:
    """For a table whose columns of answers nobody has named."""
    option, first = ANSWERS[layout.kind], table.header[0]
    columns, groups = _grouped(table, layout, options)
    odd = _without(columns, groups[0])
    if len(columns) < 2 or (not odd and columns == layout.values):
        return
    request = {
        "raters": _("Say which columns are raters."),
        "items": _("Say which columns are items."),
        "categories": _("Say which columns are counts."),
    }
    advice = [
        Advice(
            _("If the answers are under %(columns)s:", columns=table.titles(group, 4)),
            {option: naming(table, group)},
        )
        for group in groups[:_ADVISED]
        # The group of two must not leave out three whose titles merely differ.
        if len(group) > 1 and len(group) * len(groups) * 2 >= len(columns)
    ]
    if not advice and layout.kind == "raters-in-rows":
        advice.append(Advice(_("If each row is one answer:"), {"layout": "long"}))
    if odd:
        cause = _("some columns are unlike the rest: %(columns)s.", columns=table.titles(odd))
    else:
        cause = _("“%(column)s” may hold answers, or name the rows.", column=first)
        names = "rater" if layout.kind == "raters-in-rows" else "item"
        advice.append(Advice(_("If “%(column)s” names the rows:", column=first), {names: first}))
    raise table.error(f"{cause} {request[option]}", option, advice=advice)


def doubted_columns(table: Table, layout: TableLayout, options: TableOptions) -> list[int]:
    columns, groups = _grouped(table, layout, options)
    return _without(columns, set(groups[0]).intersection(layout.values))


def _without(columns: list[int], others: Iterable[int]) -> list[int]:
    return list(filterfalse(set(others).__contains__, columns))


def _grouped(
    table: Table, layout: TableLayout, options: TableOptions
) -> tuple[list[int], list[list[int]]]:
    """The columns that may hold answers, and the groups among them that are alike."""
    columns = [0, *layout.values] if first_may_be_answers(table, layout, options) else layout.values
    if layout.kind == "counts":
        return columns, [[i for i in columns if not _STATISTIC.search(plain(table.header[i]))]]
    groups = alike_columns(table, columns)
    parts = _crossed(table, groups[0])
    if not parts:
        return columns, groups
    if layout.kind == "raters-in-rows":
        # The whole group is right where the titles pair images with methods.
        return columns, [*parts[: _ADVISED - 1], groups[0]]
    # In `kim_trust` and `trust_kim`, no rule says which word is the rater.
    return columns, [[]]


def _crossed(table: Table, columns: list[int]) -> list[list[int]]:
    """The columns by their titles' ends, if each end goes with each start: `map 1 [trust]`."""
    titles = (plain(table.captions.get(i) or table.header[i]) for i in columns)
    words = [tuple(re.findall(r"[^\W_]+", title)) for title in titles]
    for cut in range(1, min(map(len, words), default=0)):
        starts, ends = {title[:cut] for title in words}, {title[cut:] for title in words}
        if min(len(starts), len(ends)) > 1 and len(starts) * len(ends) == len(set(words)):
            parts = defaultdict(list)
            for column, title in zip(columns, words, strict=True):
                parts[title[cut:] if len(ends) <= len(starts) else title[:cut]].append(column)
            return list(parts.values())
    return []


def first_may_be_answers(table: Table, layout: TableLayout, options: TableOptions) -> bool:
    """Whether the first column was taken to name the rows for its place alone, and may not."""
    if layout.names != [0] or options.item or options.rater or fold(table.header[0]) in KNOWN:
        return False
    cells = [cell for cell in table.column(0) if cell]
    numbers = [number for cell in cells[:_SAMPLE] if (number := to_number(cell)) is not None]
    is_counter = all(number == numbers[0] + step for step, number in enumerate(numbers))
    return len(set(cells)) < len(cells) or not is_counter


def alike_columns(table: Table, columns: Sequence[int]) -> list[list[int]]:
    """The groups that are alike in their titles and cells: numbered raters, then the largest."""
    titles = {i: plain(table.captions.get(i) or table.header[i]) for i in columns}
    letters = set(takewhile(set(titles.values()).__contains__, ascii_lowercase))
    families = defaultdict(list)
    for i, title in titles.items():
        is_counted = title in letters or is_numbered_rater(title)
        families["" if is_counted else fold(_VARYING.sub("*", title))].append(i)
    single = {members[0] for members in families.values() if len(members) == 1}
    odd = _odd_in_content(table, columns, single) | {i for i in single if _is_other(titles[i])}
    groups = ([i for i in members if i not in odd] for members in families.values())
    several = sorted((group for group in groups if len(group) > 1), key=len, reverse=True)
    several.sort(key=lambda group: not is_numbered_rater(titles[group[0]]))
    return several or [[i for i in columns if i not in odd]]


def naming(table: Table, columns: list[int]) -> str:
    """The columns as an option takes them: a list or, if that is long, a pattern for just these."""
    titles = [table.header[i] for i in columns]
    pattern = _VARYING.sub("*", titles[0], count=1)
    is_exact = columns == [i for i, title in enumerate(table.header) if fits(pattern, title)]
    return joined([pattern] if is_exact and len(joined(titles)) > 60 else titles)


def check_last_rows(table: Table, layout: TableLayout, options: TableOptions) -> None:
    """Refuse the totals and means that people put below their data."""
    rows = table.rows
    doubted: list[str] = []
    for row in range(len(rows) - 1, 0, -1):
        cells = rows[row]
        numbers = {cells[i] for i in layout.values if to_number(cells[i]) is not None}
        title = row_title(cells, layout)
        if not numbers and len(rows) - row < _SAMPLE:
            continue
        if not _is_short(title) or not _STATISTIC.search(plain(title)) or re.search(r"\d", title):
            break
        if fold(title) in map(fold, options.keep) or is_judgment(cells, layout):
            break
        # A receipt's field "total" is an item, whose answers are like the others'.
        above = rows.where(slice(row))
        if fold(title) != "total" or numbers.difference(above.distinct(layout.values)):
            doubted.insert(0, title)
            first = row
    if doubted:
        cause = _(
            "%(names)s may be computed from the rows above. Skip or keep it.", names=quoted(doubted)
        )
        raise table.error(cause, "skip", "keep", row=first, advice=_skipping(doubted, options))
    is_kept = fold(row_title(rows[-1], layout)) in map(fold, options.keep)
    if layout.kind != "long" and not is_kept and _ends_in_totals(table, layout.values):
        cause = _(
            "the row holds the sums or means of those above. Remove it, or keep “%(name)s”.",
            name=row_title(rows[-1], layout),
        )
        raise table.error(cause, "keep", row=len(rows) - 1)


def _ends_in_totals(table: Table, columns: list[int]) -> bool:
    """Whatever the last row is called. It must hold a number that no rater gave."""
    above, last = replace(table, rows=table.rows.where(slice(-1))), table.rows[-1]
    if len(above.rows) < 3 or {last[i] for i in columns}.issubset(above.rows.distinct(columns)):
        return False
    for column in columns:
        numbers = [n for n in map(cache(to_number), above.column(column)) if n is not None]
        own = to_number(last[column])
        if own is None or not numbers:
            return False
        if min(abs(own - sum(numbers)), abs(own - fmean(numbers))) > _ROUNDING:
            return False
    return True


def check_rater_rows(table: Table, column: int, options: TableOptions) -> None:
    """Refuse a row such as "difficulty" among those of `rater 1` and `rater 2`."""
    names = list(filter(None, table.column(column)))
    others = [name for name in names if not is_numbered_rater(name)]
    odd = [name for name in others if fold(name) not in map(fold, options.keep)]
    if odd and len(names) - len(others) > 1:
        cause = _("some rows are unlike the rest: %(names)s. Skip or keep them.", names=quoted(odd))
        raise table.error(cause, "skip", "keep", advice=_skipping(odd, options))


def _skipping(names: list[str], options: TableOptions) -> list[Advice]:
    condition = _("If there are no answers in %(names)s:", names=quoted(names))
    return [Advice(condition, {"skip": joined([*options.skip, *names])})]


def row_title(cells: list[str], layout: TableLayout) -> str:
    return next(filter(None, chain((cells[i] for i in layout.names), cells)), "")


def is_judgment(cells: list[str], layout: TableLayout) -> bool:
    """A row that names both an item and a rater is no total, whatever they are called."""
    return (
        layout.rater is not None
        and bool(cells[layout.rater])
        and any(cells[i] for i in layout.item)
    )


def _is_short(title: str) -> bool:
    return len(title.split()) <= 4


def _is_other(title: str) -> bool:
    words = title.replace("_", " ")
    is_suspect = _STATISTIC.search(words) or _OTHER.search(words)
    return fold(title) in KNOWN or bool(is_suspect and _is_short(words))


def _odd_in_content(table: Table, columns: Sequence[int], single: set[int]) -> set[int]:
    """Words that no other column has, and numbers of another size or grain."""
    rows = table.rows.where(slice(_SAMPLE)).under(columns)
    cells = {i: own for i, own in zip(columns, _meanings(rows), strict=True) if own}
    numbers = {
        i: Counter({cell: n for cell, n in own.items() if isinstance(cell, float)})
        for i, own in cells.items()
    }
    numbers = {i: own for i, own in numbers.items() if 2 * own.total() > cells[i].total()}
    seen = Counter(chain.from_iterable(cells.values()))
    foreign = {i for i, own in cells.items() if _share(own, lambda cell: seen[cell] > 1) < 0.5}
    if 2 * len(numbers) < len(cells) or len(numbers) < 2:
        return {i for i in foreign if i in single or 2 * len(cells[i]) > cells[i].total() > 4}
    values = [number for own in numbers.values() for number in own]
    pool = np.repeat(values, [times for own in numbers.values() for times in own.values()])
    centre = float(np.median(pool))
    reach = max(10, 6 * float(np.median(np.abs(pool - centre))))
    far = {i for i, own in numbers.items() if _share(own, lambda n: abs(n - centre) <= reach) < 0.5}
    odd = foreign.difference(numbers) | far
    # Raters may give half points, or the heatmap scale's 0.6.
    fine = {i for i, own in numbers.items() if any(n % 0.5 and n != MARKS["✓"] for n in own)}
    return odd | (fine & single) if 2 * len(fine) < len(numbers) else odd


def _meanings(rows: Cells) -> Iterator[Counter[float | str]]:
    """For each column, how often it holds each answer."""
    read = cache(lambda code: None if is_missing(cell := rows.names[code]) else meaning(cell))
    for column in rows.codes.T:
        own: Counter[float | str] = Counter()
        for code, times in Counter(column.tolist()).items():
            if (meant := read(code)) is not None:
                own[meant] += times
        yield own


def _share(cells: Counter[Any], is_so: Callable[[Any], bool]) -> float:
    return sum(times for cell, times in cells.items() if is_so(cell)) / cells.total()
