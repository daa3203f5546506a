"""Peak memory. A spawned process cannot import what a package's `__main__` defines."""

import resource

from benchmarks.kie.subject import BASE, SMALL, full_page, page_of, tagger_of, truth_of, varied
from xai_core.kie.evaluation import evaluate
from xai_core.kie.options import Protocol


def peak_megabytes(quick: bool) -> float:
    """On pages that fill a batch, and a window. More steps or words add batches, not memory."""
    protocol = Protocol(methods=["integrated_gradients", "rollout_span"], levels=["word"], steps=3)
    tagger = varied(tagger_of(SMALL if quick else BASE))
    for page in (page_of(120), full_page(tagger)):
        truth = {"date": truth_of(tagger, page)["date"]}
        evaluate(tagger, page, truth, protocol=protocol)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
