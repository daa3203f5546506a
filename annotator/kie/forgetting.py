"""When gold goes with the person that it rested on, so does all that a run made of it.

The page keeps its predictions and their explanations, which owe nothing to gold. Its rivals go,
since the true value is one of them and the others were chosen to lie apart from it.
"""

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from annotator.core.home import home_of
from annotator.core.json_columns import Variant
from annotator.kie.stored import Extraction, FieldsSummary, WordEvidence
from annotator.kie.tables import FrozenGold
from annotator.runs.tables import Explanation, RunPage


def forget_gold(session: Session, gold_ids: Select[int]) -> None:
    # The lock waits for a page that is being stored at this moment.
    frozen = select(FrozenGold.run_id, FrozenGold.page_id).where(FrozenGold.gold_id.in_(gold_ids))
    keys = session.execute(frozen.with_for_update()).all()
    pages = [page for key in keys if (page := session.get(RunPage, tuple(key)))]
    if files := [page.file for page in pages if page.file]:
        home_of(session).holds.add(files, durably=True)
    for page in pages:
        page.file = None
        page.summary = Variant.of(_unjudged(page.summary.read(FieldsSummary)))
        query = select(Explanation).filter_by(run_id=page.run_id, page_id=page.page_id)
        for explanation in session.scalars(query).all():
            explanation.correct, explanation.scores, explanation.candidates = None, {}, []
            evidence = explanation.data.read(WordEvidence)
            explanation.data = Variant.of(evidence.model_copy(update={"rivals": []}))


def _unjudged(summary: FieldsSummary) -> FieldsSummary:
    for field in summary.fields.values():
        field.is_gold, field.correct, field.rivals = False, None, []
    summary.outcomes = [Extraction(seed=row.seed, field=row.field) for row in summary.outcomes]
    return summary
