"""How often the mixed model errs, and how true its forecasts are: `python -m benchmarks.inference`.

Nothing here is timed. The raters are simulated.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from statistics import fmean
from typing import Any, get_args

from assessment.statistics.inference.contrasts import SIGNIFICANCE, Model, compare
from assessment.statistics.inference.formula import Observations
from benchmarks.harness import main
from benchmarks.r_fits import fits_in_r, has_r
from benchmarks.simulated_comparisons import Answers, Design, Scenario, simulated_judgments
from benchmarks.simulated_plans import PlannedStudy

_DESIGNS, _ANSWERS = get_args(Design), get_args(Answers)
# For each number of raters, an effect that is found about half of the time.
_EFFECTS = {"within": {4: 0.7, 8: 0.4, 40: 0.2}, "between": {4: 1.9, 8: 1.0, 40: 0.4}}
_PLANS: dict[str, dict[str, Any]] = {
    "paired, 4 raters": {"pages": 60, "items": 60, "paired": True, "raters": 4},
    "paired, 7 raters": {"pages": 60, "items": 60, "paired": True, "raters": 7},
    "paired, 40 raters": {"pages": 40, "items": 40, "paired": True, "raters": 40},
    "four paired methods": {"pages": 60, "methods": "abcd", "paired": True, "raters": 8},
    "unpaired, 3 raters": {"pages": 20, "targets": "xyz", "layers": "LM", "raters": 3},
    "unpaired, 12 raters": {"pages": 60, "raters": 12},
    "three raters an item": {"pages": 90, "items": 90, "raters": 15, "raters_per_item": 3},
    "every map of six pages": {
        "pages": 6,
        "targets": "xyz",
        "layers": "LM",
        "items": 72,
        "once_per_prediction": False,
        "raters": 5,
    },
    "1,000 items, 60 raters": {
        "pages": 500,
        "targets": "xy",
        "items": 1000,
        "raters": 60,
        "raters_per_item": 2,
    },
}


def _scenarios(quick: bool) -> Iterator[tuple[str, Scenario]]:
    for design, raters, answers in product(_DESIGNS, (4,) if quick else (4, 8, 40), _ANSWERS):
        scenario = Scenario(design, raters, answers, _EFFECTS[design][raters])
        yield f"{design}, {raters} raters, {answers}", scenario


def _found(studies: Sequence[Observations], model: Model = "linear") -> float:
    return fmean(compare(study, model).contrasts[0].is_clear() for study in studies)


def _studies(scenario: Scenario, count: int) -> list[Observations]:
    return [simulated_judgments(scenario, seed) for seed in range(count)]


def false_findings(quick: bool) -> dict[str, Any]:
    """The share of studies without a true effect in which a difference is called clear."""
    count = 200 if quick else 2000
    rates = {name: _found(_studies(s._replace(effect=0), count)) for name, s in _scenarios(quick)}
    return {"false_findings": rates}


def power(quick: bool) -> dict[str, Any]:
    """With a true effect, beside lmerTest on the same studies."""
    figures: dict[str, Any] = {}
    for name, scenario in _scenarios(quick):
        studies = _studies(scenario, 20 if quick else 200)
        figures[name] = {"blindmark": _found(studies)}
        if has_r():
            fits = fits_in_r(studies, "linear")
            figures[name]["lmerTest"] = fmean(fit["p"] < SIGNIFICANCE for fit in fits)
    return {"power": figures}


def ordinal(quick: bool) -> dict[str, Any]:
    """False findings of the ordinal model, whose fits take longer, with few raters on 30 pages."""
    rates = {}
    for design, raters, answers in product(_DESIGNS, (4,) if quick else (4, 6, 10), _ANSWERS):
        studies = _studies(Scenario(design, raters, answers, pages=30), 10 if quick else 1000)
        rates[f"{design}, {raters} raters, {answers}"] = _found(studies, "ordinal")
    return {"ordinal": rates}


def planning(quick: bool) -> dict[str, Any]:
    """The forecast against simulation, for the smallest effect found and for 0.7 of it."""
    figures = {}
    for name, keys in _PLANS.items():
        study = PlannedStudy(**keys)
        precision = study.forecast().precision(study.design.raters)
        for effect in 0.7 * precision.detectable(), precision.detectable():
            figures[f"{name}, effect {effect:.2f}"] = {
                "forecast": precision.power(effect),
                "simulated": study.simulated_power(effect, 30 if quick else 1000),
            }
    return {"planning": figures}


if __name__ == "__main__":
    main(
        {"false_findings": false_findings, "power": power, "ordinal": ordinal, "planning": planning}
    )
