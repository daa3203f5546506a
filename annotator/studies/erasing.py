"""Erasing a participant and deleting a study. Each is decided at once, and done by a job."""

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from annotator.audit.log import record
from annotator.audit.tables import Event
from annotator.core.database import lock, now
from annotator.erasure.refusals import require_unused
from annotator.erasure.wiping import wipe_and_finish
from annotator.jobs.kinds import STUDY_CHANGES
from annotator.jobs.operations import forget_jobs, start_job
from annotator.jobs.params import JobParams
from annotator.jobs.steps import Work
from annotator.jobs.tables import Job
from annotator.jobs.turns import BULK_SHARE, delete_in_turns, in_turns
from annotator.studies.changes import bind
from annotator.studies.kinds import lifecycle
from annotator.studies.tables import Participant, Study
from assessment.language import N_
from assessment.language import gettext as _


class Erasure(JobParams):
    participant_id: int


def start_erasure(session: Session, participant: Participant) -> Job:
    """Shut someone out and forget who they are. The job deletes everything that they entered."""
    study = participant.study
    lock(session, study)
    lock(session, participant)
    lifecycle(study.kind).forget_name(session, participant)
    participant.link_hash = participant.name = participant.external_id = None
    participant.organiser_id = None
    # An import that was refused or cancelled still has its file, which may be their work.
    forget_jobs(session, Job.study_id == study.id, Job.kind == "annotation_import", ~Job.binding)
    record(session, N_("participant erased"), study, participant.pseudonym)
    title = _("Erasing a participant")
    return _start(
        session, study, "participant_erasure", title, Erasure(participant_id=participant.id)
    )


def start_study_deletion(session: Session, study: Study) -> Job:
    """Close a study for good. The job deletes it with its judgments, gold and log."""
    lock(session, study)
    forget_jobs(session, Job.study_id == study.id, Job.kind.in_(STUDY_CHANGES))
    require_unused(session, "study", study.id, study.title)
    if study.state == "open":
        study.state, study.closed_at = "closed", now()
    study.open_link_hash = None
    # They alone could go on in a closed study.
    adjudicators = update(Participant).filter_by(study_id=study.id, role="adjudicator")
    session.execute(adjudicators.values(link_hash=None))
    # Every organiser reads this entry, so it has the study's number and not its title.
    record(session, N_("study deleted"), detail=f"#{study.id}")
    return _start(session, study, "study_deletion", _("Deleting a study"), JobParams())


def _start(session: Session, study: Study, kind: str, title: str, params: JobParams) -> Job:
    job = start_job(session, kind, title=title, params=params, study_id=study.id)
    bind(session, job)
    return job


def erase_participant(work: Work) -> None:
    number, done, total = work.job.params.read(Erasure).participant_id, 0, 0
    with work.home.session() as session:
        if participant := session.get(Participant, number):
            total = lifecycle(participant.study.kind).count_work(session, participant)

    def advance(session: Session) -> bool:
        nonlocal done
        if participant := session.get(Participant, number):
            lock(session, participant.study)
            if count := lifecycle(participant.study.kind).release_some(session, participant):
                done += count
                work.report(BULK_SHARE * done / max(total, done))
                return True
        session.execute(delete(Participant).filter_by(id=number))
        _let_go(session, work)
        return False

    in_turns(work, advance)
    wipe_and_finish(work)


def delete_study(work: Work) -> None:
    with work.home.session() as session:
        study = session.scalar(select(Study).filter_by(id=work.job.study_id))
    if study:
        delete_in_turns(
            work,
            *lifecycle(study.kind).bulk(study),
            (Participant, Participant.study_id == study.id),
            (Event, Event.study_id == study.id),
        )
        with work.transaction() as session:
            _let_go(session, work)
            session.execute(delete(Study).filter_by(id=study.id))
    wipe_and_finish(work)


def _let_go(session: Session, work: Work) -> None:
    """The rows are gone, and the study's readers need not wait for the bytes."""
    session.execute(update(Job).filter_by(id=work.job.id).values(study_id=None))
