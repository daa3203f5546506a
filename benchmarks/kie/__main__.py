"""`python -m benchmarks.kie [--quick] [--part NAME] [--json]`, on the CPU.

The work is the whole protocol, with evidence, for five fields of a page that fills its window.
"""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import torch

from benchmarks import harness
from benchmarks.allocator import keep_pages
from benchmarks.kie import rates
from benchmarks.kie.outside import outside_the_model
from benchmarks.kie.peak import peak_megabytes
from benchmarks.kie.sides import Sides, Timing, agreement
from benchmarks.kie.subject import BASE, SMALL, TINY, Size, tagger_of, varied
from xai_core.kie.options import Protocol
from xai_core.kie.windows import windows_of


def _against_the_machine(sides: Sides, size: Size, ours: Timing) -> dict[str, Any]:
    [window] = windows_of(sides.tagger, sides.page)
    reached = rates.operations(size, len(window.ids), ours.passes) / ours.seconds
    rate = rates.product_rate()
    return {
        "share_of_product_rate": reached / rate,
        "gflops": {"machine": rate / 1e9, "blindmark": reached / 1e9},
        "threads": torch.get_num_threads(),
        "model": size._asdict(),
        "page": {"words": len(sides.page.words), "tokens": len(window.ids)},
    }


def _compared(ours: Timing, theirs: Timing) -> dict[str, Any]:
    return {
        "speedup": theirs.seconds / ours.seconds,
        "seconds": {"blindmark": ours.seconds, "baseline": theirs.seconds},
        "passes": {"blindmark": dict(ours.passes), "baseline": dict(theirs.passes)},
        **agreement(ours, theirs),
    }


def estimate(quick: bool) -> dict[str, Any]:
    """Both sides run in full on a tiny model, and their passes are priced on the large one.

    Blindmark's whole time on the tiny model is added, for its work outside the model.
    """
    keep_pages()
    size, sides = SMALL if quick else BASE, Sides(tagger_of(TINY), Protocol())
    ours, theirs, tagger = sides.blindmark(), sides.baseline(), tagger_of(size)
    prices = rates.prices(tagger, rounds=5)
    ours = ours._replace(seconds=ours.seconds + rates.priced(ours.passes, prices["blindmark"]))
    theirs = theirs._replace(seconds=rates.priced(theirs.passes, prices["baseline"]))
    figures = _compared(ours, theirs) | _against_the_machine(sides, size, ours)
    return {"estimate": figures | {"seconds_a_pass": prices}}


def whole(quick: bool) -> dict[str, Any]:
    """Both sides by the clock, beside what the estimate's prices make of the same passes."""
    keep_pages()
    size = SMALL if quick else BASE
    sides = Sides(varied(tagger_of(size)), Protocol())
    ours, theirs = sides.blindmark(), sides.baseline()
    prices = rates.prices(sides.tagger, rounds=2)
    priced = {
        "blindmark": rates.priced(ours.passes, prices["blindmark"]),
        "baseline": rates.priced(theirs.passes, prices["baseline"]),
    }
    measured = _compared(ours, theirs) | _against_the_machine(sides, size, ours)
    return {"whole": measured | {"priced_seconds": priced}}


def overhead(quick: bool) -> dict[str, Any]:
    return {"overhead": outside_the_model(1 if quick else 5)}


def memory(quick: bool) -> dict[str, Any]:
    with ProcessPoolExecutor(1, get_context("spawn")) as alone:
        return {"peak_memory_mb": alone.submit(peak_megabytes, quick).result()}


if __name__ == "__main__":
    parts = {each.__name__: each for each in (memory, overhead, estimate, whole)}
    harness.main(parts, usual=["memory", "overhead", "estimate"])
