"""Opening a study. A job draws and stores a draft's sample, and only its end lets people in."""

from sqlalchemy.orm import Session

from annotator.audit.log import record
from annotator.core.database import lock, now
from annotator.core.json_columns import Variant
from annotator.jobs.foreground import complete
from annotator.jobs.operations import forget_jobs, start_job
from annotator.jobs.steps import Work
from annotator.jobs.tables import Job
from annotator.jobs.turns import delete_in_turns, insert_in_turns
from annotator.studies.changes import bind, require_settled
from annotator.studies.kinds import lifecycle
from annotator.studies.tables import Study
from assessment.language import N_
from assessment.language import gettext as _


def start_opening(session: Session, study: Study) -> Job | None:
    """Only a draft needs a job. A closed study lets its people back in at once."""
    from annotator.jobs.params import JobParams

    lock(session, study)
    require_settled(session, study)
    if study.state == "draft":
        lifecycle(study.kind).require_ready(session, study)
        forget_jobs(session, Job.study_id == study.id, Job.kind == "opening")
        params, title = JobParams(actor=session.info["actor"]), _("Opening the study")
        return start_job(session, "opening", title=title, params=params, study_id=study.id)
    if study.state == "closed":
        _reopen(session, study)
    return None


def open_study(session: Session, study: Study, *, quietly: bool = True) -> None:
    """Open it here and now. This commits."""
    if job := start_opening(session, study):
        complete(session, job, quietly=quietly)


def _reopen(session: Session, study: Study) -> None:
    study.state, study.closed_at = "open", None
    if study.is_blind:
        # Its results were on view while it was closed, so what is judged from now on is not blind.
        study.unblinded_at = now()
        record(session, N_("unblinded"), study)
    record(session, N_("study reopened"), study)


def perform(work: Work) -> None:
    with work.home.session() as session:
        study = session.get_one(Study, work.job.study_id)
        drawn = lifecycle(study.kind).draw(session, study)
    with work.transaction() as session:
        bind(session, session.get_one(Job, work.job.id))
    # An attempt that was killed has left some of the items.
    for table, rows in drawn.rows.items():
        delete_in_turns(work, (table, table.__table__.c.study_id == study.id))
        insert_in_turns(work, table, rows, study_id=study.id)
    with work.finish() as session:
        lock(session, study := session.get_one(Study, study.id))
        session.add(drawn.last)
        study.design = Variant({**study.design.root, **drawn.frozen})
        study.state, study.opened_at = "open", now()
        record(session, N_("study opened"), study)
