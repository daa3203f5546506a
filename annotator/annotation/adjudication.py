"""Settling disagreements, and correcting gold, without knowing who answered what."""

import random

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from annotator.accounts.tables import Organiser
from annotator.annotation.answers import Answer, PageSubmission
from annotator.annotation.claims import Queue
from annotator.annotation.consensus import consensus, with_pooled_evidence
from annotator.annotation.design import AnnotationDesign, design_of
from annotator.annotation.gold import ItemStanding, settle, standing
from annotator.annotation.guidelines import version_seen
from annotator.annotation.judgments import decided
from annotator.annotation.spans import same_marks
from annotator.annotation.structure import with_links_mended
from annotator.annotation.tables import Gold, Item
from annotator.core.database import lock
from annotator.core.errors import ConflictError, NotFoundError, UserError
from annotator.studies.tables import Participant, Study
from assessment.language import gettext as _


def disputes(session: Session, study: Study, *, after: int = -1) -> Queue:
    """The next two disputed pages, going on from a position and then round to the start."""
    disputed = (Item.study_id == study.id, Item.state == "disputed")
    order = select(Item.token).where(*disputed).order_by(Item.position <= after, Item.position)
    current, upcoming, *_rest = [*session.scalars(order.limit(2)), None, None]
    ruled = select(func.count(Gold.item_id.distinct())).join(Item)
    ruled = ruled.where(Item.study_id == study.id, Gold.origin == "adjudication")
    done = session.scalar(ruled.where(Item.state == "gold")) or 0
    return Queue(
        current, upcoming, done, session.scalar(select(func.count()).where(*disputed)) or 0
    )


def find_item(session: Session, study: Study, token: str) -> Item:
    query = select(Item).filter_by(study_id=study.id, token=token)
    item = session.scalar(query.execution_options(populate_existing=True))
    if item is None:
        raise NotFoundError(_("This page is not in the study."))
    return item


def at_issue(design: AnnotationDesign, item: Item, now: ItemStanding) -> list[str]:
    """The fields that the adjudicator decides: those in dispute, or on any other page all."""
    return now.disputed if item.state == "disputed" and not item.referred else design.all_names


def candidates(
    study: Study, design: AnnotationDesign, item: Item, now: ItemStanding
) -> list[Answer]:
    """The rival answers where they differ, in an order that changes from page to page."""
    asked = at_issue(design, item, now)
    differing = [
        name for name in consensus(now.rivals, design, settled={}).disputed if name in asked
    ]
    rivals = [{name: rival[name] for name in differing if name in rival} for rival in now.rivals]
    random.Random(f"{study.seed}:adjudication:{item.position}").shuffle(rivals)
    return [rival for rival in rivals if rival]


def adjudicate(
    session: Session,
    study: Study,
    token: str,
    submission: PageSubmission,
    *,
    by: Participant | Organiser,
) -> Item:
    """Make the submitted fields gold, beside those on which everyone agreed."""
    lock(session, study)
    item = find_item(session, study, token)
    if session.scalar(select(Gold.id).filter_by(item_id=item.id, key=submission.key)):
        return item
    if submission.revision != item.revision:
        raise ConflictError(_("This page was changed elsewhere after you opened it."))
    if submission.skipped:
        raise UserError(_("An adjudicator passes over a page by going on to the next."))
    if item.state == "waiting":
        raise ConflictError(_("This page is still waiting for its annotators."))
    design = design_of(study)
    now = standing(session, design, item)
    given = decided(session, design, item, submission.answer, at_issue(design, item, now))
    answer = now.agreed | {
        name: with_pooled_evidence(entry, [rival[name] for rival in now.rivals if name in rival])
        for name, entry in given.items()
        if not same_marks(entry, now.agreed.get(name))
    }
    answer = with_links_mended(answer)
    note = shown_note(now, by)
    if item.state == "gold" and answer == now.agreed and submission.note == note:
        return item
    person = by if isinstance(by, Participant) else None
    people = [judgment.assignment.participant for judgment in now.judgments]
    session.add(
        Gold(
            item_id=item.id,
            answer={name: answer[name] for name in design.all_names if name in answer},
            origin="adjudication",
            ruled=[name for name in design.all_names if name in given or name in now.settled],
            last_judgment=now.last_judgment,
            guideline=version_seen(session, study, submission.guideline),
            author=person.pseudonym if person else "organiser",
            simulated=any(one and one.simulated for one in [person, *people]),
            participant_id=person.id if person else None,
            organiser_id=None if person else by.id,
            **submission.model_dump(include={"key", "seconds", "note"}),
        )
    )
    item.referred = False
    settle(session, design, item)
    return item


def shown_note(now: ItemStanding, reader: Participant | Organiser) -> str:
    """A ruling's note is for the study's owners, and for whoever wrote it."""
    if now.ruling and (isinstance(reader, Organiser) or now.ruling.participant_id == reader.id):
        return now.ruling.note
    return ""
