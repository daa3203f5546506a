"""Who takes part in a study, and the links that let them in. Only a link's hash is stored."""

import hashlib
import secrets
from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from annotator import limits
from annotator.audit.log import record
from annotator.database import lock
from annotator.errors import ConflictError, NotFoundError, UserError
from annotator.names import clean_name
from annotator.studies.kinds import lifecycle
from annotator.studies.tables import Participant, Study
from assessment.language import N_
from assessment.language import gettext as _


def hash_token(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _new_token() -> str:
    # Letters and digits only, so that no mail client cuts a link short at a final dash.
    return secrets.token_hex(16)


def participants_of(session: Session, study: Study) -> list[Participant]:
    query = select(Participant).where(Participant.study_id == study.id)
    return list(session.scalars(query.order_by(Participant.number)))


def invite(
    session: Session,
    study: Study,
    names: Sequence[str | None],
    *,
    role: str = "participant",
    simulated: bool = False,
) -> list[tuple[Participant, str]]:
    """Add people, named or not, and return each with the token of their personal link."""
    if len(names) > limits.INVITATIONS:
        raise UserError(_("Invite at most %(most)d people at a time.", most=limits.INVITATIONS))
    if role != "participant" and (role, study.kind) != ("adjudicator", "annotation"):
        raise UserError(_("Only an annotation study has adjudicators."))
    lock(session, study)
    taken = set(session.scalars(select(Participant.name).where(Participant.study_id == study.id)))
    invited = []
    for typed in names:
        name = None if typed is None else clean_name(typed)
        if name is not None and name in taken:
            raise UserError(_("“%(name)s” is in this study already.", name=name))
        taken.add(name)
        study.participants_admitted += 1
        participant = Participant(
            study=study,
            number=study.participants_admitted,
            name=name,
            role=role,
            simulated=simulated,
        )
        session.add(participant)
        invited.append((participant, _issue_link(participant)))
    if invited:
        record(session, N_("invited"), study, ", ".join(person.pseudonym for person, _t in invited))
    session.flush()
    return invited


def _issue_link(participant: Participant) -> str:
    token = _new_token()
    participant.link_hash = hash_token(token)
    return token


def renew_link(session: Session, participant: Participant) -> str:
    """Replace a lost or revoked link. The old one, and browsers that used it, stop working."""
    record(session, N_("link renewed"), participant.study, participant.pseudonym)
    return _issue_link(participant)


def revoke_link(session: Session, participant: Participant) -> None:
    """Shut someone out, and keep their judgments."""
    participant.link_hash = None
    record(session, N_("link revoked"), participant.study, participant.pseudonym)


def erase_participant(session: Session, participant: Participant) -> None:
    """Delete someone who withdraws, with everything that they entered."""
    study = participant.study
    lock(session, study)
    lifecycle(study.kind).release(session, participant)
    record(session, N_("participant erased"), study, participant.pseudonym)
    session.execute(delete(Participant).where(Participant.id == participant.id))


def find_participant(session: Session, study: Study, reference: str) -> Participant:
    """The participant with this name or, failing that, this pseudonym."""
    people = participants_of(session, study)
    known = {f"P{person.number}": person for person in people}
    known |= {person.name: person for person in people if person.name}
    if (wanted := clean_name(reference)) not in known:
        raise NotFoundError(_("“%(name)s” is not in this study.", name=wanted))
    return known[wanted]


def set_open_link(session: Session, study: Study, places: int) -> str | None:
    """Replace the study's open link with one that admits `places` people; 0 only ends it."""
    if not 0 <= places <= limits.INVITATIONS * 100:
        raise UserError(_("Give a number of places up to %(most)d.", most=limits.INVITATIONS * 100))
    token = _new_token() if places else None
    study.open_link_hash, study.open_link_places = token and hash_token(token), places
    record(session, N_("open link set"), study, str(places))
    return token


def enrol(session: Session, study: Study, external_id: str | None) -> tuple[Participant, str]:
    """Admit someone through the open link. The same Prolific id gets the same place again."""
    lock(session, study)
    if study.state != "open":
        raise ConflictError(_("This study is not open."))
    if external_id is not None:
        external_id = clean_name(external_id)
        query = select(Participant).filter_by(study_id=study.id, external_id=external_id)
        if returning := session.scalar(query):
            if returning.link_hash is None:
                raise ConflictError(_("Your place in this study was withdrawn."))
            return returning, renew_link(session, returning)
    if study.open_link_places == 0:
        raise ConflictError(_("This study is full."))
    [(participant, token)] = invite(session, study, [None])
    participant.external_id = external_id
    study.open_link_places -= 1
    return participant, token
