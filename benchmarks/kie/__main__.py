"""`python -m benchmarks.kie [--quick] [--part NAME] [--json]`, on the CPU.

The work is the whole protocol, with evidence, for five fields of a page that fills its window.
"""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import torch

from benchmarks import harness
from benchmarks.allocator import keep_pages
from benchmarks.kie import rates
from benchmarks.kie.sides import Sides, Timing, agreement
from benchmarks.kie.subject import BASE, SMALL, TINY, Size, full_page, page_of, tagger_of, truth_of
from xai_core.kie.evaluation import evaluate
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
    size, sides = SMALL if quick else BASE, Sides(tagger_of(TINY))
    ours, theirs, tagger = sides.blindmark(), sides.baseline(), tagger_of(size)
    our_prices, their_prices = rates.blindmark_prices(tagger), rates.baseline_prices(tagger)
    ours = ours._replace(seconds=ours.seconds + rates.priced(ours.passes, our_prices))
    theirs = theirs._replace(seconds=rates.priced(theirs.passes, their_prices))
    prices = {"seconds_a_pass": {"blindmark": our_prices, "baseline": their_prices}}
    return {"estimate": _compared(ours, theirs) | _against_the_machine(sides, size, ours) | prices}


def whole(quick: bool) -> dict[str, Any]:
    """Both sides from end to end, which on a base-size model takes up to an hour."""
    keep_pages()
    size = SMALL if quick else BASE
    sides = Sides(tagger_of(size))
    ours, theirs = sides.blindmark(), sides.baseline()
    return {"whole": _compared(ours, theirs) | _against_the_machine(sides, size, ours)}


def _peak_megabytes(quick: bool) -> float:
    """On pages that fill a batch, and a window. More steps or words add batches, not memory."""
    protocol = Protocol(methods=["integrated_gradients", "rollout_span"], levels=["word"], steps=3)
    tagger = tagger_of(SMALL if quick else BASE)
    for page in (page_of(120), full_page(tagger)):
        truth = {"date": truth_of(tagger, page)["date"]}
        evaluate(tagger, page, truth, protocol=protocol)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def memory(quick: bool) -> dict[str, Any]:
    with ProcessPoolExecutor(1, get_context("spawn")) as alone:
        return {"peak_memory_mb": alone.submit(_peak_megabytes, quick).result()}


if __name__ == "__main__":
    parts = {"memory": memory, "estimate": estimate, "whole": whole}
    harness.main(parts, usual=["memory", "estimate"])
