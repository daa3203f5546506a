"""How far a study has come: by page, by annotator and in all."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, or_, select, true
from sqlalchemy.orm import Session

from annotator.annotation.content import item_name
from annotator.annotation.design import design_of
from annotator.annotation.gold import IS_NEWEST, gold_rows
from annotator.annotation.stranded import is_stranded
from annotator.annotation.tables import Assignment, Gold, Item, Judgment
from annotator.pages.tables import Page
from annotator.studies.participants import participants_of
from annotator.studies.tables import Participant, Study

ROWS = 100

_REMARKED = or_(Judgment.flagged, Judgment.skipped) & IS_NEWEST
FILTERS = ("all", "waiting", "disputed", "gold", "flagged", "stranded")


def _filter(session: Session, study: Study, name: str) -> ColumnElement[bool]:
    if name == "stranded":
        return is_stranded(session, study)
    if name == "flagged":
        return Item.id.in_(select(Assignment.item_id).join(Judgment).where(_REMARKED))
    return true() if name == "all" else Item.state == name


class AnnotatorProgress(NamedTuple):
    person: Participant
    #: Pages by the state of their assignment.
    pages: Counter[str]
    last_saved: datetime | None


class AnnotationProgress(NamedTuple):
    #: Pages that pass each of `FILTERS`.
    pages: dict[str, int]
    double: int
    origins: Counter[str]
    annotators: list[AnnotatorProgress]


class ItemProgress(NamedTuple):
    item: Item
    name: str
    origin: str | None
    #: Each annotator's pseudonym, their assignment's state, and their newest judgment.
    hands: Sequence[tuple[str, str, Judgment | None]]


def progress_of(session: Session, study: Study) -> AnnotationProgress:
    tests = [*(_filter(session, study, name) for name in FILTERS), Item.wanted > 1]
    counts = [func.count().filter(test) for test in tests]
    *pages, double = session.execute(select(*counts).where(Item.study_id == study.id)).one()
    golds = gold_rows(study).with_only_columns(Gold.origin, func.count()).order_by(None)
    origins = Counter(dict(session.execute(golds.group_by(Gold.origin)).all()))
    return AnnotationProgress(
        dict(zip(FILTERS, pages, strict=True)), double, origins, _annotators(session, study)
    )


def _annotators(session: Session, study: Study) -> list[AnnotatorProgress]:
    people = [one for one in participants_of(session, study) if one.role == "participant"]
    theirs = Assignment.participant_id.in_(select(Participant.id).filter_by(study_id=study.id))
    by_state = (Assignment.participant_id, Assignment.state)
    pages: dict[int, Counter[str]] = defaultdict(Counter)
    for person_id, state, count in session.execute(
        select(*by_state, func.count()).where(theirs).group_by(*by_state)
    ):
        pages[person_id][state] = count
    saved = select(Assignment.participant_id, func.max(Judgment.created_at)).join(Judgment)
    last = dict(session.execute(saved.where(theirs).group_by(by_state[0])).all())
    return [AnnotatorProgress(person, pages[person.id], last.get(person.id)) for person in people]


def page_rows(
    session: Session,
    study: Study,
    *,
    show: str,
    search: str = "",
    start: int = 0,
    limit: int | None,
) -> list[ItemProgress]:
    """The pages that pass the filter `show` and have `search` in their name, in study order."""
    name = item_name(design_of(study))
    query = select(Item, name).select_from(Item).join(Item.page).join(Page.document)
    query = query.where(Item.study_id == study.id, _filter(session, study, show))
    query = query.where(name.icontains(search, autoescape=True), Item.position >= start)
    found = session.execute(query.order_by(Item.position).limit(limit)).all()
    listed = Item.id.in_(query.with_only_columns(Item.id).order_by(Item.position).limit(limit))
    golds = gold_rows(study).with_only_columns(Item.id, Gold.origin).where(listed)
    origins = dict(session.execute(golds).all())
    held = select(Assignment, Participant, Judgment).join(Item).join(Assignment.participant)
    held = held.outerjoin(Judgment, (Judgment.assignment_id == Assignment.id) & IS_NEWEST)
    held = held.where(listed, Assignment.state.not_in(("reserved", "expired")))
    hands = defaultdict(list)
    for assignment, person, judgment in session.execute(held.order_by(Participant.number)):
        hands[assignment.item_id].append((person.shown_pseudonym, assignment.state, judgment))
    return [ItemProgress(item, name, origins.get(item.id), hands[item.id]) for item, name in found]
