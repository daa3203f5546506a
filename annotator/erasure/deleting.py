"""Deleting a collection, a page, a run or a model. It is gone at once, and a job clears it away."""

import secrets

from sqlalchemy import delete, or_
from sqlalchemy.orm import Session

from annotator.audit.log import record
from annotator.core.database import lock
from annotator.core.home import home_of
from annotator.erasure.references import files_of
from annotator.erasure.refusals import require_unused
from annotator.erasure.wiping import Clearing, start_clearing, wipe_and_finish
from annotator.jobs.operations import forget_jobs, stop_job
from annotator.jobs.steps import Work
from annotator.jobs.tables import Job, Step, Use
from annotator.jobs.turns import delete_in_turns
from annotator.kie.tables import FrozenGold
from annotator.pages.tables import Collection, Document, Page
from annotator.runs.tables import Explanation, Model, Run, RunPage
from assessment.language import N_

_ACTIONS = {
    Collection: N_("deleted a collection"),
    Page: N_("deleted a page"),
    Run: N_("deleted a run"),
    Model: N_("deleted a model"),
}


def start_deletion(session: Session, row: Collection | Page | Run | Model) -> Job:
    """The log keeps its number only, since a name can be confidential too."""
    lock(session, row)
    require_unused(session, row, row.name)
    record(session, _ACTIONS[type(row)], detail=f"#{row.id}")
    if isinstance(row, Collection):
        _forget_imports(session, row.name)
    if isinstance(row, Run) and row.job:
        stop_job(session, row.job)
    params = {}
    if isinstance(row, Collection | Run):
        # Too large for one transaction. Its name is free for another from now on.
        row.deleted, row.name = True, secrets.token_hex(8)
        params = {f"{row.__tablename__}_id": row.id}
    else:
        home_of(session).holds.add(files_of(session, row), durably=True)
        session.execute(delete(type(row)).filter_by(id=row.id))
    return start_clearing(session, **params)


def _forget_imports(session: Session, name: str) -> None:
    """Previews and finished imports of a name that had no collection when they started."""
    into = or_(
        (Job.kind == "page_import") & (Job.params["collection"].as_string() == name),
        (Job.kind == "mask_import") & (Job.params["name"].as_string() == name),
    )
    forget_jobs(session, into, Job.state == "done")


def perform(work: Work) -> None:
    params = work.job.params.read(Clearing)
    with work.home.session() as session:
        collection = session.get(Collection, params.collection_id or 0)
        run = session.get(Run, params.run_id or 0)
        if row := collection or run:
            work.home.holds.add(files_of(session, row), durably=True)
    if collection:
        delete_in_turns(
            work,
            (Page, Page.collection_id == collection.id),
            (Document, Document.collection_id == collection.id),
            (Collection, Collection.id == collection.id),
        )
    if run:
        job_id = run.job_id or 0
        delete_in_turns(
            work,
            (Explanation, Explanation.run_id == run.id),
            (RunPage, RunPage.run_id == run.id),
            (FrozenGold, FrozenGold.run_id == run.id),
            (Step, Step.job_id == job_id),
            (Use, Use.job_id == job_id),
            (Job, Job.id == job_id),
            (Run, Run.id == run.id),
        )
    wipe_and_finish(work)
