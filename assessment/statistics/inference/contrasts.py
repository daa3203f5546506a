"""Each level's mean and each difference between two, with raters and pages as samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from scipy.special import stdtr, stdtridf, stdtrit

from assessment.errors import FitError
from assessment.language import gettext as _
from assessment.statistics.arrays import Floats
from assessment.statistics.figures import JUDGMENTS, Figure, for_sorting
from assessment.statistics.inference.formula import Formula, Observations, formula_of, most_df
from assessment.statistics.inference.groupings import count_of
from assessment.statistics.intervals import Bounds

if TYPE_CHECKING:
    from assessment.statistics.inference.linear import LinearFit

Model = Literal["linear", "ordinal"]
SIGNIFICANCE = 0.05
MAX_LEVELS = 40
MAX_CATEGORIES = 21


@dataclass(frozen=True)
class Contrast:
    """`a` minus `b`: in the score's units or, from the ordinal model, in log odds."""

    a: str
    b: str
    #: The judgments of the two levels.
    n: int
    estimate: float | None = None
    se: float | None = None
    df: float | None = None
    interval: Bounds | None = None
    p: float | None = None
    #: By Holm's method, over all the contrasts of its comparison.
    p_adjusted: float | None = None
    #: Why anything above is missing.
    reason: str = ""

    def is_clear(self, *, planned: bool = False) -> bool:
        """Whether a sentence may claim it. The one planned contrast needs no correction."""
        p = self.p if planned else self.p_adjusted
        return p is not None and p < SIGNIFICANCE

    def reversed(self) -> "Contrast":
        estimate = None if self.estimate is None else -self.estimate
        interval = self.interval and (-self.interval[1], -self.interval[0])
        return replace(self, a=self.b, b=self.a, estimate=estimate, interval=interval)

    def upright(self) -> "Contrast":
        """With the higher level first, unless only rounding tells them apart."""
        return self.reversed() if for_sorting(self.estimate) < 0 else self

    def figure(self, *, percent: bool = False) -> Figure:
        return Figure(
            self.estimate, self.n, JUDGMENTS, self.interval, self.reason, percent, percent
        )

    @property
    def keyed(self) -> dict[str, Any]:
        keys = {name: getattr(self, name) for name in ("a", "b", "estimate", "se", "df")}
        keys |= {"ci": self.interval and list(self.interval), "p": self.p}
        keys |= {"p_adjusted": self.p_adjusted, "n": self.n}
        return keys | ({"reason": self.reason} if self.reason else {})


@dataclass(frozen=True, kw_only=True)
class Comparison:
    model: Model | Literal["paired"]
    #: With the other factors at the sample's own mix. The ordinal model has none.
    means: Mapping[str, Figure]
    contrasts: Sequence[Contrast]
    raters: int
    #: The random terms and the other factors that entered, and see `Formula.confounded`.
    terms: Sequence[str] = ()
    adjusted: Sequence[str] = ()
    confounded: Sequence[str] = ()
    #: Of each term and, in the linear model, of the residual. Empty without a fit.
    variances: Mapping[str, float] = field(default_factory=dict)
    #: Restricted, in the linear model.
    log_likelihood: float | None = None
    #: Why there is no fit.
    reason: str = ""

    def between(self, a: str, b: str) -> Contrast | None:
        for contrast in self.contrasts:
            if {contrast.a, contrast.b} == {a, b}:
                return contrast if contrast.a == a else contrast.reversed()
        return None

    def ranked(self, planned: Sequence[str]) -> "Comparison":
        """With its contrasts upright: the planned one first, then the clear, then the largest."""
        contrasts = sorted(
            (contrast.upright() for contrast in self.contrasts),
            key=lambda c: ({c.a, c.b} != set(planned), not c.is_clear(), -for_sorting(c.estimate)),
        )
        return replace(self, contrasts=contrasts)

    def formula(self, names: Mapping[str, str]) -> str:
        """As R writes it. `names` replaces any of score, factor, rater, page and item."""
        random = (f"(1 | {term_name(term, names)})" for term in self.terms)
        terms = " + ".join([term_name("factor", names), *self.adjusted, *random])
        return f"{term_name('score', names)} ~ {terms}"


def term_name(term: str, names: Mapping[str, str]) -> str:
    return ":".join(names.get(part, part) for part in term.split(":"))


def compare(judgments: Observations, model: Model = "linear") -> Comparison:
    """Where no fit can be made, the linear model still gives plain estimates, and the reason."""
    # Agreement alone must not wait for SciPy's linear algebra to be imported.
    from assessment.statistics.inference.linear import fit_linear

    formula, counts = formula_of(judgments), np.bincount(judgments.level).tolist()
    levels, pairs = judgments.levels, list(combinations(range(len(counts)), 2))
    blank = Comparison(
        model=model,
        means={},
        contrasts=[Contrast(levels[a], levels[b], counts[a] + counts[b]) for a, b in pairs],
        raters=count_of(judgments.rater),
        terms=list(formula.terms),
        adjusted=formula.adjusted,
        confounded=formula.confounded,
    )
    own = np.eye(len(counts), formula.fixed.rows.shape[1])
    weights = [own[a] - own[b] for a, b in pairs]
    try:
        most = most_df(judgments)
        if formula.adjusted and formula.tells_pages_apart():
            if not formula.is_balanced(len(levels)):
                raise FitError(
                    _(
                        "no two pages are alike in class and the other factors, "
                        "so more pages are needed"
                    )
                )
            # The other factors then favour no level, and count as the pages' own variance.
            return compare(replace(judgments, others={}, covariates={}), model)
        fit = fit_linear(judgments.scores, formula.fixed, list(formula.terms.values()))
        # Coarse scores can fit exactly by luck, which is no certainty.
        if any(map(fit.is_exact, [*own, *weights])):
            raise FitError(_("raters, pages and what is compared leave no variance in the scores"))
        dfs = [min(fit.degrees_of_freedom(row), most) for row in weights]
        if model == "ordinal":
            return _ordinal(blank, judgments, formula, weights, dfs)
    except FitError as error:
        return _without_fit(blank, judgments, formula, weights, str(error))
    means = [_mean(fit, row, n, most, judgments.bounds) for row, n in zip(own, counts, strict=True)]
    width = judgments.bounds and judgments.bounds[1] - judgments.bounds[0]
    tested = _tested(blank, weights, dfs, fit.coefficients, fit.covariance, width)
    return replace(
        blank,
        means=dict(zip(levels, means, strict=True)),
        contrasts=tested,
        variances=dict(zip([*formula.terms, "residual"], fit.variances.tolist(), strict=True)),
        log_likelihood=-fit.criterion / 2,
    )


def holm(contrasts: Sequence[Contrast]) -> list[Contrast]:
    """The contrasts as one family, with their adjusted p."""
    ranked = sorted((c.p, number) for number, c in enumerate(contrasts) if c.p is not None)
    adjusted, highest = list(contrasts), 0.0
    for rank, (p, number) in enumerate(ranked):
        highest = max(highest, min(1.0, p * (len(ranked) - rank)))
        adjusted[number] = replace(contrasts[number], p_adjusted=highest)
    return adjusted


def _interval(value: float, se: float, df: float, bounds: Bounds | None) -> list[float]:
    """The value, then the ends of its interval, all within `bounds`."""
    margin = float(stdtrit(df, 1 - SIGNIFICANCE / 2)) * se
    low, high = bounds or (-np.inf, np.inf)
    return [float(min(max(end, low), high)) for end in (value, value - margin, value + margin)]


def _mean(fit: "LinearFit", weights: Floats, n: int, most: float, bounds: Bounds | None) -> Figure:
    se, df = (
        float(weights @ fit.covariance @ weights) ** 0.5,
        min(fit.degrees_of_freedom(weights), most),
    )
    value, low, high = _interval(float(weights @ fit.coefficients), se, df, bounds)
    return Figure(value, n, JUDGMENTS, (low, high))


def _tested(
    blank: Comparison,
    weights: Sequence[Floats],
    dfs: Sequence[float],
    coefficients: Floats,
    covariance: Floats,
    width: float | None,
) -> list[Contrast]:
    tested = []
    for contrast, row, df in zip(blank.contrasts, weights, dfs, strict=True):
        se = float(row @ covariance @ row) ** 0.5
        estimate = float(row @ coefficients)
        value, low, high = _interval(estimate, se, df, (-width, width) if width else None)
        p = float(2 * stdtr(df, -abs(estimate) / se))
        tested.append(replace(contrast, estimate=value, se=se, df=df, interval=(low, high), p=p))
    return holm(tested)


def _ordinal(
    blank: Comparison,
    judgments: Observations,
    formula: Formula,
    weights: Sequence[Floats],
    dfs: Sequence[float],
) -> Comparison:
    # SciPy's optimisers take a quarter of a second to import.
    from assessment.statistics.inference.ordinal import fit_ordinal

    categories, codes = np.unique(judgments.scores, return_inverse=True)
    if len(categories) > MAX_CATEGORIES:
        raise FitError(_("the ordinal model takes up to %(n)d categories", n=MAX_CATEGORIES))
    fit = fit_ordinal(
        codes, formula.fixed.rows[formula.fixed.cell, 1:], list(formula.terms.values())
    )
    rows = [row[1:] for row in weights]
    dfs = [_without_reml(df, len(judgments.levels) - 1) for df in dfs]
    return replace(
        blank,
        contrasts=_tested(blank, rows, dfs, fit.coefficients, fit.covariance, None),
        variances=dict(zip(formula.terms, fit.variances.tolist(), strict=True)),
        log_likelihood=fit.log_likelihood,
    )


def _without_reml(df: float, effects: int) -> float:
    """The df at which t makes up for what maximum likelihood leaves out of the raters' variance.

    Unlike REML, it divides their sum of squares by about `df + effects`.
    """
    level = 1 - SIGNIFICANCE / 2
    return float(stdtridf(level, stdtrit(df, level) * (1 + effects / df) ** 0.5))


def _without_fit(
    blank: Comparison,
    judgments: Observations,
    formula: Formula,
    weights: Sequence[Floats],
    reason: str,
) -> Comparison:
    if blank.model == "ordinal":
        return replace(
            blank, contrasts=[replace(c, reason=reason) for c in blank.contrasts], reason=reason
        )
    plain = formula.fixed.least_squares(judgments.scores).round(12)
    plain = plain.clip(*judgments.bounds) if judgments.bounds else plain
    why = _("no interval: %(reason)s", reason=reason)
    counts = np.bincount(judgments.level).tolist()
    means = zip(judgments.levels, plain.tolist(), counts, strict=False)
    contrasts = zip(blank.contrasts, weights, strict=True)
    return replace(
        blank,
        means={name: Figure(value, n, JUDGMENTS, reason=why) for name, value, n in means},
        contrasts=[replace(c, estimate=float(row @ plain), reason=why) for c, row in contrasts],
        reason=reason,
    )
