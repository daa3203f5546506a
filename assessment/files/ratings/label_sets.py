"""Cells that hold several labels, which are compared as sets or else refused."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from assessment.errors import Advice
from assessment.files.tables import Table, is_missing, natural_order, plain
from assessment.language import gettext as _

# One comma between digits is a decimal mark.
_MAY_LIST = re.compile(r"[\[{;|]|\D,|,\D|,.*,")
_SEPARATOR = re.compile(r"[,;|]|(?<=['\d]) (?=['\d])")
# Unlike a label such as [laughter].
_WRITTEN_LIST = re.compile(r"""\[\s*(["'].*|[\d.\s]+)\]""")
_WRITTEN_TUPLE = re.compile(r"""^\((["'].*|[\d,. -]*)\)$""")
# As JSON or Python writes an object, or a list within a list.
_NESTED = re.compile(r"""\[\s*[\[{]|\{\s*["'][^:]*:""")


def with_sets(table: Table, columns: Sequence[int], *, are_sets: bool) -> Table:
    """The table with one spelling for each set. A list of one label is that label."""
    cells = table.rows.distinct(columns)
    listing = cells if are_sets else filter(_MAY_LIST.search, cells)
    read = _members_of_set if are_sets else _members
    lists = {cell: read(cell) for cell in listing if not is_missing(cell)}
    spelling: dict[str, str] = {}
    labels = {
        cell: " + ".join(natural_order(spelling.setdefault(plain(m), m) for m in members)) or "∅"
        for cell, members in lists.items()
        if are_sets or _WRITTEN_LIST.fullmatch(cell)
    }
    # Ratings by several people, or tags by word, repeat; the members of a set do not.
    no_set = next((c for c, m in lists.items() if _NESTED.match(c) or len(set(m)) < len(m)), None)
    is_nested = any(map(_NESTED.match, lists))
    doubted = no_set if are_sets or is_nested else _several(lists)
    if doubted:
        row = int(table.rows.holding(doubted, columns).argmax())
        held = table.rows[row]
        column = next(i for i in columns if held[i] == doubted)
        cause = _(
            "the cells under “%(column)s” hold lists or objects, such as %(cell)s. "
            "Give each answer a cell of its own.",
            column=table.header[column],
            cell=doubted[:60],
        )
        if no_set:
            raise table.error(cause, row=row)
        remedy = _("Or say that the lists are sets of labels.")
        condition = _("If each cell is one rater's set of labels, in no order:")
        advice = [Advice(condition, {"sets": True})]
        raise table.error(f"{cause} {remedy}", "sets", row=row, advice=advice)
    if not labels:
        return table
    rows = table.rows.renamed(labels, columns)
    note = _("Each answer is a set of labels, and agrees only with the same set.")
    return replace(table, rows=rows, notes=(*table.notes, note) if are_sets else table.notes)


def _is_bracketed(cell: str) -> bool:
    return cell[0] + cell[-1] in ("[]", "{}")


def _members(cell: str) -> list[str]:
    if not _is_bracketed(cell):
        return [member for part in re.split("[,;|]", cell) if (member := part.strip())]
    try:
        return [str(member) for member in json.loads(cell)]
    except (ValueError, RecursionError):
        return [member for part in _SEPARATOR.split(cell[1:-1]) if (member := part.strip(" '\""))]


def _members_of_set(cell: str) -> list[str]:
    """A tuple is a list too, once the cells are known to be sets."""
    return _members(_WRITTEN_TUPLE.sub(r"[\1]", cell))


def _several(lists: dict[str, list[str]]) -> str | None:
    """A list of other than one label, or text that is another cell's labels in another order."""
    orders: dict[frozenset[str], list[str]] = {}
    for cell, members in lists.items():
        if _is_bracketed(cell) and len(members) != 1:
            return cell
        if len(members) > 1:
            order = list(map(plain, members))
            if orders.setdefault(frozenset(order), order) != order:
                return cell
    return None
