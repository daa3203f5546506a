"""Who, in this study, the annotators of an imported file are."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.annotation.answers import without_hints
from annotator.annotation.exchange.entries import ImportedAnswer
from annotator.annotation.gold import IS_NEWEST
from annotator.annotation.tables import Assignment, Item, Judgment
from annotator.core.errors import UserError
from annotator.studies.participants import free_numbers, invite, participants_of
from annotator.studies.tables import Participant, Study
from assessment.language import gettext as _


class ImportedAnnotator(NamedTuple):
    """Someone whose work is among the entries. One who is new to the study has no id yet."""

    name: str
    simulated: bool
    id: int | None


def find_annotators(
    session: Session, study: Study, entries: Sequence[ImportedAnswer]
) -> list[ImportedAnnotator]:
    work = [entry for entry in entries if not entry.provenance.origin]
    known = participants_of(session, study)
    by_name = {person.name: person for person in known}
    by_pseudonym = {person.pseudonym: person for person in known}
    named = {str(entry.provenance.annotator): entry.provenance.simulated for entry in work}
    found = []
    # P2 before P10.
    for name in sorted(named, key=lambda name: (len(name.split(" ")[0]), name)):
        person = by_name.get(name)
        if person is None and (person := by_pseudonym.get(name)):
            _check_same_person(session, person, work)
        if person and person.role != "participant":
            raise UserError(_("“%(name)s” is an adjudicator in this study.", name=name))
        found.append(ImportedAnnotator(name, named[name], person.id if person else None))
    return found


def admit(
    session: Session, study: Study, annotators: Sequence[ImportedAnnotator]
) -> dict[str, int]:
    """Add the new ones to the study, under the file's pseudonyms where those are free.

    Returns everyone's id, by name.
    """
    people = {name: number for name, _simulated, number in annotators if number}
    new = [annotator for annotator in annotators if annotator.id is None]
    kept = free_numbers(session, study, [annotator.name for annotator in new])
    # These go first, or someone else could take one of their numbers.
    new.sort(key=lambda annotator: annotator.name not in kept)
    for simulated, group in groupby(new, key=lambda annotator: annotator.simulated):
        names = [annotator.name for annotator in group]
        invited = invite(session, study, names, simulated=simulated, numbers=kept)
        people |= {name: person.id for name, (person, _token) in zip(names, invited, strict=True)}
    return people


def _check_same_person(
    session: Session, person: Participant, entries: Sequence[ImportedAnswer]
) -> None:
    """Every study has a P1. Another study's must not overwrite the work of this one's."""
    query = select(Item.page_id, Judgment.answer).select_from(Item).join(Assignment).join(Judgment)
    own = dict(session.execute(query.where(Assignment.participant == person, IS_NEWEST)).all())
    if own and any(
        own.get(page_id) != without_hints(draft)
        for page_id, draft, said, _earlier in entries
        if said.annotator == person.pseudonym
    ):
        raise UserError(
            _(
                "%(name)s is already someone with other work in this study. Import one annotator "
                "at a time, under a name of their own.",
                name=person.pseudonym,
            )
        )
