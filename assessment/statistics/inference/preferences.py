"""From preferences between pairs to strengths, their differences and the side bias."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np
from scipy.sparse.csgraph import connected_components

from assessment.errors import AssessmentError, FitError
from assessment.files.tables import natural_order
from assessment.judgments import Column, Judgments
from assessment.language import gettext as _
from assessment.records import PREFERENCES, Scale
from assessment.statistics.answers import Answers
from assessment.statistics.arrays import Floats, Ints, Mask
from assessment.statistics.figures import JUDGMENTS, Figure
from assessment.statistics.inference.bradley_terry import LEFT, RIGHT, TIE, PairedFit, PairedModel
from assessment.statistics.inference.contrasts import MAX_LEVELS, Contrast, holm
from assessment.statistics.inference.crossed import (
    CrossedUnits,
    Uncertainty,
    crossed_share,
    no_interval,
)


def sides_of(left: Column, right: Column) -> tuple[list[str], Ints, Ints]:
    """The rivals, and which of them each row has on its left and on its right."""
    rivals = natural_order([*left.present, *right.present])
    if len(rivals) > MAX_LEVELS:
        raise AssessmentError(
            _(
                "Pairs can compare at most %(most)d methods, not %(n)d.",
                most=MAX_LEVELS,
                n=len(rivals),
            )
        )
    first, second = (side.each(rivals.index).astype(np.intp) for side in (left, right))
    return rivals, first, second


@dataclass(frozen=True)
class Preferences:
    """The answers' codes are `LEFT`, `TIE` and `RIGHT`. `left` and `right` index `rivals`."""

    answers: Answers
    rivals: list[str]
    left: Ints
    right: Ints

    @classmethod
    def of(cls, question: Scale, judgments: Judgments) -> Self:
        ordered = replace(question, labels=PREFERENCES, scores=(1, 0, -1), level="ordinal")
        answers = Answers.of(ordered, judgments)
        return cls(answers, *sides_of(answers["left"], answers["right"]))

    @property
    def units(self) -> CrossedUnits:
        return CrossedUnits.of(self.answers)

    def oriented(self) -> Answers:
        """As if the rival that comes first had always been on the left, so that raters compare."""
        code = self.answers.code
        return replace(self.answers, code=np.where(self.left < self.right, code, RIGHT - code))

    def meeting(self, *rivals: int) -> Mask:
        """The comparisons in which all of these take part."""
        return np.asarray(np.all([(self.left == r) | (self.right == r) for r in rivals], axis=0))

    def record(self, rival: int, keep: Mask) -> tuple[Figure, list[int]]:
        """A rival's win share, in which a tie counts half, and its wins, ties and losses."""
        code = self.answers.code
        own = np.where(self.left == rival, code, RIGHT - code)[keep]
        share = crossed_share(1 - own / RIGHT, self.units.where(keep))
        return share, np.bincount(own, minlength=3).tolist()


@dataclass(frozen=True, kw_only=True)
class Ranking:
    #: Log strengths, centred on 0 among those that have one.
    strengths: Mapping[str, Figure]
    contrasts: Sequence[Contrast]
    #: δ, in log odds towards the left, and ν.
    side_bias: Figure
    ties: Figure
    #: The sets of rivals that never met one another. Usually there is one.
    pieces: Sequence[Sequence[str]]
    #: The rivals that won, and those that lost, every one of their comparisons.
    unbeaten: Sequence[str]
    winless: Sequence[str]
    #: Whether a side bias was to be allowed for, but cannot be told from the strengths.
    is_confounded: bool


def rank(given: Preferences, *, side_bias: bool = True) -> Ranking:
    """Strengths are finite only within a circle: rivals who, by some chain, beat or tie each other.

    Comparisons between circles all went one way, and so say nothing more about any estimate.
    """
    rivals, left, right, code = given.rivals, given.left, given.right, given.answers.code
    matched = np.zeros((len(rivals), len(rivals)), dtype=bool)
    matched[left[code != RIGHT], right[code != RIGHT]] = True
    matched[right[code != LEFT], left[code != LEFT]] = True
    piece = connected_components(matched, connection="weak")[1]
    circle = connected_components(matched, connection="strong")[1]
    estimates = _Estimates(given, circle[left] == circle[right], side_bias)
    is_shared = np.bincount(circle)[circle] > 1
    has_scale = not piece.any() and len(set(circle[is_shared])) == 1
    own = np.eye(len(rivals), len(rivals) + 2)

    def why_not(a: int, b: int) -> str:
        if piece[a] != piece[b]:
            return _("no chain of comparisons joins the methods, so they have no common scale")
        if circle[a] != circle[b]:
            return _("one side won everything, so the difference has no finite estimate")
        return ""

    def strength(rival: int) -> Figure:
        n = int(given.meeting(rival).sum())
        if has_scale and is_shared[rival]:
            return estimates.figure(own[rival], n)
        others = np.flatnonzero(piece != piece[rival] if piece.any() else circle != circle[rival])
        return Figure(None, n, JUDGMENTS, reason=why_not(rival, others[0]))

    def contrast(a: int, b: int) -> Contrast:
        n = int((given.meeting(a) | given.meeting(b)).sum())
        blank = Contrast(rivals[a], rivals[b], n, reason=why_not(a, b))
        return blank if blank.reason else estimates.contrast(own[a] - own[b], blank)

    names = np.array(rivals, dtype=object)
    return Ranking(
        strengths={name: strength(rival) for rival, name in enumerate(rivals)},
        contrasts=holm([contrast(a, b) for a, b in combinations(range(len(rivals)), 2)]),
        side_bias=estimates.side_bias(),
        ties=estimates.ties(),
        pieces=sorted(names[piece == number].tolist() for number in set(piece)),
        unbeaten=names[~matched.any(axis=0)].tolist(),
        winless=names[~matched.any(axis=1)].tolist(),
        is_confounded=estimates.is_confounded,
    )


class _Estimates:
    """The model of the comparisons that `keep` marks, and any sum of its parameters."""

    def __init__(self, given: Preferences, keep: Mask, wants_bias: bool) -> None:
        self._outcome, self._units = given.answers.code[keep], given.units.where(keep)
        self._wants_bias, self.is_confounded = wants_bias, False
        self._has_ties = bool((self._outcome == TIE).any())
        self._own = np.eye(len(given.rivals) + 2)
        self._fit: PairedFit | None = None
        self._reason = _("one side won everything, so the difference has no finite estimate")
        if keep.any():
            sides = given.left[keep], given.right[keep], len(given.rivals)
            model = PairedModel(*sides, wants_bias=wants_bias, has_ties=self._has_ties)
            try:
                self._fit = model.fit(self._outcome)
                self.is_confounded = wants_bias and not model.has_bias
            except FitError as error:
                self._reason = str(error)

    def _uncertainty(self, fit: PairedFit, weights: Floats) -> Uncertainty:
        errors = (fit.influence @ weights)[fit.cell, self._outcome]
        return self._units.uncertainty(errors, fit.variances(weights))

    def figure(self, weights: Floats, n: int) -> Figure:
        if self._fit is None:
            return Figure(None, n, JUDGMENTS, reason=self._reason)
        value = float(weights @ self._fit.parameters)
        try:
            return Figure(value, n, JUDGMENTS, self._uncertainty(self._fit, weights).around(value))
        except FitError as error:
            return no_interval(Figure(value, n, JUDGMENTS), error)

    def contrast(self, weights: Floats, blank: Contrast) -> Contrast:
        if self._fit is None:
            return replace(blank, reason=self._reason)
        value = float(weights @ self._fit.parameters)
        try:
            found = self._uncertainty(self._fit, weights)
        except FitError as error:
            return replace(blank, estimate=value, reason=_("no interval: %(reason)s", reason=error))
        tested = replace(blank, estimate=value, interval=found.around(value), p=found.p(value))
        return replace(tested, se=found.se, df=found.df)

    def side_bias(self) -> Figure:
        blank = Figure(None, len(self._outcome), JUDGMENTS)
        if not self._wants_bias:
            return replace(blank, reason=_("the model was fitted without it"))
        if self.is_confounded:
            return replace(
                blank, reason=_("the sides do not change enough to tell it from the strengths")
            )
        return self.figure(self._own[-2], blank.n)

    def ties(self) -> Figure:
        if not self._has_ties:
            return Figure(None, len(self._outcome), JUDGMENTS, reason=_("there are no ties"))
        return self.figure(self._own[-1], len(self._outcome)).from_logarithm()
