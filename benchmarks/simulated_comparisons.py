"""Seeded studies of two methods with simulated raters, whose true difference is known."""

from typing import Literal, NamedTuple

import numpy as np

from assessment.statistics.inference.formula import Observations

Design = Literal["within", "between"]
Answers = Literal["ordinal", "binary"]


class Scenario(NamedTuple):
    """Standard deviations and the effect are in points of a latent 1 to 5 scale."""

    #: Counterbalanced within raters, or one method for each rater.
    design: Design
    raters: int
    answers: Answers = "ordinal"
    effect: float = 0.0
    pages: int = 60
    rater_sd: float = 0.5
    taste_sd: float = 0.25
    page_sd: float = 0.5
    page_method_sd: float = 0.25
    noise_sd: float = 0.8


def simulated_judgments(scenario: Scenario, seed: int) -> Observations:
    """Every rater meets every page once."""
    rng, raters, pages = np.random.default_rng(seed), scenario.raters, scenario.pages
    rater, page = np.indices((raters, pages)).reshape(2, -1)
    level = (rater + page) % 2 if scenario.design == "within" else rater % 2
    seen = (
        scenario.effect * (0.5 - level)
        + rng.normal(0, scenario.rater_sd, raters)[rater]
        + rng.normal(0, scenario.taste_sd, (raters, 2))[rater, level]
        + rng.normal(0, scenario.page_sd, pages)[page]
        + rng.normal(0, scenario.page_method_sd, (pages, 2))[page, level]
        + rng.normal(0, scenario.noise_sd, len(rater))
    )
    if scenario.answers == "binary":
        scores, bounds = (seen > -0.4).astype(float), (0.0, 1.0)
    else:
        scores, bounds = np.round(3 + seen).clip(1, 5), (1.0, 5.0)
    return Observations(
        scores=scores, levels=["a", "b"], level=level, rater=rater, page=page, bounds=bounds
    )
