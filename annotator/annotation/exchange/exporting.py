"""Reading a study's gold or its annotators' work, page by page, for one of the formats."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC
from itertools import chain
from typing import IO, Any

from sqlalchemy import ColumnElement, Select, exists, func, select
from sqlalchemy.orm import Session, aliased, contains_eager, undefer

from annotator.annotation.content import content_of
from annotator.annotation.design import AnnotationDesign, design_of
from annotator.annotation.exchange.answered import AnsweredItem
from annotator.annotation.exchange.splits import splits_of
from annotator.annotation.exchange.writers import FORMATS
from annotator.annotation.gold import IS_NEWEST, gold_rows
from annotator.annotation.tables import Assignment, Gold, Item, Judgment
from annotator.audit.log import record
from annotator.core.errors import UserError
from annotator.core.home import home_of
from annotator.pages.tables import Page
from annotator.studies.changes import reading
from annotator.studies.participants import find_participant
from annotator.studies.tables import Participant, Study
from assessment.files.blindmark_lines import Provenance
from assessment.language import N_
from assessment.language import gettext as _


def export(
    session: Session,
    study: Study,
    out: IO[bytes],
    *,
    form: str,
    whose: str,
    warn: Callable[[str], None] = lambda _note: None,
    may_be_empty: bool = False,
) -> int:
    """Write "gold", "all" or one annotator's work, and return the number of answers."""
    chosen, design = FORMATS[form], design_of(study)
    person = _person(session, study, form, whose)
    needed, count, undecided = set(chosen.needs(design)), 0, 0

    def items() -> Iterator[AnsweredItem]:
        nonlocal count, undecided
        splits = splits_of(session, study) if chosen.is_folder else {}
        for item in _answered(session, study, form, whose):
            if item.answer.keys() >= needed:
                count += 1
                yield item._replace(split=splits.get(item.content.pages[0].document_id, ""))
            else:
                undecided += 1

    with reading(session, study):
        chosen.write(items(), design, out)
    if not (count or may_be_empty):
        raise UserError(_left_out(undecided) if undecided else _("There is nothing to export yet."))
    if undecided:
        warn(_left_out(undecided))
    record(session, N_("exported"), study, f"{person.pseudonym if person else whose}, {form}")
    return count


def omission(session: Session, study: Study, *, form: str, whose: str) -> str:
    """What `export` would warn of, where it leaves out some answers and writes others."""
    if not (needed := set(FORMATS[form].needs(design_of(study)))):
        return ""
    with reading(session, study):
        kept = [item.answer.keys() >= needed for item in _answered(session, study, form, whose)]
    return _left_out(kept.count(False)) if any(kept) and not all(kept) else ""


def _left_out(count: int) -> str:
    return _(
        "This format cannot tell undecided from absent. Left out, since a field is undecided: "
        "%(count)d.",
        count=count,
    )


def _person(session: Session, study: Study, form: str, whose: str) -> Participant | None:
    if whose == "all" and not FORMATS[form].names_annotators:
        raise UserError(_("This format holds one answer for a page. Choose gold or one annotator."))
    return None if whose in {"gold", "all"} else find_participant(session, study, whose)


def _answered(session: Session, study: Study, form: str, whose: str) -> Iterator[AnsweredItem]:
    design, person = design_of(study), _person(session, study, form, whose)
    parts = [] if whose == "gold" else [_work(session, study, design, person)]
    for item in chain(*parts, [] if person else _gold(session, study, design)):
        if FORMATS[form].names_annotators or not item.provenance.skipped:
            yield item


def _with_pages(session: Session, query: Select[*tuple[Any, ...]]) -> Iterator[Any]:
    options = contains_eager(Item.page).options(undefer(Page.words))
    loaded = query.join(Item.page).options(options).execution_options(yield_per=100)
    return iter(session.execute(loaded))


def _gold(session: Session, study: Study, design: AnnotationDesign) -> Iterator[AnsweredItem]:
    for item, gold in _with_pages(session, gold_rows(study)):
        yield _annotated(
            session,
            design,
            item,
            gold,
            annotator=gold.author,
            simulated=gold.simulated,
            origin=gold.origin,
        )


def _work(
    session: Session, study: Study, design: AnnotationDesign, person: Participant | None
) -> Iterator[AnsweredItem]:
    revision = aliased(Judgment)
    spent = select(func.sum(revision.seconds)).where(revision.assignment_id == Assignment.id)
    query = select(Item, Judgment, Participant, spent.scalar_subquery(), _is_unsettled())
    query = query.select_from(Item).join(Assignment).join(Judgment)
    query = query.join(Assignment.participant).where(Item.study_id == study.id, IS_NEWEST)
    if person:
        query = query.where(Participant.id == person.id)
    rows = _with_pages(session, query.order_by(Item.position, Participant.number))
    for item, judgment, author, seconds, unsettled in rows:
        answered = _annotated(
            session,
            design,
            item,
            judgment,
            annotator=author.pseudonym,
            simulated=author.simulated,
            total_seconds=None if seconds == judgment.seconds else seconds,
            unsettled=unsettled and person is None,
        )
        if person is None:
            before = _revisions_before(session, judgment)
            earlier = [_annotated(session, design, item, revision) for revision in before]
            answered = answered._replace(earlier=earlier)
        yield answered


def _revisions_before(session: Session, judgment: Judgment) -> Sequence[Judgment]:
    if judgment.revision == 1:
        return ()
    query = select(Judgment).filter_by(assignment_id=judgment.assignment_id)
    earlier = query.where(Judgment.revision < judgment.revision).order_by(Judgment.revision)
    return session.scalars(earlier).all()


def _is_unsettled() -> ColumnElement[bool]:
    """Holds where the item lacks gold for a reason that its answers may not show."""
    hand = aliased(Assignment)
    sent_back = exists().where(hand.item_id == Item.id, hand.state == "reopened")
    had_gold = exists().where(Gold.item_id == Item.id)
    return sent_back | ((Item.state == "disputed") & (Item.referred | had_gold))


def _annotated(
    session: Session, design: AnnotationDesign, item: Item, entry: Gold | Judgment, **who: Any
) -> AnsweredItem:
    if isinstance(entry, Judgment):
        who |= {"skipped": entry.skipped, "flagged": entry.flagged, "accepted": entry.accepted}
    provenance = Provenance(
        guideline=entry.guideline,
        created_at=entry.created_at.replace(tzinfo=UTC),
        seconds=entry.seconds,
        note=entry.note,
        **who,
    )
    content = content_of(session, design, item)
    return AnsweredItem(content, home_of(session).files, entry.answer, provenance)
