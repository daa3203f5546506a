"""A questionnaire's scales: the sum of several questions, and how well those go together."""

from collections.abc import Sequence

import numpy as np
from scipy.special import fdtri

from assessment.errors import AssessmentError
from assessment.language import gettext as _
from assessment.records import Scale
from assessment.statistics.arrays import Floats
from assessment.statistics.figures import RATERS, Figure


def keyed_scores(questions: Sequence[Scale], scores: Floats) -> Floats:
    """Raters × questions, with each reversed question turned round within its own ends."""
    keyed = scores.copy()
    for column, question in enumerate(questions):
        if not question.is_reversed:
            continue
        if question.bounds is None:
            raise AssessmentError(
                _("“%(question)s” cannot be reversed, since it has no ends.", question=question.key)
            )
        keyed[:, column] = sum(question.bounds) - scores[:, column]
    return keyed


def cronbach_alpha(scores: Floats) -> Figure:
    """Of raters × questions, from those who answered all, with Feldt's interval."""
    scores = scores[~np.isnan(scores).any(axis=1)]
    raters, questions = scores.shape
    if questions < 2 or raters < 3:
        return Figure(None, raters, RATERS, reason=_("it needs two questions and three raters"))
    if (total := scores.sum(axis=1).var()) < 1e-12:
        return Figure(None, raters, RATERS, reason=_("everybody has the same sum"))
    value = float(questions / (questions - 1) * (1 - scores.var(axis=0).sum() / total))
    if value > 1 - 1e-9:
        return Figure(1.0, raters, RATERS, reason=_("no interval for a perfect correlation"))
    low, high = 1 - (1 - value) * fdtri(raters - 1, (raters - 1) * (questions - 1), [0.975, 0.025])
    return Figure(value, raters, RATERS, (float(low), float(high)))
