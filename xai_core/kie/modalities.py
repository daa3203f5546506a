"""Modality sensitivity: how the target falls when text, layout or image is disturbed (§3.3.3)."""

from collections.abc import Iterator, Sequence
from random import Random

from xai_core.kie.measurements import Measurement
from xai_core.kie.options import JITTERS
from xai_core.kie.pages import GRID, Span, Truth
from xai_core.kie.perturbations import Moves, Perturbation
from xai_core.kie.probes import Probe
from xai_core.kie.windows import Window

_CONTEXT_WORDS = 10


def interventions(
    window: Window, truth: Truth, field: str, ranking: Sequence[int], *, seed: int
) -> dict[str, Perturbation]:
    """Table 7's columns, less those that do not apply. `ranking` orders the context's words."""
    span = truth[field].words
    context = frozenset([word for word in ranking if word not in span][:_CONTEXT_WORDS])
    found = {"text_value": Perturbation(frozenset(span))}
    if context:
        found["text_context"] = Perturbation(context)
        found["text_both"] = Perturbation(context.union(span))
    for delta in JITTERS:
        draws = Random(f"{seed}/{window.page.name}/{field}/{delta}")
        found[f"jitter_{delta}"] = Perturbation(moves=_jitter(window, span, delta, draws))
    if swap := _swap(window, span, [gold.words for gold in truth.values()]):
        found["swap"] = Perturbation(moves=swap)
    if window.image is not None:
        found["image"] = Perturbation(occluded=span)
    return found


def measure_modalities(
    probe: Probe, truth: Truth, field: str, ranking: Sequence[int], *, seed: int
) -> Iterator[Measurement]:
    plan = interventions(probe.window, truth, field, ranking, seed=seed)
    probe.measure(plan.values())
    for metric, each in plan.items():
        yield Measurement("modality", "", "", metric, probe.drop(truth[field].words, each))


def _jitter(window: Window, span: Span, delta: int, draws: Random) -> Moves:
    """Shift each word's box as a whole, by an offset of its own."""
    moves = []
    for word in span:
        offsets = (draws.randint(-delta, delta), draws.randint(-delta, delta)) * 2
        tokens = window.tokens([word]).tolist()
        edges = zip(window.boxes[tokens[0]].tolist(), offsets, strict=True)
        box = tuple(min(max(edge + offset, 0), GRID) for edge, offset in edges)
        moves += [(token, box) for token in tokens]
    return tuple(moves)


def _swap(window: Window, span: Span, spans: Sequence[Span]) -> Moves:
    """Exchange boxes, token for token, with the earliest other span in the window."""
    others = (window.tokens(set(other) - set(span)).tolist() for other in spans)
    partner: list[int] = min(filter(None, others), default=[])
    return tuple(
        (token, tuple(window.boxes[source].tolist()))
        for pair in zip(window.tokens(span).tolist(), partner, strict=False)
        for token, source in (pair, pair[::-1])
    )
