"""What a study took after it opened. Each is logged, and stated in its report."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from annotator.annotation.tables import Amendment, Item
from annotator.audit.log import record
from annotator.studies.tables import Study
from assessment.language import N_
from assessment.language import gettext as _


def note_pages(session: Session, study: Study, count: int) -> None:
    _note(session, study, count, None)
    record(session, N_("pages added"), study, str(count))


def note_drafts(session: Session, study: Study, count: int, source: str) -> None:
    _note(session, study, count, source)
    record(session, N_("newer drafts taken"), study, f"{source}: {count}")


def _note(session: Session, study: Study, count: int, source: str | None) -> None:
    settled = select(func.count()).where(Item.study_id == study.id, Item.state == "gold")
    session.add(
        Amendment(study_id=study.id, pages=count, source=source, settled=session.scalar(settled))
    )


def amendments_of(session: Session, study: Study) -> list[Amendment]:
    query = select(Amendment).filter_by(study_id=study.id).order_by(Amendment.id)
    return list(session.scalars(query))


def in_words(amendment: Amendment) -> str:
    date, count, settled = amendment.created_at.date(), amendment.pages, amendment.settled
    if amendment.source is None:
        return _(
            "Pages added on %(date)s, when %(settled)d had gold: %(count)d.",
            date=date,
            settled=settled,
            count=count,
        )
    return _(
        "Pages not yet shown that took newer drafts from “%(name)s” on %(date)s, when "
        "%(settled)d had gold: %(count)d.",
        name=amendment.source,
        date=date,
        settled=settled,
        count=count,
    )
