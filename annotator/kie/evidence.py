"""One page of a run as the organiser sees it: a field's prediction, gold and evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from annotator.formats.words import Word
from annotator.kie.gold import frozen_truth
from annotator.kie.stored import FieldsSummary, PredictedField, evidence_for
from annotator.pages.tables import Page
from annotator.runs.tables import Explanation, RunPage
from xai_core.kie.ranking import WordScores, supporting


class MarkedWord(NamedTuple):
    """`strength` is the score as a share of the best word's."""

    word: Word
    score: float
    strength: float


@dataclass(frozen=True)
class Evidence:
    page: Page
    words: list[Word]
    fields: dict[str, PredictedField]
    field: str
    gold: Sequence[int]
    methods: list[str]
    explanation: Explanation | None
    #: Of the explanation's candidates, the one whose span and marks are shown.
    candidate: int
    span: Sequence[int]
    marks: list[MarkedWord]
    previous: int | None
    following: int | None


def evidence_of(
    session: Session, run_page: RunPage, field: str | None, method: str | None, candidate: int = 0
) -> Evidence:
    """A field, method or candidate that the page lacks gives way to its first."""
    run_id, page = run_page.run_id, session.get_one(Page, run_page.page_id)
    fields = run_page.summary.read(FieldsSummary).fields
    field = field if field and field in fields else next(iter(fields))
    query = select(Explanation).filter_by(run_id=run_id, page_id=page.id, target=field)
    explanations = {each.method: each for each in session.scalars(query.order_by(Explanation.id))}
    explanation = explanations.get(method or "") or next(iter(explanations.values()), None)
    words, of_run = page.words, RunPage.run_id == run_id
    gold = frozen_truth(session, run_id, page.id).get(field)
    if not (explanation and 0 < candidate < len(explanation.candidates)):
        candidate = 0
    data = evidence_for(explanation, candidate) if explanation else None
    return Evidence(
        page,
        words,
        fields,
        field,
        gold.words if gold else (),
        list(explanations),
        explanation,
        candidate,
        data.span if data else fields[field].span,
        _marks(words, data.scores) if data else [],
        session.scalar(select(func.max(RunPage.page_id)).where(of_run, RunPage.page_id < page.id)),
        session.scalar(select(func.min(RunPage.page_id)).where(of_run, RunPage.page_id > page.id)),
    )


def _marks(words: list[Word], scores: WordScores) -> list[MarkedWord]:
    found = supporting(scores)
    best = max(found.values(), default=1)
    return [MarkedWord(words[word], score, score / best) for word, score in found.items()]
