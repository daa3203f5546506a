"""What a draw says about the study's plan: its primary contrast, its layout and its omissions."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from annotator.rating.designs import RatingDesign
from annotator.rating.pool import Pool, model_name
from annotator.runs.tables import Run
from assessment.design.layout import SampleLayout
from assessment.design.primary import Primary, primary_of
from assessment.design.trials import Sample
from assessment.files.tables import natural_order
from assessment.language import N_
from assessment.records import KeptOut

_UNPAIRED = N_("another method has no explanation of the same prediction to pair it with")


class Basis(NamedTuple):
    primary: Primary | None
    has_truth: bool
    layout: SampleLayout
    #: With the reasons in English.
    kept_out: list[KeptOut]
    #: Each method's blank maps among the main items.
    blank: dict[str, int]
    #: The SHA-256 of what the items are, which does not depend on the home.
    digest: str
    #: The most main items that the runs can give.
    room: int


def basis_of(design: RatingDesign, runs: Sequence[Run], pool: Pool, sample: Sample) -> Basis:
    models = {run.name: model_name(run) for run in runs}
    methods, layers, used, truths = (
        set(map(attrgetter(name), pool.offers)) for name in ("method", "layer", "run", "correct")
    )
    offered = {
        "method": natural_order(methods),
        "layer": natural_order(layers - {""}),
        "model": natural_order(models[run] for run in used),
    }
    has_truth = truths != {None} or any(item.expected for item in sample.main)
    kept_out = Counter([*pool.barred, *((c.method, _UNPAIRED) for c in sample.unpaired)])
    slots = (slot for item in sample.items if item.role == "main" for slot in item.slots)
    shown = (slot.offer for slot in slots if slot.reveals == "explanation")
    blank = Counter(offer.method for offer in shown if offer.id in pool.blank)
    lines = (
        f"{c.page}\t{c.target}\t{c.model}\t{c.method}\t{c.layer}\t{role}\t{group}\t{explained}\n"
        for c, role, group, explained, *_rest in sample.items
    )
    return Basis(
        primary_of(design, offered, has_truth=has_truth),
        has_truth,
        SampleLayout.of(sample.main, models),
        [KeptOut(*key, count) for key, count in sorted(kept_out.items())],
        dict(sorted(blank.items())),
        hashlib.sha256("".join(lines).encode()).hexdigest(),
        sample.room,
    )
