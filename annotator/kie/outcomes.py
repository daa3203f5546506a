"""What a run stores about a page.

Explanations of the predicted spans go into the table that rating studies draw from. Figures about
the gold spans go into a file of the page's own, which only the organiser's tables read.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from annotator.core.home import Home
from annotator.core.json_columns import Variant
from annotator.kie.stored import (
    Extraction,
    FieldsSummary,
    PredictedField,
    ValueEvidence,
    WordEvidence,
)
from annotator.runs.kinds import PageResult
from annotator.runs.stored import Candidate
from annotator.runs.tables import Explanation
from assessment.statistics.values import value_norm
from xai_core.kie.measurements import FieldResult, Measurement, RivalValue
from xai_core.kie.pages import Gold, Page, Span, Truth, joined, lying_under
from xai_core.kie.ranking import WordScores
from xai_core.kie.spans import Prediction

PLAUSIBILITY = ("iou@1", "iou@5", "f1@5", "hit@1")
FAITHFULNESS = ("comp@10", "suff@10", "aopc")


def outcome(
    seed: int, page: Page, field: str, prediction: Prediction, gold: Gold | None
) -> Extraction:
    if gold is None or (gold.drawn and not gold.words):
        return Extraction(seed=seed, field=field)
    overlap = prediction.overlap(gold, page.boxes)
    return Extraction(seed=seed, field=field, correct=overlap.exact, **overlap._asdict())


def is_correct(page: Page, span: Span, gold: Gold | None) -> bool | None:
    """As a rater would judge the shown value.

    Another copy's different value is neither, and nor is other text under the gold's drawn boxes.
    """
    if gold is None:
        return None
    if span == gold.words and not gold.drawn:
        return True
    if not span:
        return False
    shown = _compared(page.text(span))
    if (text := gold.text(page)) and shown == _compared(text):
        return True
    if not gold.drawn and gold.words and shown == _compared(page.text(gold.words)):
        # OCR misread the gold's words, so text like theirs elsewhere may be a copy or not.
        return None if set(span).isdisjoint(gold.words) else True
    under = set(lying_under(gold.drawn, page.boxes)) - set(gold.words)
    is_in_place = not under.isdisjoint(span) and set(span) - under == set(gold.words)
    return None if is_in_place or set(span) <= set(joined(gold.secondary)) else False


def _compared(value: str) -> str:
    """A value that is all punctuation, such as a dash for nothing, is not every other such."""
    return value_norm(value) or value


def page_result(
    home: Home,
    page: Page,
    truth: Truth,
    seeds: Mapping[int, Mapping[str, FieldResult]],
    *,
    seconds: Mapping[str, float] | None = None,
    units: Mapping[str, int] | None = None,
    unscored: Sequence[str] = (),
) -> PageResult:
    """Predictions and explanations are the first seed's, and figures every seed's.

    `truth` judges the predictions, so is empty where it is not known what was predicted.
    `unscored` names the fields whose gold values an imported file leaves out.
    """
    first = next(iter(seeds.values()))
    explanations = [
        _explanation(page, field, result, method, scores, truth.get(field))
        for field, result in first.items()
        for method, scores in result.evidence.items()
    ]
    results = [(seed, *each) for seed, fields in seeds.items() for each in fields.items()]
    outcomes, figures = [], []
    for seed, field, result in results:
        row = outcome(seed, page, field, result.prediction, truth.get(field))
        row.skipped = result.skipped
        outcomes.append(row)
        about = {"seed": seed, "field": field, "correct": row.correct}
        figures += [about | each for each in _rows(result.measurements)]
    outcomes += [Extraction(seed=min(seeds), field=each, skipped="no_scores") for each in unscored]
    summary = FieldsSummary(
        fields={field: _predicted(page, first[field], truth.get(field)) for field in first},
        outcomes=outcomes,
        seconds=dict(seconds or {}),
        units=dict(units or {}),
    )
    file = home.files.put(json.dumps(figures).encode(), ".json") if figures else None
    return PageResult(explanations, summary, file)


def _candidates(page: Page, result: FieldResult, gold: Gold | None, method: str) -> list[Candidate]:
    """Without a rival there is no choice to offer."""
    answer = RivalValue(result.prediction.span, result.prediction.confidence, result.evidence)
    return [
        Candidate(
            label=page.text(each.span),
            is_true=is_correct(page, each.span, gold),
            confidence=each.confidence,
            is_explained=bool(each.span) and method in each.evidence,
        )
        for each in ([answer, *result.rivals] if result.rivals else [])
    ]


def _predicted(page: Page, result: FieldResult, gold: Gold | None) -> PredictedField:
    prediction = result.prediction
    return PredictedField(
        span=prediction.span,
        value=page.text(prediction.span),
        candidates=prediction.candidates,
        confidence=prediction.confidence,
        is_gold=gold is not None and prediction.span == gold.words,
        correct=is_correct(page, prediction.span, gold),
        rivals=[] if result.evidence else _candidates(page, result, gold, "")[1:],
    )


def _explanation(
    page: Page,
    field: str,
    result: FieldResult,
    method: str,
    scores: WordScores,
    gold: Gold | None,
) -> Explanation:
    prediction = result.prediction
    evidence = WordEvidence(
        span=prediction.span,
        value=page.text(prediction.span),
        confidence=prediction.confidence,
        scores=list(scores),
        rivals=[
            ValueEvidence(
                span=span,
                value=page.text(span),
                confidence=confidence,
                scores=list(by_method.get(method, ())),
            )
            for span, confidence, by_method in result.rivals
        ],
    )
    return Explanation(
        method=method,
        target=field,
        correct=is_correct(page, prediction.span, gold),
        ratable=bool(prediction.span),
        scores={
            each.metric: each.value
            for each in result.measurements
            if each.method == method
            and each.condition in ("value", "word")
            and each.metric in PLAUSIBILITY + FAITHFULNESS
        },
        data=Variant.of(evidence),
        candidates=_candidates(page, result, gold, method),
    )


def _rows(measurements: Sequence[Measurement]) -> list[dict[str, Any]]:
    """One row for each axis, method and condition, with a column for each metric."""
    rows: dict[tuple[str, str, str], dict[str, float]] = defaultdict(dict)
    for axis, method, condition, metric, value in measurements:
        rows[axis, method, condition][metric] = value
    return [
        {"axis": axis, "method": method, "condition": condition, **metrics}
        for (axis, method, condition), metrics in rows.items()
    ]
