"""Adding pages of its collection to an open study. A job stores them, so that no save waits."""

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from annotator.annotation.amendments import note_pages
from annotator.annotation.content import item_pages, require_short_documents
from annotator.annotation.design import design_of
from annotator.annotation.lifecycle import draw_items, pages_outside
from annotator.annotation.tables import Item, ItemPage
from annotator.core.database import lock
from annotator.core.errors import UserError
from annotator.jobs.operations import start_job
from annotator.jobs.params import JobParams
from annotator.jobs.steps import Work
from annotator.jobs.tables import Job
from annotator.jobs.turns import delete_in_turns, insert_in_turns
from annotator.pages.operations import find_collection
from annotator.studies.changes import bind, require_settled
from annotator.studies.places import require_open
from annotator.studies.tables import Study
from assessment.language import gettext as _


class Addition(JobParams):
    #: How many items the study had, and how many more it is to get.
    before: int
    count: int


def count_outside(session: Session, study: Study) -> int:
    outside = pages_outside(session, study, _count_items(session, study)).subquery()
    return session.scalar(select(func.count()).select_from(outside)) or 0


def start_addition(session: Session, study: Study, count: int | None) -> Job:
    """`count` pages drawn at random, or else all that the study does not have."""
    lock(session, study)
    require_open(study)
    require_settled(session, study)
    if not (outside := count_outside(session, study)):
        raise UserError(_("The study has every page of its collection. Import more pages first."))
    if count is not None and not 1 <= count <= outside:
        raise UserError(_("Give a number of pages from 1 to %(most)d.", most=outside))
    if (design := design_of(study)).whole_documents:
        require_short_documents(session, find_collection(session, design.collection).id)
    params = Addition(
        before=_count_items(session, study), count=count or outside, actor=session.info["actor"]
    )
    title = _("Adding pages")
    return start_job(session, "page_addition", title=title, params=params, study_id=study.id)


def perform(work: Work) -> None:
    """After a kill it draws only what is still missing, since people may hold the rest."""
    params = work.job.params.read(Addition)
    with work.home.session() as session:
        study = session.get_one(Study, work.job.study_id)
        start = _count_items(session, study)
        missing = min(params.before + params.count - start, count_outside(session, study))
        items = draw_items(session, study, missing, start=start) if missing else []
        order = [item["page_id"] for item in items]
        pages = item_pages(session, order) if design_of(study).whole_documents else []
    with work.transaction() as session:
        bind(session, session.get_one(Job, work.job.id))
    # A document's pages go in before its item, which someone may be handed at once.
    has_item = exists().where(Item.study_id == study.id, Item.page_id == ItemPage.first_page_id)
    delete_in_turns(work, (ItemPage, (ItemPage.study_id == study.id) & ~has_item))
    insert_in_turns(work, ItemPage, pages, study_id=study.id)
    insert_in_turns(work, Item, items, study_id=study.id)
    with work.finish() as session:
        note_pages(session, session.get_one(Study, study.id), start + len(items) - params.before)


def _count_items(session: Session, study: Study) -> int:
    return session.scalar(select(func.count()).where(Item.study_id == study.id)) or 0
