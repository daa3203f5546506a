"""Pages that wait for an answer which nobody in the study can give, and the way out for them."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, and_, exists, func, or_, select, true
from sqlalchemy.orm import Session, aliased

from annotator.annotation.design import design_of
from annotator.annotation.gold import settle
from annotator.annotation.guidelines import item_ids, require_sample
from annotator.annotation.tables import Assignment, Item
from annotator.audit.log import record
from annotator.core.database import lock
from annotator.studies.places import is_full, is_in
from annotator.studies.tables import Participant, Study
from assessment.language import N_

_HELD = and_(Assignment.participant_id == Participant.id, Assignment.state != "expired")
_WAS_IMPORTED = and_(Participant.joined_at.is_(None), exists().where(_HELD))
_IS_ANNOTATOR = and_(Participant.role == "participant", ~Participant.simulated, ~_WAS_IMPORTED)


def is_stranded(session: Session, study: Study) -> ColumnElement[bool]:
    """Holds for such an item."""
    if study.state == "closed":
        return Item.state == "waiting"
    present, with_room = _annotators(session, study)
    own = aliased(Assignment)
    theirs = select(func.count()).where(own.item_id == Item.id).correlate(Item)
    have_had_it = theirs.where(own.participant_id.in_(with_room), own.state != "expired")
    asked_in_vain = theirs.where(own.state == "reopened", own.participant_id.not_in(present))
    return and_(
        Item.state == "waiting",
        Item.taken > 0 if _awaits_annotators(session, study) else true(),
        or_(
            and_(Item.taken < Item.wanted, have_had_it.scalar_subquery() == len(with_room)),
            asked_in_vain.scalar_subquery() > 0,
        ),
    )


def _awaits_annotators(session: Session, study: Study) -> bool:
    """Before the first, or while the open link has a place, an untouched page has only not begun.

    Those who were erased count as having come, or their study could never be finished.
    """
    others = select(func.count()).where(Participant.study_id == study.id, ~_IS_ANNOTATOR)
    has_had_any = study.participants_admitted > session.scalars(others).one()
    return not (has_had_any and is_full(session, study))


def _annotators(session: Session, study: Study) -> tuple[list[int], list[int]]:
    """Those who can come to work, and those of them who may take another page."""
    held = select(func.count()).where(_HELD).scalar_subquery()
    query = select(Participant.id, held).where(is_in(study), _IS_ANNOTATOR)
    pages, most = dict(session.execute(query).all()), design_of(study).pages_each
    return list(pages), [person for person, count in pages.items() if not most or count < most]


def refer(session: Session, study: Study, pages: Collection[str] | None) -> int:
    """Send waiting pages to adjudication with the answers that they have, and return how many.

    None stands for every stranded page.
    """
    require_sample(study)
    lock(session, study)
    chosen = is_stranded(session, study) if pages is None else Item.state == "waiting"
    named = item_ids(session, study, pages)
    query = select(Item).where(Item.study_id == study.id, chosen)
    items, design = [item for item in session.scalars(query) if item.id in named], design_of(study)
    for item in items:
        assignments = session.scalars(select(Assignment).filter_by(item=item)).all()
        for assignment in assignments:
            if assignment.state == "reopened":
                assignment.state, assignment.reopened = "answered", None
        item.referred = True
        item.wanted = sum(assignment.state == "answered" for assignment in assignments)
        settle(session, design, item)
    record(session, N_("pages sent to adjudication"), study, str(len(items)))
    return len(items)
