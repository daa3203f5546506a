"""The classes that a classifier weighed for one input."""

from collections.abc import Iterable

from annotator.runs.stored import Candidate


def candidates_of(ranked: Iterable[tuple[str, float | None]], truth: str | None) -> list[Candidate]:
    """From labels with their confidences, the prediction first. A missing truth goes last.

    >>> [(c.label, c.is_true) for c in candidates_of([("memo", 0.6), ("form", 0.3)], "letter")]
    [('memo', False), ('form', False), ('letter', True)]
    """
    confidences: dict[str, float | None] = {}
    for label, confidence in [*ranked, *([] if truth is None else [(truth, None)])]:
        if confidences.get(label) is None:
            confidences[label] = confidence
    return [
        Candidate(
            label=label,
            is_true=None if truth is None else label == truth,
            confidence=confidence,
            is_explained=False,
        )
        for label, confidence in confidences.items()
    ]


def best_first(
    prediction: tuple[str, float | None], rivals: Iterable[tuple[str, float | None]]
) -> list[tuple[str, float | None]]:
    """Rivals without a confidence follow the others, in the order given."""
    return [prediction, *sorted(rivals, key=lambda rival: 1 if rival[1] is None else -rival[1])]
