"""Judgments as columns. A row is one rater's standing answer to one question on one item."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from assessment.factors import FACTORS, WITHOUT_EXPLANATION
from assessment.files.tables import natural_order
from assessment.statistics.arrays import Floats, Ints, Mask
from assessment.statistics.inference.groupings import (
    Numbers,
    count_of,
    distinct,
    first_rows,
    last_rows,
    members,
    numbered,
    order_by,
)

#: The columns of text that are not factors. A hidden repeat carries the `item` that it repeats.
#: `value` is empty if skipped or not applicable, and a question that was not asked has no row.
#: `role` is main, questionnaire, practice, repeat, check or decoy. `expected` is the right answer.
#: `blank` is "yes" where `value` is empty because an optional question was left so.
FIXED = ("item", "rater", "question", "value", "role", "page", "document", "expected", "blank")
_NAN = np.array([np.nan])


def _unknown(size: int) -> Floats:
    """NaN for every row, in no memory."""
    return np.broadcast_to(_NAN, size)


def _by_key(rows: Sequence[Mapping[str, Any]], keys: Collection[str], kind: type) -> Any:
    """Each row is visited once, which for many rows is twice as fast as once for each key."""
    cells = chain.from_iterable(map(row.get, keys) for row in rows)
    return np.fromiter(cells, kind, len(rows) * len(keys)).reshape(len(rows), len(keys)).T


class _Serials(Sequence[str]):
    """Names that end in a number. A million take seconds to write, and a report reads none."""

    def __init__(self, prefix: str, numbers: Numbers) -> None:
        self._prefix, self._numbers = prefix, numbers

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return _Serials(self._prefix, self._numbers[place])
        return f"{self._prefix}{self._numbers[place]}"

    def __len__(self) -> int:
        return len(self._numbers)


class Column:
    """Text for each row: sorted `names`, not all of which need occur, and each row's place."""

    def __init__(self, names: Sequence[str], codes: Numbers) -> None:
        self.names, self._codes = names, codes.astype(np.min_scalar_type(len(names)), copy=False)

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Column":
        place = {name: code for code, name in enumerate(sorted(set(cells)))}
        return cls(list(place), np.fromiter(map(place.__getitem__, cells), np.intp, len(cells)))

    @classmethod
    def same(cls, cell: str, size: int) -> "Column":
        return cls([cell], np.zeros(size, dtype=np.uint8))

    @classmethod
    def serial(cls, prefix: str, numbers: Ints) -> "Column":
        """`prefix` and then each row's number, from 1."""
        every = np.arange(1, numbers.max(initial=0) + 1)
        digits = np.searchsorted(10 ** np.arange(10), every, side="right")
        # Padded with zeros on the right, numbers sort as their texts do.
        order = order_by(every * 10 ** (digits.max(initial=0) - digits))
        names = _Serials(prefix, every[order].astype(np.int32))
        return cls(names, last_rows(order)[numbers - 1])

    @classmethod
    def derived(cls, make: Callable[..., str], *columns: "Column") -> "Column":
        """`make` of each row's cells. It is called once for each combination that occurs."""
        if len(columns[0]._codes) and all(len(column.names) == 1 for column in columns):
            return cls.same(make(*(column.names[0] for column in columns)), len(columns[0]._codes))
        kind = cls.kinds(*columns)
        examples = last_rows(kind)
        return cls.of(list(map(make, *(column[examples] for column in columns))))[kind]

    @staticmethod
    def kinds(*columns: "Column") -> Ints:
        return numbered(*(column._codes for column in columns))

    @property
    def codes(self) -> Ints:
        return self._codes.astype(np.intp)

    def __getitem__(self, rows: Ints | Mask) -> "Column":
        if rows.dtype == bool:
            return Column(self.names, self._codes[rows])
        if len(self.names) == 1:
            return Column.same(self.names[0], len(rows))
        return Column(self.names, self._codes.take(rows))

    def __iter__(self) -> Iterator[str]:
        return map(self.names.__getitem__, self._codes.data)

    def equals(self, name: str) -> Mask:
        code = bisect_left(self.names, name)
        return np.asarray((self._codes == code) & (name in self.names[code : code + 1]))

    def among(self, names: Container[str]) -> Mask:
        return np.asarray(self.each(names.__contains__), dtype=bool)

    def each(self, read: Callable[[str], object]) -> Any:
        """An array of what `read` makes of each row's text."""
        if len(self.present) == len(self.names):
            return np.array(list(map(read, self.names))).take(self._codes, axis=0)
        place = np.empty(len(self.names), dtype=self._codes.dtype)
        place[self._occurring] = np.arange(len(self._occurring))
        return np.array(list(map(read, self.present)))[place[self._codes]]

    def counted(self) -> Counter[str]:
        """How often each text occurs, in the order in which they first do."""
        if len(self.present) == 1:
            return Counter({self.present[0]: len(self._codes)})
        codes = self.codes
        order = codes[np.sort(first_rows(codes)[self._occurring])]
        counts = np.bincount(codes)[order].tolist()
        return Counter(dict(zip(Column(self.names, order), counts, strict=True)))

    @cached_property
    def _occurring(self) -> Ints:
        return distinct(self._codes)

    @cached_property
    def present(self) -> list[str]:
        """The names that occur."""
        return list(map(self.names.__getitem__, self._occurring.data))

    def count_known(self) -> int:
        """How many texts occur, apart from the empty one."""
        is_empty = len(self._occurring) > 0 and not self.names[self._occurring[0]]
        return len(self._occurring) - is_empty

    def levels(self) -> tuple[list[str], Ints]:
        """The names that occur, with R2 before R10 and a baseline last, and each row's place."""
        names = sorted(natural_order(self.present), key=lambda name: name == WITHOUT_EXPLANATION)
        place = {name: code for code, name in enumerate(names)}
        return list(place), self.each(place.__getitem__).astype(np.intp, copy=False)


class _Picked(Mapping[str, Floats]):
    """Some rows of the metrics, copied only to be read, since an item's recur for each rater."""

    def __init__(self, metrics: Mapping[str, Floats], rows: Numbers) -> None:
        self.whole: Mapping[str, Floats] = metrics
        self.rows: Numbers = rows.astype(np.int32, copy=False)
        if isinstance(metrics, _Picked):
            self.whole, self.rows = metrics.whole, metrics.rows[rows]

    def __getitem__(self, name: str) -> Floats:
        return self.whole[name].take(self.rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self.whole)

    def __len__(self) -> int:
        return len(self.whole)


@dataclass(frozen=True, eq=False)
class Judgments:
    """`judgments[name]` is one of `FIXED` or any factor. Where it is unknown, it is empty text."""

    #: The time on the item, which is the same on each of its questions. NaN if unknown.
    seconds: Floats
    skipped: Mask
    text: Mapping[str, Column] = field(default_factory=dict)
    metrics: Mapping[str, Floats] = field(default_factory=dict)

    @classmethod
    def blank(cls, size: int) -> "Judgments":
        return cls(_unknown(size), np.zeros(size, dtype=bool)).with_columns(role="main")

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, Any]]) -> "Judgments":
        """From text or `None` under any keys, and perhaps `seconds`, `skipped` and `metrics`."""
        keys = [key for key in dict.fromkeys(chain.from_iterable(rows)) if key != "metrics"]
        measured = [row.get("metrics", {}) for row in rows]
        names = dict.fromkeys(chain.from_iterable(measured))
        metrics = dict(zip(names, _by_key(measured, names, float).copy(), strict=True))
        columns = dict(zip(keys, _by_key(rows, keys, object), strict=True))
        return replace(cls.blank(len(rows)), metrics=metrics).with_columns(**columns)

    @classmethod
    def joined(
        cls,
        items: Mapping[Any, Mapping[str, Any]],
        names: Sequence[str],
        rows: Sequence[Sequence[Any]],
    ) -> "Judgments":
        """Each row holds the key of its item, and then its own cells under `names`."""
        place = {key: number for number, key in enumerate(items)}
        item = np.array([place[row[0]] for row in rows], dtype=np.intp)
        every = cls.of(list(items.values())).where(item)
        for number, name in enumerate(names, 1):
            every = every.with_columns(**{name: [row[number] for row in rows]})
        return every

    def with_columns(self, **columns: str | Column | Iterable[Any]) -> "Judgments":
        """With these added or replaced. A single text stands for every row."""
        seconds = np.asarray(columns.pop("seconds", self.seconds), dtype=float)
        skipped = np.asarray(columns.pop("skipped", self.skipped), dtype=bool)
        text = dict(self.text)
        for name, cells in columns.items():
            if isinstance(cells, str):
                text[name] = Column.same(cells, len(self))
            elif isinstance(cells, Column):
                text[name] = cells
            else:
                text[name] = Column.of([cell or "" for cell in cells])
        return Judgments(seconds, skipped, text, self.metrics)

    def __len__(self) -> int:
        return len(self.skipped)

    def __getitem__(self, name: str) -> Column:
        return self.text.get(name) or Column.same("", len(self))

    def where(self, rows: Ints | Mask) -> "Judgments":
        """The rows that a mask marks, or those with these numbers, which may recur."""
        if rows.dtype == bool and rows.all():
            return self
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp, copy=False)
        text = {name: column[rows] for name, column in self.text.items()}
        metrics = _Picked(self.metrics, rows) if self.metrics else self.metrics
        skipped = self.skipped[rows]
        seconds = _unknown(len(skipped)) if self.seconds.base is _NAN else self.seconds[rows]
        return Judgments(seconds, skipped, text, metrics)

    def having(self, **cells: str) -> "Judgments":
        return self.where(np.all([self[key].equals(cell) for key, cell in cells.items()], axis=0))

    def by(self, name: str) -> Iterator[tuple[str, "Judgments"]]:
        """Each level's own rows."""
        levels, level = self[name].levels()
        return zip(levels, map(self.where, members(level)), strict=True)

    def kinds(self, *names: str) -> Ints:
        """A number for each row, from 0, shared by the rows that are alike in these columns."""
        return Column.kinds(*(self[name] for name in names))

    def count(self, *names: str) -> int:
        return count_of(*(self[name]._codes for name in names))

    def one_each(self, *names: str) -> "Judgments":
        """The last row of each kind."""
        return self.where(last_rows(self.kinds(*names)))

    def once_each(self, *names: str) -> "Judgments":
        """As `one_each`, in any order. Nothing is copied if no kind recurs."""
        return self if self.count(*names) == len(self) else self.one_each(*names)

    @property
    def factors(self) -> list[str]:
        """Those that any row has, the usual ones first."""
        names = dict.fromkeys(name for name in [*FACTORS, *self.text] if name not in FIXED)
        return [name for name in names if self[name].count_known()]

    @property
    def clusters(self) -> Ints:
        """What counts as independent: a row's document, or else its page, or else its item."""
        cluster = self["item"].codes
        for column in (self[name] for name in ("page", "document") if self[name].count_known()):
            own = cluster.max(initial=0) + 1 + column.codes
            cluster = np.where(column.equals(""), cluster, own)
        return numbered(cluster)
