"""How simulated participants answer a task's own questions, with an effect of a known size."""

import math
import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from annotator.rating.tables import Trial
from annotator.runs.tables import Explanation
from assessment.questions.question import Question

#: By method: what it adds to the log strength of a preference, or to an accuracy, up to 0.3.
Effects = Mapping[str, float]

_SIDE_BIAS, _TIES = 0.2, 0.4  # δ and ν of the pairwise model
# Shares of right answers. Each is added to the others, so that a difference stays as planted.
_UNAIDED, _WITH_A_RIGHT_MODEL, _MOST_SKILL = 0.5, 0.15, 0.04
_LURED, _SECOND_THOUGHTS = 0.8, 0.25


class Seen(NamedTuple):
    """A trial, with its slots and its labels in the order in which one participant met them."""

    trial: Trial
    explanations: Sequence[Explanation]
    labels: Sequence[str]


class PlantedAnswers:
    """One participant's. They look at no picture: only the method behind it moves them."""

    def __init__(self, effects: Effects, rng: random.Random) -> None:
        self._effects, self._rng = effects, rng
        self._skill = rng.uniform(-_MOST_SKILL, _MOST_SKILL)
        #: By group, since those who are right before the advice mostly stay right.
        self._luck: dict[int, float] = {}
        self._was_right = False

    def answer(self, question: Question, seen: Seen) -> str:
        offered = question.numbered(seen.trial.shown.options)
        match question.scale().purpose:
            case "preference":
                return self._preference(offered, seen)
            case "confidence":
                share = self._rng.triangular(0, 1, 0.9 if self._was_right else 0.3)
                return offered[int(share * len(offered))]
        labels = {answer: question.decode(answer, seen.labels) for answer in offered}
        is_advised = question.scale().purpose != "first"
        accuracy = _UNAIDED + self._skill + (self._help(seen) if is_advised else 0)
        return self._choice(labels, seen.trial, accuracy)

    def _preference(self, left_tie_right: list[str], seen: Seen) -> str:
        left, right = (self._effects.get(each.method, 0) for each in seen.explanations)
        odds = math.exp((left - right + _SIDE_BIAS) / 2)
        return self._rng.choices(left_tie_right, (odds, _TIES, 1 / odds))[0]

    def _choice(self, labels: dict[str, str], trial: Trial, accuracy: float) -> str:
        rng = self._rng
        if trial.group not in self._luck or rng.random() < _SECOND_THOUGHTS:
            self._luck[trial.group] = rng.random()
        self._was_right = self._luck[trial.group] < accuracy
        wrong = [answer for answer, label in labels.items() if label != trial.expected]
        if self._was_right or not wrong:
            return next(answer for answer in labels if answer not in wrong)
        # People err towards the model's answer or, if they are to predict that, towards the truth.
        lure = trial.factors.get("advice") or trial.factors.get("truth")
        lured = [answer for answer in wrong if labels[answer] == lure]
        return rng.choice(lured if lured and rng.random() < _LURED else wrong)

    def _help(self, seen: Seen) -> float:
        [explanation, *_others] = seen.explanations
        of_model = {True: _WITH_A_RIGHT_MODEL, False: -_WITH_A_RIGHT_MODEL, None: 0}
        of_method = self._effects.get(explanation.method, 0) if seen.trial.explained else 0
        return of_model[explanation.correct] + of_method
