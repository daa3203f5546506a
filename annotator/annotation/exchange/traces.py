"""What imports leave of a person outside their own rows, and its removal."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from annotator.annotation.exchange.entries import moment
from annotator.annotation.tables import Assignment, Gold, Item, Judgment
from annotator.audit.tables import Event
from annotator.jobs.operations import forget_jobs
from annotator.jobs.tables import Job
from annotator.studies.participants import number_in
from annotator.studies.tables import Participant, Study


def forget_name(session: Session, participant: Participant) -> None:
    """Imports bring names: as the author of gold, and in the name of the file.

    Gold that is their own work becomes their ruling here, and so goes with them.
    """
    if own := _imported_gold_of(session, participant):
        session.execute(
            update(Gold), [{"id": row, "participant_id": participant.id} for row in own]
        )
    if participant.name:
        items = select(Item.id).filter_by(study_id=participant.study_id)
        named = update(Gold).where(Gold.author == participant.name, Gold.item_id.in_(items))
        session.execute(named.values(author=None))
    forget_sources(session, participant.study)


def _imported_gold_of(session: Session, participant: Participant) -> list[int]:
    """Their work that was imported as gold. Every study has a P1, so that needs its time too."""
    query = select(Gold.id, Gold.author, Gold.item_id, Gold.created_at).join(Item)
    rows = session.execute(
        query.where(
            Item.study_id == participant.study_id,
            Gold.origin == "import",
            Gold.author.in_([participant.name, participant.pseudonym]),
        )
    )
    work = select(Assignment.item_id, Judgment.created_at).join(Judgment)
    saved = session.execute(work.where(Assignment.participant_id == participant.id))
    times = {(item, moment(time)) for item, time in saved}
    return [
        row.id
        for row in rows
        if not number_in(row.author) or (row.item_id, moment(row.created_at)) in times
    ]


def forget_sources(session: Session, study: Study) -> None:
    """Take the imported files' names out of the log, since they often say whose work it was."""
    imports = update(Event).filter_by(study_id=study.id, action="annotations imported")
    session.execute(imports.values(detail=""))
    # So can what a finished import had to say.
    done = Job.study_id == study.id, Job.kind == "annotation_import", Job.state == "done"
    forget_jobs(session, *done)
