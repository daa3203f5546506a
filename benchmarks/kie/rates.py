"""What one pass costs each side, and how fast this machine multiplies matrices."""

from collections.abc import Callable, Mapping
from functools import partial
from statistics import median

import torch
from torch.nn.functional import linear

from benchmarks.harness import seconds
from benchmarks.kie.baseline import Target, integrated_gradients
from benchmarks.kie.subject import FIELDS, Size, full_page
from xai_core.kie.gradients import Gradients
from xai_core.kie.perturbations import Perturbation
from xai_core.kie.predictions import read
from xai_core.kie.probes import Probe
from xai_core.kie.taggers import Tagger
from xai_core.kie.windows import windows_of

Prices = dict[str, float]
"""Seconds for one input to go "forward", and "backward"."""

_SPANS = [(word, word + 1, word + 2) for word in range(0, 10 * (len(FIELDS) + 1), 10)]
_MASKINGS = [Perturbation(frozenset([word])) for word in range(5)]  # One batch.
_STEPS = 2


def _best(work: Callable[[], object], times: int) -> float:
    return min(seconds(work) for _ in range(times))


def product_rate() -> float:
    """Float32 operations a second: the best of two shapes, with each of torch's libraries."""
    rates = []
    for rows, inner, columns in ((512, 768, 3072), (2048, 2048, 2048)):
        plain, weight = torch.randn(rows, inner), torch.randn(columns, inner)
        for x in [plain, plain.to_mkldnn()] if torch.backends.mkldnn.is_available() else [plain]:
            rates.append(2 * rows * inner * columns / _best(partial(linear, x, weight), 8))
    return max(rates)


def operations(size: Size, tokens: int, passes: Mapping[str, int]) -> float:
    """Those of Blindmark's matrix products. What it leaves out of the last layer is not counted."""
    linears = 2 * tokens * size.width**2 * (12 * (size.layers - 1) + 3)
    attention = 4 * tokens**2 * size.width * (size.layers - 1)
    forward, backward = linears + attention, linears + 2 * attention
    return forward * passes["forward"] + backward * passes["backward"]


def prices(tagger: Tagger, rounds: int) -> dict[str, Prices]:
    """Each side's medians. The sides take turns, so that a slow spell of the machine hits both."""
    [(window, reading)] = read(tagger, windows_of(tagger, full_page(tagger))).items()
    probe = partial(Probe, tagger, window, reading, _SPANS, seed=0)
    target = Target(tagger, window, _SPANS[0])
    works: list[Callable[[], object]] = [
        lambda: probe().measure(_MASKINGS),
        lambda: target.drop(_MASKINGS[0]),
        lambda: Gradients(probe()),
        lambda: integrated_gradients(target, _STEPS),
    ]
    # The first round is left out: it compiles kernels and takes memory, which a run does once.
    times = [list(map(seconds, works)) for _ in range(1 + rounds)][1:]
    batch, theirs, our_step, their_steps = map(median, zip(*times, strict=True))
    ours = batch / len(_MASKINGS)
    # Captum also runs the input and its baseline forward.
    their_backward = (their_steps - (_STEPS + 2) * theirs) / _STEPS
    return {
        "blindmark": {"forward": ours, "backward": (our_step - ours) / len(_SPANS)},
        "baseline": {"forward": theirs, "backward": their_backward},
    }


def priced(passes: Mapping[str, int], prices: Prices) -> float:
    return sum(passes[way] * price for way, price in prices.items())
