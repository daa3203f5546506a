"""What several annotators' answers to one page have in common, and where they part."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from annotator.annotation.answers import Answer, FieldAnswer
from annotator.annotation.spans import same_marks


class Consensus(NamedTuple):
    agreed: Answer
    disputed: list[str]


def consensus(
    answers: Sequence[Answer], names: Sequence[str], *, settled: Mapping[str, FieldAnswer]
) -> Consensus:
    """`settled` holds an adjudicator's decisions. A field that nobody decided stays undecided."""
    agreed, disputed = {}, []
    for name in names:
        entries = [answer[name] for answer in answers if name in answer]
        if name in settled:
            agreed[name] = settled[name]
        elif not all(same_marks(entries[0], entry) for entry in entries):
            disputed.append(name)
        elif entries:
            agreed[name] = with_pooled_evidence(entries[0], entries)
    return Consensus(agreed, disputed)


def with_pooled_evidence(entry: FieldAnswer, rivals: Sequence[FieldAnswer]) -> FieldAnswer:
    """`entry`, citing every word cited by someone who gave that same answer."""
    cited = [
        rival.evidence
        for rival in rivals
        if rival.evidence is not None and same_marks(rival, entry)
    ]
    evidence = tuple(sorted({word for words in cited for word in words})) if cited else None
    return entry.model_copy(update={"evidence": evidence})
