"""Methods, metrics and answers in a report: people read their titles, and programs their keys."""

from collections.abc import Callable, Iterable
from typing import Self

from assessment.files.tables import to_number
from assessment.language import N_
from assessment.language import gettext as _
from assessment.records import Scale
from assessment.titles import title

# The words that the presets store as answers.
_ANSWERS = {
    *(N_("right"), N_("wrong"), N_("unclear"), N_("yes"), N_("no")),
    *(N_("practitioner"), N_("researcher"), N_("other")),
}


class Term(str):
    """A title that remembers its key."""

    key: str

    def __new__(cls, text: str, key: str) -> Self:
        term = super().__new__(cls, text)
        term.key = key
        return term

    def __reduce__(self) -> tuple[type[Self], tuple[str, str]]:
        return type(self), (str(self), self.key)


def key_of(cell: object) -> str:
    return cell.key if isinstance(cell, Term) else str(cell)


def titled(keys: Iterable[str]) -> list[str]:
    """Methods or metrics."""
    return _terms(list(keys), title)


def worded(answers: Iterable[str]) -> list[str]:
    """Answers, of which those of the presets follow the reader's language."""
    return _terms(list(answers), lambda answer: _(answer) if answer in _ANSWERS else answer)


def scoring(question: Scale) -> str:
    """Such as “yes = 1, no = 2”. Empty where answers have no scores, or are their own."""
    scores = question.scores
    if question.kind != "choice" or not scores or (*map(to_number, question.labels),) == scores:
        return ""
    both = zip(worded(question.labels), scores, strict=True)
    return ", ".join(f"{label} = {score:.15g}" for label, score in both)


def with_scoring(question: Scale) -> str:
    """The question in a finding, where “above” means nothing unless the high end is known."""
    scored = scoring(question)
    return f"“{question.title}” ({scored})" if scored else f"“{question.title}”"


def _terms(keys: list[str], show: Callable[[str], str]) -> list[str]:
    texts = list(map(show, keys))
    # An imported "Grad-CAM" beside a run's own "gradcam" must stay apart from it.
    return list(map(Term, texts, keys)) if len(set(texts)) == len(set(keys)) else keys
