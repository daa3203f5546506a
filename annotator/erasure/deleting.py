"""Deleting a collection, a page, a run or a model. It is gone at once, and a job clears it away."""

import secrets
from typing import Any

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from annotator.audit.log import record
from annotator.core.database import Base, lock
from annotator.core.home import home_of
from annotator.erasure.references import bulk_of, files_of
from annotator.erasure.refusals import require_unused
from annotator.erasure.wiping import Clearing, start_clearing, wipe_and_finish
from annotator.jobs.operations import forget_jobs, stop_job
from annotator.jobs.steps import Work
from annotator.jobs.tables import Job
from annotator.jobs.turns import Rows, delete_in_turns
from assessment.language import N_

_ACTIONS = {
    "collection": N_("deleted a collection"),
    "page": N_("deleted a page"),
    "run": N_("deleted a run"),
    "model": N_("deleted a model"),
}


def start_deletion(session: Session, row: Any) -> Job:
    """The log keeps its number only, since a name can be confidential too."""
    kind = row.__tablename__
    lock(session, row)
    require_unused(session, kind, row.id, row.name)
    record(session, _ACTIONS[kind], detail=f"#{row.id}")
    if kind == "collection":
        _forget_imports(session, row.name)
    if kind == "run" and row.job:
        stop_job(session, row.job)
    if kind in {"collection", "run"}:
        # Too large for one transaction. Its name is free for another from now on.
        row.deleted, row.name = True, secrets.token_hex(8)
        return start_clearing(session, **{f"{kind}_id": row.id})
    home_of(session).holds.add(files_of(session, kind, row.id), durably=True)
    session.execute(delete(type(row)).filter_by(id=row.id))
    return start_clearing(session)


def _forget_imports(session: Session, name: str) -> None:
    """Previews and finished imports of a name that had no collection when they started."""
    into = or_(
        (Job.kind == "page_import") & (Job.params["collection"].as_string() == name),
        (Job.kind == "mask_import") & (Job.params["name"].as_string() == name),
    )
    forget_jobs(session, into, Job.state == "done")


def perform(work: Work) -> None:
    params = work.job.params.read(Clearing)
    if params.collection_id:
        _clear_away(work, "collection", params.collection_id)
    if params.run_id:
        _clear_away(work, "run", params.run_id)
    wipe_and_finish(work)


def _clear_away(work: Work, kind: str, number: int) -> None:
    table = Base.metadata.tables[kind]
    parts: list[Rows] = [*bulk_of(kind, number)]
    with work.home.session() as session:
        work.home.holds.add(files_of(session, kind, number), durably=True)
        if kind == "run" and (
            job_id := session.scalar(select(table.c.job_id).filter_by(id=number))
        ):
            parts += [*bulk_of("job", job_id), (Job, Job.id == job_id)]
    delete_in_turns(work, *parts, (table, table.c.id == number))
