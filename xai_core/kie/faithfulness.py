"""Faithfulness: how the target falls without the best words, and with only them (§3.3.2)."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from statistics import fmean

from xai_core.kie.measurements import Measurement
from xai_core.kie.options import KS, Protocol
from xai_core.kie.pages import Span
from xai_core.kie.perturbations import Perturbation
from xai_core.kie.probes import Probe
from xai_core.kie.windows import Window


def perturbations(
    window: Window, span: Span, ranking: Sequence[int], protocol: Protocol
) -> dict[str, Perturbation]:
    """The input behind each COMP and SUFF; none if the ranking has no word to remove."""
    removable = frozenset(window.words) - set(span if protocol.protect else ())
    ranked = [word for word in ranking if word in removable]
    if not ranked:
        return {}
    tops = {str(k): frozenset(ranked[:k]) for k in KS}
    texts = window.page.words
    for budget in protocol.budgets:
        characters = sum(len(texts[word]) for word in removable)
        spent = accumulate((len(texts[word]) for word in ranked[:-1]), initial=0)
        # Words are taken until the budget is reached, so the last one may overrun it.
        count = max(1, sum(before < budget * characters for before in spent))
        tops[f"{100 * budget:g}%"] = frozenset(ranked[:count])
    return {
        f"{metric}@{size}": Perturbation(removed, protocol.strategy)
        for size, top in tops.items()
        for metric, removed in (("comp", top), ("suff", removable - top))
    }


def measure_faithfulness(
    probe: Probe, span: Span, rankings: Mapping[tuple[str, str], Sequence[int]], protocol: Protocol
) -> Iterator[Measurement]:
    """COMP, SUFF and AOPC of rankings keyed by method and condition."""
    plans = {
        key: perturbations(probe.window, span, ranking, protocol)
        for key, ranking in rankings.items()
    }
    probe.measure(each for plan in plans.values() for each in plan.values())
    for (method, condition), plan in plans.items():
        figures = {metric: probe.drop(span, each) for metric, each in plan.items()}
        if figures:
            figures["aopc"] = fmean(figures[f"comp@{k}"] for k in KS)
        for metric, value in figures.items():
            yield Measurement("faithfulness", method, condition, metric, value)
