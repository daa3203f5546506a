"""The job of a run: each step explains one page."""

from functools import lru_cache

from sqlalchemy.orm import joinedload, undefer

from annotator.core.home import Home
from annotator.jobs.steps import Work
from annotator.pages.tables import Page
from annotator.runs.kinds import PageExplainer, kind_of
from annotator.runs.operations import store_page
from annotator.runs.stored import PageStep, RunJob
from annotator.runs.tables import Run


@lru_cache(maxsize=1)
def _explainer(home: Home, run_id: int) -> PageExplainer:
    """A worker keeps the model of its latest run loaded from one page to the next."""
    with home.session() as session:
        run = session.get_one(Run, run_id)
    return kind_of(run).page_explainer(home, run)


def perform(work: Work) -> None:
    run_id = work.job.params.read(RunJob).run_id
    page_id = work.step.payload.read(PageStep).page_id
    with work.home.session() as session:
        page = session.get_one(Page, page_id, options=[undefer("*"), joinedload(Page.collection)])
    try:
        _explain(work, run_id, page)
    except _OutdatedError:
        work.home.holds.release()
        _explain(work, run_id, page)
    work.home.holds.forget()


class _OutdatedError(Exception):
    """The page's gold was erased while it was explained, which can happen only once."""


def _explain(work: Work, run_id: int, page: Page) -> None:
    result = _explainer(work.home, run_id)(page, work.report)
    with work.finish() as session:
        if not result.is_current(session):
            raise _OutdatedError
        store_page(session, run_id, page.id, result)
