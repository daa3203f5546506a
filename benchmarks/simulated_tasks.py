"""Seeded studies of each task with simulated participants, whose true figures can be known.

Effects and standard deviations are in log odds. With `is_population`, every judgment has a rater
and a page of its own, so that a large such study gives the figures that the others estimate.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from assessment.factors import WITH_EXPLANATION, WITHOUT_EXPLANATION
from assessment.judgments import Column, Judgments
from assessment.records import PREFERENCES, ArmCount, Facts, Purpose, RatingStudy, Scale

PREFERENCE = Scale(
    key="preference", title="Which?", labels=PREFERENCES, level="nominal", purpose="preference"
)
CONFIDENCE = Scale(
    key="confidence", title="Sure?", labels=tuple("123"), scores=(1, 2, 3), purpose="confidence"
)
_CLASSES = ("invoice", "letter", "memo", "NA")


def _named(prefix: str, numbers: np.ndarray) -> Column:
    return Column.of([f"{prefix}{number + 1}" for number in range(numbers.max() + 1)])[numbers]


def _chosen(names: Sequence[str], numbers: np.ndarray) -> Column:
    return Column.of(names)[numbers.astype(np.intp)]


def _study(
    questions: Sequence[Scale], judgments: Judgments, arms: Sequence[ArmCount] = ()
) -> RatingStudy:
    facts = Facts(title="Simulated study", simulated=frozenset(judgments["rater"].present))
    return RatingStudy(facts=facts, questions=questions, judgments=judgments, arms=arms)


class Pairs(NamedTuple):
    """Each rater meets each page once, with the pairs and the sides in turn."""

    strengths: Mapping[str, float]
    raters: int = 8
    pages: int = 30
    rater_sd: float = 0.5
    page_sd: float = 0.7
    bias: float = 0.3
    #: Davidson's ν.
    nu: float = 0.4

    def study(self, seed: int, *, is_population: bool = False) -> RatingStudy:
        rng, names = np.random.default_rng(seed), list(self.strengths)
        rater, page = np.indices((self.raters, self.pages)).reshape(2, -1)
        pairs = np.array(list(combinations(range(len(names)), 2)))
        pair, is_swapped = (rater + page) % len(pairs), (rater + page) // len(pairs) % 2 == 1
        first, second = pairs[pair].T
        left, right = np.where(is_swapped, [second, first], [first, second])
        if is_population:
            rater = page = np.arange(len(left))
        of_pages = rng.normal(0, self.page_sd, (page.max() + 1, len(names)))
        quality = np.array(list(self.strengths.values())) + of_pages
        taste = rng.normal(0, self.rater_sd, (rater.max() + 1, len(names)))
        lead = quality[page, left] - quality[page, right] + taste[rater, left] - taste[rater, right]
        half = (lead + self.bias) / 2
        chances = softmax([half, np.full(len(half), np.log(self.nu + 1e-300)), -half], axis=0)
        outcome = (rng.random(len(half)) > chances.cumsum(axis=0)[:2]).sum(axis=0)
        metrics = {"left:acs": quality[page, left], "right:acs": quality[page, right]}
        judgments = Judgments(rng.uniform(1, 4, len(half)), np.zeros(len(half), bool), {}, metrics)
        judgments = judgments.with_columns(
            role="main",
            question=PREFERENCE.key,
            item=_named("item ", page if is_population else page * len(pairs) + pair),
            rater=_named("P", rater),
            page=_named("page ", page),
            value=_chosen(PREFERENCES, outcome),
            left=_chosen(names, left),
            right=_chosen(names, right),
        )
        return _study([PREFERENCE], judgments)


class Arms(NamedTuple):
    """Each rater meets each page once, in one arm. The model is right on every other page."""

    #: The log odds of a right answer in each arm, where an explanation is a method's name.
    skills: Mapping[str, float]
    #: In each arm.
    raters: int = 8
    pages: int = 24
    sessions: int = 3
    rater_sd: float = 0.5
    page_sd: float = 0.8
    page_arm_sd: float = 0.3

    def study(self, purpose: Purpose, seed: int, *, is_population: bool = False) -> RatingStudy:
        """`purpose` is that of the task's main question."""
        rng, names = np.random.default_rng(seed), list(self.skills)
        rater, page = np.indices((self.raters * len(names), self.pages)).reshape(2, -1)
        arm, is_good, truth = rater % len(names), page % 2 == 0, page // 2 % len(_CLASSES)
        session, advice = page * self.sessions // self.pages, (truth + ~is_good) % len(_CLASSES)
        if is_population:
            rater = page = np.arange(len(arm))
        skill = (
            np.array(list(self.skills.values()))[arm]
            + rng.normal(0, self.rater_sd, rater.max() + 1)[rater]
            + rng.normal(0, self.page_sd, page.max() + 1)[page]
            + rng.normal(0, self.page_arm_sd, (page.max() + 1, len(names)))[page, arm]
        )
        right = advice if purpose == "prediction" else truth
        is_right = rng.random(len(arm)) < expit(skill)
        wrong = (right + rng.integers(1, 3, len(arm))) % len(_CLASSES)
        is_explained = np.array([name != WITHOUT_EXPLANATION for name in names])[arm]
        trials = Judgments.blank(len(arm)).with_columns(
            question=purpose,
            item=_named("item ", page * len(names) + arm),
            rater=_named("P", rater),
            page=_named("page ", page),
            value=_chosen(_CLASSES, np.where(is_right, right, wrong)),
            expected=_chosen(_CLASSES, right),
            advice=_chosen(_CLASSES, advice),
            correct=_chosen(["no", "yes"], is_good),
            arm=_chosen(names, arm),
            method=_chosen([*names, ""], np.where(is_explained, arm, -1)),
            condition=_chosen([WITHOUT_EXPLANATION, WITH_EXPLANATION], is_explained),
            seconds=rng.lognormal(1 + 0.4 * is_explained, 0.3),
        )
        questions = [Scale(key=purpose, title=purpose.title(), kind="label", purpose=purpose)]
        if purpose == "prediction":
            trials = trials.with_columns(session=_named("", session))
        elif purpose == "choice":
            sure = _named("", rng.integers(0, 2, len(arm)) + is_right)
            trials = _also(trials.with_columns(candidates="4"), CONFIDENCE, sure, expected="")
            questions.append(CONFIDENCE)
        else:
            questions.append(Scale(key="first", title="First", kind="label", purpose="first"))
            first = _chosen(_CLASSES, np.where(rng.random(len(arm)) < 0.5, right, wrong))
            trials = _also(trials, questions[1], first)
        counts = [ArmCount(name, self.raters + 1, self.raters, 0) for name in names]
        return _study(questions, trials, counts)


def _also(trials: Judgments, question: Scale, value: Column, **others: str) -> Judgments:
    """With the answers to a second question on each trial."""
    again = trials.with_columns(question=question.key, value=value, **others)
    both = trials.where(np.tile(np.arange(len(trials)), 2))
    return both.with_columns(
        **{key: [*trials[key], *again[key]] for key in ("question", "value", *others)}
    )
