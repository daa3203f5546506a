"""A design's power by simulation: its real sample and orders, rated by simulated raters."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from assessment.design.forecast import Forecast
from assessment.design.layout import SampleLayout
from assessment.design.ordering import order_for
from assessment.design.planning import default_sds
from assessment.design.plans import Design
from assessment.design.primary import Primary
from assessment.design.sampling import draw_sample
from assessment.design.trials import Offer, Turn
from assessment.judgments import Judgments
from assessment.records import Scale
from assessment.statistics.answers import Answers
from assessment.statistics.inference.contrasts import compare
from assessment.statistics.inference.formula import Observations
from assessment.statistics.inference.groupings import numbered
from assessment.statistics.inference.outcomes import Outcome

PRIMARY = Primary("score", False, "method", "a", "b")
SDS = default_sds(1, is_accuracy=False)


class PlannedStudy:
    def __init__(
        self, *, pages: int, targets: str = "x", methods: str = "ab", layers: str = "L", **keys: Any
    ) -> None:
        """Each letter is a class, a method or a layer. `keys` are those of a study file."""
        cells = product(map(str, range(pages)), targets, methods, layers)
        pool = [Offer(number, *cell) for number, cell in enumerate(cells)]
        controls = dict.fromkeys(("practice", "repeats", "checks", "decoys"), 0)
        self.design = Design.model_validate({"protocol": "heatmap", **controls, **keys})
        self.drawn = draw_sample(pool, self.design, seed=0).items

    def forecast(self, sds: Mapping[str, float] = SDS) -> Forecast:
        return Forecast(self.design, SampleLayout.of(self.drawn, {"": ""}), PRIMARY, sds, seed=0)

    def judgments(self) -> Observations:
        """As the report gets them when every planned rater has finished."""
        entries = [Turn(i, "main", d.group, d.offer.page) for i, d in enumerate(self.drawn)]
        ratings = []
        for seat in range(self.design.raters):
            for entry in order_for(self.design, entries, seat, seed=0):
                _id, page, target, method, layer, *_rest = self.drawn[entry.id].offer
                row = {"item": str(entry.id), "rater": str(seat), "page": page, "target": target}
                ratings.append(row | {"method": method, "layer": layer, "value": "0"})
        question = Scale(key="", title="", labels=("0",), scores=(0,))
        judgments = Outcome(Answers.of(question, Judgments.of(ratings))).observations("method")
        assert judgments
        return replace(judgments, bounds=None)

    def simulated_power(self, effect: float, studies: int, sds: Mapping[str, float] = SDS) -> float:
        blank, rng = self.judgments(), np.random.default_rng(0)
        assert blank.page is not None
        assert blank.item is not None
        groups = {
            "rater": blank.rater,
            "rater:factor": numbered(blank.rater, blank.level),
            "page": blank.page,
            "page:factor": numbered(blank.page, blank.level),
            "item": blank.item,
            "residual": np.arange(len(blank.level)),
        }
        found = 0
        for _study in range(studies):
            noise = (rng.normal(0, sds[term], g.max() + 1)[g] for term, g in groups.items())
            scores = effect * (blank.level == 0) + sum(noise)
            found += compare(replace(blank, scores=scores)).contrasts[0].is_clear(planned=True)
        return found / studies
