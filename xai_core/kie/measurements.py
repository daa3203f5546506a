"""What is found out about one field of one page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xai_core.kie.pages import Span
from xai_core.kie.ranking import WordScores
from xai_core.kie.spans import Prediction


class Measurement(NamedTuple):
    """`axis` is "plausibility", "faithfulness" or "modality"; the three are never merged.

    `condition` is the reference for plausibility ("value" or "rationale") and the units for
    faithfulness. A modality's figure is the model's own, so has no method and no condition.
    """

    axis: str
    method: str
    condition: str
    metric: str
    value: float


class RivalValue(NamedTuple):
    """Another answer for the field, which is its absence if the span is empty."""

    span: Span
    confidence: float | None
    evidence: Mapping[str, WordScores]


@dataclass(frozen=True)
class FieldResult:
    """`evidence` explains the predicted span, by method, and owes nothing to the gold.

    `measurements` are of the gold span's attributions. Those are not given out, since on a wrong
    prediction they would point at the right answer. `skipped` says why a present field has no
    measurements: "no_window" holds its span, or OCR found "no_words" of it. `rivals` do depend
    on the gold, which is among them.
    """

    prediction: Prediction
    evidence: Mapping[str, WordScores]
    measurements: list[Measurement]
    skipped: str | None = None
    rivals: Sequence[RivalValue] = ()
