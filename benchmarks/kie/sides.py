"""Each side's whole protocol for one page, with the evidence of its predictions."""

import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from benchmarks.kie.baseline import explain_field
from benchmarks.kie.subject import full_page, truth_of
from xai_core.kie.evaluation import evaluate
from xai_core.kie.measurements import Measurement
from xai_core.kie.options import Protocol
from xai_core.kie.predictions import predict
from xai_core.kie.prior import mean_places
from xai_core.kie.ranking import WordScores
from xai_core.kie.taggers import Tagger

_TOLERANCE = 1e-5
_Fields = dict[str, tuple[dict[str, WordScores], list[Measurement]]]


class Timing(NamedTuple):
    seconds: float
    passes: Counter[str]
    """How many inputs went "forward", and how many "backward"."""
    figures: dict[tuple[object, ...], float]


class Sides:
    def __init__(self, tagger: Tagger, protocol: Protocol) -> None:
        self.tagger, self.page, self._protocol = tagger, full_page(tagger), protocol
        self._truth = truth_of(tagger, self.page)
        self._places = mean_places([(self.page, self._truth)])

    def blindmark(self) -> Timing:
        def work() -> _Fields:
            results = evaluate(
                self.tagger, self.page, self._truth, protocol=self._protocol, places=self._places
            )
            return {
                name: (dict(each.evidence), each.measurements) for name, each in results.items()
            }

        return self._timed(work)

    def baseline(self) -> Timing:
        def work() -> _Fields:
            tagger, page, truth, places = self.tagger, self.page, self._truth, self._places
            return {
                name: explain_field(tagger, page, truth, name, each.span, self._protocol, places)
                for name, each in predict(tagger, page).items()
            }

        return self._timed(work)

    def _timed(self, work: Callable[[], _Fields]) -> Timing:
        passes: Counter[str] = Counter()

        def count(_head: torch.nn.Module, _inputs: object, logits: Tensor) -> None:
            size = len(logits)
            passes.update(forward=size)
            if logits.requires_grad:
                logits.register_hook(lambda _: passes.update(backward=size))

        with self.tagger.model.classifier.register_forward_hook(count):
            start = time.perf_counter()
            fields = work()
            seconds = time.perf_counter() - start
        figures: dict[tuple[object, ...], float] = {}
        for field, (evidence, measurements) in fields.items():
            figures |= {(field, *each[:4]): each.value for each in measurements}
            for method, scores in evidence.items():
                figures |= {(field, method, word): score or 0 for word, score in enumerate(scores)}
        return Timing(seconds, passes, figures)


def agreement(ours: Timing, theirs: Timing) -> dict[str, float]:
    """Every figure, and every word's evidence, must be the same on both sides."""
    assert ours.figures.keys() == theirs.figures.keys()
    difference = max(abs(ours.figures[key] - value) for key, value in theirs.figures.items())
    assert difference < _TOLERANCE, f"the results differ by {difference}"
    return {"figures_compared": len(ours.figures), "largest_difference": difference}
