"""The time that a tiny model's run spends in neither a forward nor a backward pass."""

import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any
from unittest.mock import patch

import torch

from benchmarks.harness import seconds
from benchmarks.kie.subject import TINY, full_page, page_of, tagger_of, truth_of
from xai_core.kie.evaluation import evaluate
from xai_core.kie.pages import Page
from xai_core.kie.prior import mean_places
from xai_core.kie.taggers import Tagger


def outside_the_model(times: int) -> dict[str, dict[str, float]]:
    """Medians, after one run that loads MeCab and warms up."""
    tagger, figures = tagger_of(TINY), {}
    for page in (page_of(35), full_page(tagger)):
        wholes, outsides = zip(*[_run(tagger, page) for _ in range(1 + times)][1:], strict=True)
        figures[f"{len(page.words)}_words"] = {
            "whole_ms": 1000 * median(wholes),
            "outside_ms": 1000 * median(outsides),
        }
    return figures


def _run(tagger: Tagger, page: Page) -> tuple[float, float]:
    truth, passes = truth_of(tagger, page), []
    places = mean_places([(page, truth)])

    def timed(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        start = time.perf_counter()
        result = function(*args, **kwargs)
        passes.append(time.perf_counter() - start)
        return result

    with (
        patch.object(tagger.model, "forward", partial(timed, tagger.model.forward)),
        patch.object(torch.autograd, "grad", partial(timed, torch.autograd.grad)),
    ):
        whole = seconds(lambda: evaluate(tagger, page, truth, places=places))
    return whole, whole - sum(passes)
