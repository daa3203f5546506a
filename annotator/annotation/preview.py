"""The drafts that pages would get now, for an organiser to look at. Nothing is stored."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.annotation.answers import Draft
from annotator.annotation.content import Content, content_of, first_contents
from annotator.annotation.design import design_of
from annotator.annotation.drafts import draft_now, own_draft
from annotator.annotation.spans import span_text
from annotator.annotation.tables import Item
from annotator.studies.changes import reading
from annotator.studies.tables import Study

PREVIEWED = 20


class DraftedPage(NamedTuple):
    name: str
    #: Each drafted field's texts. One that is drafted as absent has none.
    values: dict[str, list[str]]
    #: It has been shown, so its draft no longer changes.
    fixed: bool = False
    withheld: bool = False


def preview(session: Session, study: Study, *, limit: int = PREVIEWED) -> list[DraftedPage]:
    """The first pages without gold or, until the study opens, the collection's first."""
    design = design_of(study)
    if study.state == "draft":
        return [
            DraftedPage(content.name, _texts(own_draft(session, study, design, content), content))
            for content in first_contents(session, design, limit)
        ]
    with reading(session, study):
        query = select(Item).where(Item.study_id == study.id, Item.state != "gold")
        items = session.scalars(query.order_by(Item.position).limit(limit)).all()
        learned = _learned(session, study, items) if design.drafts == "learned" else {}
        pages = []
        for item in items:
            draft = item.draft
            if draft is None:
                draft = draft_now(session, study, item, learned=learned.get(item.id, {}))
            content, is_fixed = content_of(session, design, item), item.draft is not None
            pages.append(DraftedPage(content.name, _texts(draft, content), is_fixed, item.withheld))
    return pages


def _learned(session: Session, study: Study, items: Sequence[Item]) -> Mapping[int, Draft]:
    from annotator.annotation.learning import StudyLearner

    learner = StudyLearner(study)
    learner.learn(session, study)
    return learner.drafts(session, items)


def _texts(draft: Draft, content: Content) -> dict[str, list[str]]:
    return {
        name: [span_text(span, content) for span in entry.spans] for name, entry in draft.items()
    }
