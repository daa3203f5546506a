"""The whole protocol for one page: predictions, their explanations, and the gold's metrics."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from random import Random

from torch import Tensor

from xai_core.engine.borrowing import borrowed
from xai_core.kie.attributions import Attributor
from xai_core.kie.faithfulness import measure_faithfulness
from xai_core.kie.forms import FieldForms
from xai_core.kie.measurements import FieldResult, Measurement, RivalValue
from xai_core.kie.modalities import measure_modalities
from xai_core.kie.options import Protocol
from xai_core.kie.pages import Page, Truth, check_truth
from xai_core.kie.predictions import decode, odds_of, read
from xai_core.kie.prior import Places
from xai_core.kie.probes import Probe, Rival, Target, span_of
from xai_core.kie.ranking import WordScores
from xai_core.kie.regions import measure_plausibility
from xai_core.kie.rivals import choose_rivals
from xai_core.kie.taggers import Tagger
from xai_core.kie.windows import Window, window_for, windows_of
from xai_core.timing import Stopwatch


def evaluate(
    tagger: Tagger,
    page: Page,
    truth: Truth | None = None,
    *,
    protocol: Protocol | None = None,
    places: Places | None = None,
    multiple: Collection[str] = (),
    evidence: bool = True,
    forms: FieldForms | None = None,
    normalise: Callable[[str], str] = str.strip,
    stopwatch: Stopwatch | None = None,
) -> dict[str, FieldResult]:
    """Predict and explain each of the model's fields, and measure those that have gold.

    The position prior needs `places`, from `prior.mean_places`. `multiple` names the fields that
    may hold several values. Rivals take their `forms` from `forms.field_forms`, and differ under
    `normalise`. A `stopwatch` gets each method's and axis's time. The model comes back unchanged.
    """
    truth, stopwatch = truth or {}, stopwatch or Stopwatch()
    protocol, forms = protocol or Protocol(), forms or {}
    check_truth(page, truth)
    with borrowed(tagger.model):
        with stopwatch.timing("forward"):
            readings = read(tagger, windows_of(tagger, page))
        predictions = decode(tagger, readings, multiple=multiple)
        shown = {field: each.span for field, each in predictions.items() if evidence}
        golds = {field: truth[field].words for field in predictions if field in truth}
        odds = odds_of(tagger, readings) if evidence and readings else {}
        rivals = {
            field: choose_rivals(
                page,
                predictions[field],
                truth.get(field),
                odds[field],
                forms.get(field, ()),
                normalise=normalise,
                draws=Random(f"{protocol.seed}/{page.name}/{field}/rivals"),
            )
            for field in odds
        }
        spans: list[Target] = [*shown.values(), *golds.values()]
        if protocol.rivals:
            spans += [
                Rival(field, span) for field in rivals if shown[field] for span in rivals[field]
            ]
        attributors = _attributors(tagger, readings, spans, protocol, places or {}, stopwatch)
        results = {}
        for field, prediction in predictions.items():
            measuring = attributors.get(golds.get(field, ()))
            results[field] = FieldResult(
                prediction,
                _evidence(attributors, field, shown.get(field, ())),
                _measure(measuring, truth, field) if measuring else [],
                None if measuring else _why_skipped(truth, field),
                [
                    RivalValue(
                        span,
                        odds[field].confidence(span),
                        _evidence(attributors, field, Rival(field, span)),
                    )
                    for span in rivals.get(field, ())
                ],
            )
    return results


def _attributors(
    tagger: Tagger,
    readings: Mapping[Window, Tensor],
    spans: Iterable[Target],
    protocol: Protocol,
    places: Places,
    stopwatch: Stopwatch,
) -> dict[Target, Attributor]:
    """One for each window in use, shared by the spans that it holds most centrally."""
    held = defaultdict(list)
    for span in filter(span_of, spans):
        if window := window_for(list(readings), span_of(span)):
            held[window].append(span)
    attributors = {}
    for window, members in held.items():
        probe = Probe(tagger, window, readings[window], members, seed=protocol.seed)
        attributors.update(dict.fromkeys(members, Attributor(probe, protocol, places, stopwatch)))
    return attributors


def _evidence(
    attributors: Mapping[Target, Attributor], field: str, span: Target
) -> dict[str, WordScores]:
    """Empty for a span that is not to be explained, or fits no window."""
    if (attributor := attributors.get(span)) is None:
        return {}
    attributions = attributor(field, span)
    return {method: attributor.units.word_scores(each) for method, each in attributions.items()}


def _measure(attributor: Attributor, truth: Truth, field: str) -> list[Measurement]:
    probe, protocol, span = attributor.probe, attributor.protocol, truth[field].words
    units, attributions = attributor.units, attributor(field, span)
    scores = {method: units.word_scores(each) for method, each in attributions.items()}
    rankings = {
        (method, condition): units.ranking(each, condition)
        for method, each in attributions.items()
        for condition in units.conditions(each, protocol.levels)
    }
    integrated = attributions.get("integrated_gradients")
    context = units.ranking(integrated, "word") if integrated else []
    page, timing = probe.window.page, attributor.stopwatch.timing
    with timing("plausibility"):
        found = [*measure_plausibility(page, truth, field, scores, dilation=protocol.dilation)]
    with timing("faithfulness"):
        found += measure_faithfulness(probe, span, rankings, protocol)
    with timing("modality"):
        found += measure_modalities(probe, truth, field, context, seed=protocol.seed)
    return found


def _why_skipped(truth: Truth, field: str) -> str | None:
    gold = truth.get(field)
    if gold and gold.words:
        return "no_window"
    return "no_words" if gold and gold.drawn else None
