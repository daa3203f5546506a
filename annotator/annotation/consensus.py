"""What several annotators' answers to one page have in common, and where they part."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from annotator.annotation.answers import Answer, FieldAnswer
from annotator.annotation.design import AnnotationDesign
from annotator.annotation.spans import same_marks
from annotator.annotation.structure import with_links_mended


class Consensus(NamedTuple):
    agreed: Answer
    disputed: list[str]


def consensus(
    answers: Sequence[Answer], design: AnnotationDesign, *, settled: Mapping[str, FieldAnswer]
) -> Consensus:
    """`settled` holds an adjudicator's decisions. A field that nobody decided stays undecided.

    A dispute takes in the rest of its group, and the links that can end on it.
    """
    differing = []
    for unit in design.units:
        # Row numbers mean the same only between answers that have the same columns.
        given = [[answer.get(name) for name in unit] for answer in answers]
        given = [entries for entries in given if any(entries)]
        is_same = all(all(map(same_marks, given[0], entries)) for entries in given)
        if not is_same and settled.keys().isdisjoint(unit):
            differing += unit
    disputed = design.with_dependents(differing) if differing else []
    ruled = {name for unit in design.units if not settled.keys().isdisjoint(unit) for name in unit}
    agreed = {}
    for name in design.all_names:
        entries = [answer[name] for answer in answers if name in answer]
        if name in settled and name not in disputed:
            agreed[name] = settled[name]
        elif entries and name not in ruled and name not in disputed:
            agreed[name] = with_pooled_evidence(entries[0], entries)
    return Consensus(agreed if disputed else with_links_mended(agreed), disputed)


def with_pooled_evidence(entry: FieldAnswer, rivals: Sequence[FieldAnswer]) -> FieldAnswer:
    """`entry`, citing every word cited by someone who gave that same answer."""
    cited = [
        rival.evidence
        for rival in rivals
        if rival.evidence is not None and same_marks(rival, entry)
    ]
    evidence = tuple(sorted({word for words in cited for word in words})) if cited else None
    return entry.model_copy(update={"evidence": evidence})
