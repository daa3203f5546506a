"""A study's gold as it stands, and as a run has frozen it."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from annotator.annotation.content import Content
from annotator.annotation.design import design_of
from annotator.annotation.gold import gold_rows
from annotator.annotation.tables import Gold, Item
from annotator.core.errors import UserError
from annotator.kie.examples import truth_of
from annotator.kie.tables import FrozenGold
from annotator.pages.tables import Page
from annotator.runs.tables import Run
from annotator.studies.changes import reading
from annotator.studies.tables import Study
from assessment.language import gettext as _
from xai_core.kie.pages import Truth


class StandingGold(NamedTuple):
    """By page id, the truth and the row of gold that holds it."""

    truths: dict[int, Truth]
    rows: dict[int, int]


def _require_pages(study: Study) -> None:
    if design_of(study).whole_documents:
        message = _(
            "“%(name)s” is a study of whole documents, and a layout model reads single pages. "
            "Use a study of pages.",
            name=study.title,
        )
        raise UserError(message)


def standing_gold(session: Session, study: Study) -> StandingGold:
    _require_pages(study)
    names = design_of(study).names
    query = gold_rows(study).join(Item.page).with_only_columns(Page, Gold.id, Gold.answer)
    with reading(session, study):
        found = session.execute(query).all()
    gold = StandingGold({}, {})
    for page, gold_id, answer in found:
        fields = {name: answer[name] for name in names if name in answer}
        gold.truths[page.id] = truth_of(fields, Content.of_page(page))
        gold.rows[page.id] = gold_id
    return gold


def gold_of(session: Session, study: Study) -> dict[int, Truth]:
    return standing_gold(session, study).truths


def freeze(session: Session, run: Run, rows: Mapping[int, int], page_ids: Iterable[int]) -> None:
    frozen = [{"page_id": page, "gold_id": rows[page]} for page in page_ids if page in rows]
    if frozen:
        session.connection().execute(insert(FrozenGold).values(run_id=run.id), frozen)


def frozen_pages(session: Session, run_id: int, *, most: int) -> list[int]:
    query = select(FrozenGold.page_id).filter_by(run_id=run_id).order_by(FrozenGold.page_id)
    return list(session.scalars(query.limit(most)))


def outdated_pages(session: Session, run: Run) -> int:
    """How many of the run's pages no longer have the gold that it froze."""
    if run.study_id is None:
        return 0
    standing = gold_rows(session.get_one(Study, run.study_id)).order_by(None)
    superseded = select(Gold.item_id, Gold.answer).join(FrozenGold).filter_by(run_id=run.id)
    superseded = superseded.where(
        Gold.id.not_in(standing.with_only_columns(Gold.id).correlate(None))
    )
    frozen = dict(session.execute(superseded).all())
    # Gold that is confirmed gets a new row with the same answer.
    present = session.execute(standing.with_only_columns(Item.id, Gold.answer)) if frozen else ()
    return len(frozen) - sum(frozen.get(item_id) == answer for item_id, answer in present)


def is_still_frozen(session: Session, run_id: int, page_id: int) -> bool:
    """If so, no erasure takes it before this transaction ends."""
    query = select(FrozenGold.gold_id).filter_by(run_id=run_id, page_id=page_id)
    return session.scalar(query.with_for_update()) is not None


def frozen_truth(session: Session, run_id: int, page_id: int) -> Truth:
    query = select(Gold.answer).join(FrozenGold).filter_by(run_id=run_id, page_id=page_id)
    answer = session.scalar(query)
    return truth_of(answer, Content.of_page(session.get_one(Page, page_id))) if answer else {}
