"""A study that took one export of everyone's work can take the next, which may only add to it."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.annotation.exchange.entries import ImportedAnswer, moment
from annotator.annotation.tables import Assignment, Item, Judgment
from annotator.core.errors import UserError
from annotator.studies.participants import number_in
from annotator.studies.tables import Participant, Study
from assessment.language import gettext as _


def require_nothing_lost(session: Session, study: Study, entries: Sequence[ImportedAnswer]) -> None:
    """An import deletes nothing, so the two studies' reports would differ without a word."""
    in_file = {
        (entry.provenance.annotator, entry.page_id, moment(revision.provenance.created_at))
        for entry in entries
        if entry.earlier is not None
        for revision in (*entry.earlier, entry)
    }
    if not in_file:
        return
    query = select(Participant.name, Item.page_id, Judgment.created_at).select_from(Item)
    query = query.join(Assignment).join(Judgment).join(Assignment.participant)
    imported = session.execute(query.where(Item.study_id == study.id, Judgment.key.is_(None)))
    held = {(name, page, moment(time)) for name, page, time in imported if name and number_in(name)}
    is_same_study = not held.isdisjoint(in_file)
    if is_same_study and (lost := {name for name, _page, _time in held - in_file}):
        raise UserError(
            _(
                "This export lacks work by %(names)s that was imported before. If they were "
                "erased since, erase them here too. Otherwise import it into a new study.",
                names=", ".join(sorted(lost)),
            )
        )
