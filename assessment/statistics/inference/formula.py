"""From judgments to a model: which random terms and which other factors the design supports.

score ~ factor + others + (1|rater) + (1|page) + (1|rater:factor) + (1|page:factor) + (1|item)
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from assessment.errors import FitError
from assessment.language import gettext as _
from assessment.statistics.arrays import Floats, Ints
from assessment.statistics.inference.groupings import (
    Numbers,
    count_of,
    is_nested,
    last_rows,
    numbered,
)
from assessment.statistics.intervals import Bounds

_ALIASED = 1e-9


@dataclass(frozen=True, kw_only=True)
class Observations:
    """Columns with an entry for each judgment. Raters, pages and so on are any whole numbers."""

    scores: Floats
    #: The names of the levels to compare, each of which occurs, and each judgment's place in them.
    levels: Sequence[str]
    level: Ints
    rater: Ints
    #: True to say what holds for these raters alone, and not for others like them.
    are_raters_fixed: bool = False
    #: `None` where nothing says what was rated, and where items are not nested in pages.
    page: Ints | None = None
    item: Ints | None = None
    #: The design's other factors, and numbers to allow for as straight lines.
    others: Mapping[str, Ints] = field(default_factory=dict)
    covariates: Mapping[str, Floats] = field(default_factory=dict)
    bounds: Bounds | None = None


@dataclass(frozen=True)
class Fixed:
    """The fixed effects' matrix X, as its distinct rows and each judgment's place among them."""

    rows: Floats
    cell: Ints

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.cell, minlength=len(self.rows))

    @property
    def squares(self) -> Floats:
        """XᵀX."""
        return np.asarray(self.rows.T * self.counts @ self.rows)

    def summed(self, values: Floats) -> Floats:
        """Xᵀ times a value for each judgment."""
        return np.asarray(np.bincount(self.cell, values, len(self.rows)) @ self.rows)

    def totals(self, group: Numbers, groups: int) -> Floats:
        """The sum of X's rows within each group."""
        if (cells := groups * len(self.rows)) > 4 * len(group):
            entries = np.ones(len(group)), (group, self.cell)
            return np.asarray(sparse.csr_array(entries, (groups, len(self.rows))) @ self.rows)
        counts = np.bincount(group * len(self.rows) + self.cell, minlength=cells)
        return np.asarray(counts.reshape(groups, -1) @ self.rows)

    def least_squares(self, scores: Floats) -> Floats:
        roots = np.sqrt(self.counts)
        sums = np.bincount(self.cell, scores)
        return np.asarray(np.linalg.lstsq(self.rows * roots[:, None], sums / roots)[0])


@dataclass(frozen=True)
class Formula:
    #: A column for each level, then the centred columns of what is allowed for.
    fixed: Fixed
    terms: dict[str, Ints]
    adjusted: list[str]
    #: What changes only together with some of the levels, so that their differences include it.
    confounded: list[str]

    def tells_pages_apart(self) -> bool:
        """Whether X alone does, as when each has its own class. Their variance is then unknown."""
        page, fixed = self.terms.get("page"), self.fixed
        if page is None or page.max() >= fixed.rows.shape[1]:
            return False
        totals = fixed.totals(page, page.max() + 1)
        return bool(np.isclose((totals @ np.linalg.pinv(fixed.squares) * totals).sum(), len(page)))

    def is_balanced(self, levels: int) -> bool:
        """Whether all levels meet the same mix of what is allowed for."""
        return not self.confounded and np.allclose(self.fixed.squares[:levels, levels:], 0)


def formula_of(judgments: Observations) -> Formula:
    fixed, adjusted, confounded = _fixed(judgments)
    return Formula(fixed, _sorted_out(judgments)[0], adjusted, confounded)


def most_df(judgments: Observations) -> float:
    """The square of the degrees of freedom that the raters, or the pages, have among themselves.

    A few raters can be alike by luck. Their variance is then estimated as zero, and Satterthwaite's
    formula forgets how few they are. From about eight of them, this limit changes next to nothing.
    """
    raters, pages = np.inf, np.inf
    if not judgments.are_raters_fixed:
        raters = spare_units(judgments.rater, judgments.level)
    if judgments.page is not None:
        pages = spare_units(judgments.page, judgments.level)
    if raters < 1:
        raise FitError(_("there are too few raters to show how raters differ"))
    if pages < 1:
        raise FitError(_("there are too few pages or items to show how they differ"))
    return float(min(raters, pages) ** 2)


def spare_units(unit: Ints, level: Ints) -> int:
    """Degrees of freedom between units at one level, or of their interaction with the levels."""
    units, cells, levels = count_of(unit), count_of(unit, level), count_of(level)
    return max(units - levels, cells - units - levels + 1)


def homes_of(judgments: Observations) -> dict[str, str]:
    """The term of the model in which each source of variance ends up."""
    return _sorted_out(judgments)[1] | {"residual": "residual"}


def _sorted_out(judgments: Observations) -> tuple[dict[str, Ints], dict[str, str]]:
    """A term is left out if it is the same as the factor, the residual or an earlier term."""
    level, rater, page = judgments.level, judgments.rater, judgments.page
    wanted = {"rater": numbered(rater), "rater:factor": numbered(rater, level)}
    if judgments.are_raters_fixed:
        wanted = {} if is_nested(rater, level) else {"rater": wanted["rater"]}
    if page is not None:
        wanted |= {"page": numbered(page), "page:factor": numbered(page, level)}
    if judgments.item is not None:
        wanted["item"] = numbered(judgments.item)
    terms: dict[str, Ints] = {}
    homes = {}
    for name, term in wanted.items():
        same = [
            key for key, old in terms.items() if old.max() == term.max() and is_nested(term, old)
        ]
        if term.max() + 1 == len(term):
            homes[name] = "residual"
        elif same:
            homes[name] = same[0]
        elif not is_nested(level, term):
            homes[name], terms[name] = name, term
    return terms, homes


def _fixed(judgments: Observations) -> tuple[Fixed, list[str], list[str]]:
    cell = numbered(judgments.level, *judgments.others.values())
    if judgments.covariates:
        cell = np.arange(len(cell))
    examples, shares = last_rows(cell), np.bincount(cell) / len(cell)
    own = np.eye(len(judgments.levels))[judgments.level[examples]]
    columns = {name: values[:, None] for name, values in judgments.covariates.items()}
    for name, codes in judgments.others.items():
        codes = numbered(codes[examples])
        columns[name] = np.eye(codes.max() + 1)[codes, 1:]
    centred = {}
    for name, block in columns.items():
        if block.size and np.ptp(block):
            apart = block - shares @ block
            centred[name] = apart / np.sqrt(shares @ apart**2)
    if not centred:
        return Fixed(own, cell), [], []
    adjusted, confounded = [], []
    for name, block in centred.items():
        kept = _apart_from(own, block, shares).shape[1]
        if kept:
            adjusted.append(name)
        if kept < block.shape[1]:
            confounded.append(name)
    every = np.hstack(list(centred.values()))
    rows = np.hstack([own, every @ _apart_from(own, every, shares)])
    return Fixed(rows, cell), adjusted, confounded


def _apart_from(own: Floats, block: Floats, shares: Floats) -> Floats:
    """The combinations of `block`'s columns that the levels cannot mimic.

    They are orthogonal to those that the levels can, which thus count wholly as the levels' own,
    whichever category of another factor comes first. `shares` are the rows' of the judgments.
    """
    values, vectors = np.linalg.eigh(block.T * shares @ block)
    basis = vectors[:, values > _ALIASED] / np.sqrt(values[values > _ALIASED])
    shared = own.T * shares @ block @ basis / np.sqrt(shares @ own)[:, None]
    values, vectors = np.linalg.eigh(shared.T @ shared)
    return np.asarray(basis @ vectors[:, values < 1 - _ALIASED])
