"""How often the tasks' intervals hold the truth, and how well the power of pairs is forecast."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np

from assessment.factors import WITHOUT_EXPLANATION
from assessment.records import RatingStudy
from assessment.report.tasks.accuracy import accuracy_of
from assessment.statistics.figures import Figure
from assessment.statistics.inference.crossed import CrossedUnits, crossed_share
from assessment.statistics.inference.paired_power import paired_precision
from assessment.statistics.inference.preferences import Preferences, rank
from assessment.statistics.inference.utility import utility
from benchmarks import harness
from benchmarks.simulated_tasks import PREFERENCE, Arms, Pairs

Figures = dict[str, Figure]
_POPULATION = 200_000


def of_pairs(study: RatingStudy) -> Figures:
    given = Preferences.of(PREFERENCE, study.main)
    ranking = rank(given)
    return {
        "difference": ranking.contrasts[0].figure(),
        "side_bias": ranking.side_bias,
        "win_share": given.record(0, given.meeting(0))[0],
    }


def of_arms(study: RatingStudy) -> Figures:
    outcome = accuracy_of(study, "prediction")
    assert outcome
    answers, units = outcome.answers, CrossedUnits.of(outcome.answers)
    own, baseline = answers["arm"].equals("a"), answers["arm"].equals(WITHOUT_EXPLANATION)
    sessions = [answers["session"].equals(key) for key in answers["session"].present]
    erring = own & answers["correct"].equals("no")
    return {
        "accuracy": crossed_share(outcome.scores[own], units.where(own)),
        "accuracy_where_wrong": crossed_share(outcome.scores[erring], units.where(erring)),
        "utility_1": utility(outcome.scores, units, own, baseline, sessions[:1]),
        "utility": utility(outcome.scores, units, own, baseline, sessions),
    }


def _covered(truth: Figures, studies: Iterable[Figures]) -> dict[str, float]:
    """Among the studies that give an interval."""
    found = list(studies)
    ends = {key: np.array([f[key].interval for f in found if f[key].interval]) for key in truth}
    return {
        key: float(np.mean((ends[key][:, 0] <= figure.value) & (figure.value <= ends[key][:, 1])))
        for key, figure in truth.items()
    }


def pairs_truth(design: Pairs) -> Figures:
    large = design._replace(raters=_POPULATION // design.pages)
    return of_pairs(large.study(0, is_population=True))


def pairs_coverage(design: Pairs, studies: int) -> dict[str, float]:
    return _covered(pairs_truth(design), (of_pairs(design.study(n)) for n in range(studies)))


def arms_coverage(design: Arms, studies: int) -> dict[str, float]:
    large = design._replace(raters=_POPULATION // design.pages // 2)
    truth = of_arms(large.study("prediction", 0, is_population=True))
    return _covered(truth, (of_arms(design.study("prediction", n)) for n in range(studies)))


def pairs_found(design: Pairs, studies: int) -> float:
    """How often the first contrast, as the planned one, is called clear."""
    given = (Preferences.of(PREFERENCE, design.study(n).main) for n in range(studies))
    return float(np.mean([rank(each).contrasts[0].is_clear(planned=True) for each in given]))


def arms_found(design: Arms, studies: int) -> dict[str, float]:
    """How often the arms' accuracies are said to differ, and utility to differ from 1."""
    found = []
    for seed in range(studies):
        outcome = accuracy_of(study := design.study("prediction", seed), "prediction")
        comparison = outcome and outcome.by("arm")
        assert comparison
        low, high = of_arms(study)["utility"].interval or (1, 1)
        found.append([comparison.contrasts[0].is_clear(planned=True), not low <= 1 <= high])
    return dict(zip(("accuracy", "utility"), np.mean(found, axis=0).tolist(), strict=True))


def pairs_forecast(design: Pairs) -> float:
    """The effect and the deviations are put on the report's scale, that of the population."""
    effect = pairs_truth(design)["difference"].value or 0
    scale = effect / (design.strengths["a"] - design.strengths["b"])
    sds = {"rater_sd": scale * design.rater_sd, "page_sd": scale * design.page_sd}
    planned = design.study(0).main
    ties = float(planned["value"].equals("tie").mean())
    return paired_precision(planned, "a", "b", effect, ties=ties, **sds).power(effect)


def _strengths(methods: str, effect: float) -> dict[str, float]:
    return dict.fromkeys(methods, 0.0) | {"a": effect / 2, "b": -effect / 2}


def pairs(quick: bool) -> dict[str, Any]:
    studies, figures = 100 if quick else 1000, {}
    for methods, (raters, effect) in product(("ab", "abcd"), ((4, 2.0), (8, 1.3), (30, 0.8))):
        design = Pairs(_strengths(methods, effect), raters, pages=36)
        figures[f"{len(methods)}_methods_{raters}_raters"] = {
            "coverage": pairs_coverage(design, studies),
            "false_findings": pairs_found(
                design._replace(strengths=_strengths(methods, 0)), studies
            ),
            "power": pairs_found(design, studies),
            "forecast": pairs_forecast(design),
        }
    return {"pairs": figures}


def arms(quick: bool) -> dict[str, Any]:
    studies, figures = 100 if quick else 1000, {}
    for raters in 3, 8, 30:
        design = Arms({"a": 1.2, WITHOUT_EXPLANATION: 0.4}, raters)
        alike = design._replace(skills=dict.fromkeys(design.skills, 0.4))
        figures[f"{raters}_raters_an_arm"] = {
            "coverage": arms_coverage(design, studies),
            "false_findings": arms_found(alike, studies),
        }
    return {"arms": figures}


if __name__ == "__main__":
    harness.main({"pairs": pairs, "arms": arms})
