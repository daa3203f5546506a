"""Checking an annotation study's design, drawing its sample, and letting a participant go."""

from typing import Any

from sqlalchemy import delete, func, insert, or_, select, update
from sqlalchemy.orm import Session

from annotator.annotation import sampling
from annotator.annotation.claims import hand_back
from annotator.annotation.design import Design, design_of
from annotator.annotation.drafts import check_labels
from annotator.annotation.gold import settle
from annotator.annotation.guidelines import guidelines_of
from annotator.annotation.tables import Assignment, Gold, Guideline, Item, Prediction
from annotator.errors import UserError
from annotator.pages.operations import find_collection
from annotator.pages.tables import Page
from annotator.studies.tables import Participant, Study
from assessment.language import gettext as _

__all__ = ["Design", "begin", "check", "hand_back", "present_design", "release"]


def check(session: Session, design: Design) -> None:
    collection = find_collection(session, design.collection)
    count = session.scalar(select(func.count()).where(Page.collection_id == collection.id)) or 0
    if count < (design.sample or 1):
        raise UserError(
            _(
                "“%(name)s” has %(count)d pages, and the study needs %(size)d.",
                name=collection.name,
                count=count,
                size=design.sample or 1,
            )
        )
    known = strata_of(session, collection.id) if design.strata else []
    if unknown := set(design.strata).difference(known):
        raise UserError(
            _(
                "The pages have no “%(name)s” to stratify by. They have: %(known)s.",
                name=min(unknown),
                known=", ".join(known),
            )
        )
    if design.drafts == "labels" and design.labels:
        check_labels(session, design, design.labels)


def strata_of(session: Session, collection_id: int) -> list[str]:
    """What is known about the collection's pages, such as their folder or year."""
    metas = session.scalars(select(Page.meta).where(Page.collection_id == collection_id))
    return sorted({key for meta in metas for key in meta if not key.startswith("label_")})


def begin(session: Session, study: Study) -> None:
    design = design_of(study)
    check(session, design)
    collection = find_collection(session, design.collection)
    query = select(Page.id, Page.meta).where(Page.collection_id == collection.id)
    # By name in Python, so that neither the order of import nor a collation moves the sample.
    pages = sorted(session.execute(query.add_columns(Page.name)), key=lambda page: page.name)
    strata = [tuple(page.meta.get(key) for key in design.strata) for page in pages]
    order = [pages[place].id for place in sampling.sample(strata, design.sample, seed=study.seed)]
    if design.drafts == "predictions":
        order = _least_confident_first(session, study, order)
    double = sampling.doubled(len(order), design.double_share)
    withheld = sampling.withheld(len(order), design.withheld_share, seed=study.seed)
    items = [
        {
            "study_id": study.id,
            "page_id": page_id,
            "position": position,
            "wanted": design.double_annotators if position in double else 1,
            "withheld": position in withheld,
        }
        for position, page_id in enumerate(order)
    ]
    session.execute(insert(Item), items)
    session.add(Guideline(study_id=study.id, version=1, text=design.guideline))


def _least_confident_first(session: Session, study: Study, page_ids: list[int]) -> list[int]:
    query = select(Prediction.page_id, Prediction.confidence).filter_by(study_id=study.id)
    predicted = session.execute(query).all()
    if not predicted:
        raise UserError(_("The drafts are to be predictions. Import those before opening."))
    stated = {page_id: confidence for page_id, confidence in predicted if confidence is not None}
    return sorted(page_ids, key=lambda page_id: stated.get(page_id, float("inf")))


def present_design(session: Session, study: Study) -> dict[str, Any]:
    versions = guidelines_of(session, study)
    return study.design | {"guideline": versions[0].text} if versions else study.design


def release(session: Session, participant: Participant) -> None:
    """Free their pages, and withdraw the gold that rested on their answers or rulings."""
    assigned = select(Assignment.item_id).filter_by(participant_id=participant.id)
    ruled = select(Gold.item_id).filter_by(participant_id=participant.id)
    touched = or_(Item.id.in_(assigned), Item.id.in_(ruled))
    items = session.scalars(select(Item).where(touched)).all()
    # What they ruled on goes back to adjudication, never to the answers that they overruled.
    session.execute(
        update(Item).where(Item.id.in_(ruled), Item.state == "gold").values(referred=True)
    )
    theirs = or_(Gold.ruled.is_(None), Gold.participant_id == participant.id)
    session.execute(delete(Gold).where(Gold.item_id.in_(select(Item.id).where(touched)), theirs))
    session.execute(delete(Assignment).filter_by(participant_id=participant.id))
    design = design_of(participant.study)
    for item in items:
        settle(session, design, item)
