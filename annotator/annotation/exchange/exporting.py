"""Reading a study's gold or its annotators' work, page by page, for one of the formats."""

from collections.abc import Iterator
from datetime import UTC
from itertools import chain
from typing import IO, Any

from sqlalchemy import Select, select
from sqlalchemy.orm import Session, contains_eager, undefer

from annotator.annotation.content import content_of
from annotator.annotation.design import AnnotationDesign, design_of
from annotator.annotation.exchange.writers import FORMATS, AnsweredPage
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


def export(session: Session, study: Study, out: IO[bytes], *, form: str, whose: str) -> int:
    """Write "gold", "all" or one annotator's work, and return the number of answers."""
    if whose == "all" and not FORMATS[form].names_annotators:
        raise UserError(_("This format holds one answer for a page. Choose gold or one annotator."))
    person = None if whose in {"gold", "all"} else find_participant(session, study, whose)
    design, count = design_of(study), 0

    def pages() -> Iterator[AnsweredPage]:
        nonlocal count
        parts = [] if whose == "gold" else [_work(session, study, design, person)]
        for page in chain(*parts, [] if person else _gold(session, study, design)):
            count += 1
            yield page

    with reading(session, study):
        FORMATS[form].write(pages(), design, out)
    if not count:
        raise UserError(_("There is nothing to export yet."))
    record(session, N_("exported"), study, f"{person.pseudonym if person else whose}, {form}")
    return count


def _with_pages(session: Session, query: Select[*tuple[Any, ...]]) -> Iterator[Any]:
    options = contains_eager(Item.page).options(undefer(Page.words))
    loaded = query.join(Item.page).options(options).execution_options(yield_per=100)
    return iter(session.execute(loaded))


def _gold(session: Session, study: Study, design: AnnotationDesign) -> Iterator[AnsweredPage]:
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
) -> Iterator[AnsweredPage]:
    query = select(Item, Judgment, Participant).select_from(Item).join(Assignment).join(Judgment)
    query = query.join(Assignment.participant).where(Item.study_id == study.id, IS_NEWEST)
    if person:
        query = query.where(Participant.id == person.id)
    for item, judgment, author in _with_pages(
        session, query.order_by(Item.position, Participant.number)
    ):
        yield _annotated(
            session,
            design,
            item,
            judgment,
            annotator=author.pseudonym,
            simulated=author.simulated,
            skipped=judgment.skipped,
            flagged=judgment.flagged,
            accepted=judgment.accepted,
        )


def _annotated(
    session: Session, design: AnnotationDesign, item: Item, entry: Gold | Judgment, **who: Any
) -> AnsweredPage:
    provenance = Provenance(
        guideline=entry.guideline,
        created_at=entry.created_at.replace(tzinfo=UTC),
        seconds=entry.seconds,
        note=entry.note,
        **who,
    )
    content = content_of(session, design, item)
    images = [home_of(session).files.path(page.image) for page in content.pages]
    return AnsweredPage(content, images, entry.answer, provenance)
