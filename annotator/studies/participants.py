"""Who takes part in a study, and the links that let them in."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.accounts.tables import Organiser
from annotator.audit.log import record
from annotator.audit.tables import Event
from annotator.core import limits
from annotator.core.database import lock
from annotator.core.errors import NotFoundError, UserError
from annotator.core.home import home_of
from annotator.core.names import clean_name
from annotator.core.tokens import derived_token, hash_token, new_token, shown_token
from annotator.studies.kinds import lifecycle
from annotator.studies.tables import Participant, Study
from assessment.language import N_
from assessment.language import gettext as _

_PSEUDONYM = re.compile(r"P([1-9][0-9]{0,5})( \(simulated\))?")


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
    numbers: Mapping[str, int] = MappingProxyType({}),
) -> list[tuple[Participant, str]]:
    """Add people, named or not, and return each with the token of their personal link.

    `numbers` are from `free_numbers`. Anyone else gets the next.
    """
    if len(names) > limits.INVITATIONS:
        raise UserError(_("Invite at most %(most)d people at a time.", most=limits.INVITATIONS))
    if role != "participant" and not (role == "adjudicator" and lifecycle(study.kind).HAS_GOLD):
        raise UserError(_("Only an annotation study has adjudicators."))
    lock(session, study)
    taken = set(session.scalars(select(Participant.name).where(Participant.study_id == study.id)))
    cleaned = [None if typed is None else clean_name(typed) for typed in names]
    for name, times in Counter(filter(None, cleaned)).items():
        if name in taken:
            raise UserError(_("“%(name)s” is in this study already.", name=name))
        if times > 1:
            raise UserError(_("“%(name)s” is listed more than once.", name=name))
    invited = [
        admit(session, study, numbers.get(name or ""), name=name, role=role, simulated=simulated)
        for name in cleaned
    ]
    if invited:
        record(session, N_("invited"), study, ", ".join(person.pseudonym for person, _t in invited))
    session.flush()
    return invited


def free_numbers(session: Session, study: Study, names: Iterable[str]) -> dict[str, int]:
    """For each name that is a pseudonym which the study has never given out, its number."""
    taken = set(session.scalars(select(Participant.number).filter_by(study_id=study.id)))
    erased = select(Event.detail).filter_by(study_id=study.id, action="participant erased")
    taken.update(filter(None, map(number_in, session.scalars(erased))))
    numbers = {}
    for name in names:
        if (number := number_in(name)) and number not in taken:
            numbers[name] = number
            taken.add(number)
    return numbers


def pass_over(study: Study, pseudonym: str) -> None:
    """Number newcomers after someone whom only imported gold names. Lock the study first."""
    study.participants_admitted = max(study.participants_admitted, number_in(pseudonym) or 0)


def number_in(pseudonym: str) -> int | None:
    found = _PSEUDONYM.fullmatch(pseudonym)
    return int(found[1]) if found else None


def admit(
    session: Session, study: Study, number: int | None = None, **columns: object
) -> tuple[Participant, str]:
    """A new participant, by default the next, and the token of their link. Lock the study first."""
    number = number or study.participants_admitted + 1
    study.participants_admitted = max(study.participants_admitted, number)
    participant = Participant(study=study, number=number, **columns)
    session.add(participant)
    return participant, _issue_link(session, participant)


def _issue_link(session: Session, participant: Participant) -> str:
    participant.link_salt = new_token()
    token = derived_token(home_of(session).secret_key, participant.link_salt)
    participant.link_hash = hash_token(token)
    return token


def visible_links(session: Session, people: Iterable[Participant]) -> list[tuple[Participant, str]]:
    """The tokens that can be shown again."""
    key = home_of(session).secret_key
    tokens = ((p, shown_token(key, p.link_salt, p.link_hash)) for p in people if not p.simulated)
    return [(person, token) for person, token in tokens if token]


def renew_link(session: Session, participant: Participant) -> str:
    """Replace a lost or revoked link. The old one, and browsers that used it, stop working."""
    record(session, N_("link renewed"), participant.study, participant.pseudonym)
    return _issue_link(session, participant)


def revoke_link(session: Session, participant: Participant) -> None:
    """Shut someone out, and keep their judgments. What they had in hand goes to others."""
    lifecycle(participant.study.kind).hand_back(session, participant)
    participant.link_hash = None
    record(session, N_("link revoked"), participant.study, participant.pseudonym)


def find_participant(session: Session, study: Study, reference: str) -> Participant:
    """By pseudonym, by name or platform id, or by both, as in "P2 (Kim)".

    A name can be someone else's pseudonym, as in a study that was read from an export.
    """
    wanted = clean_name(reference)
    found = [
        person
        for person in participants_of(session, study)
        if wanted in {f"P{person.number}", person.known_as, _in_full(person)}
    ]
    if not found:
        raise NotFoundError(_("“%(name)s” is not in this study.", name=wanted))
    if len(found) > 1:
        raise UserError(
            _(
                "“%(name)s” fits several people. Give the pseudonym with the name: %(choices)s.",
                name=wanted,
                choices=", ".join(f"“{_in_full(person)}”" for person in found),
            )
        )
    return found[0]


def _in_full(person: Participant) -> str:
    return f"P{person.number} ({person.known_as or ''})"


def seat_of(session: Session, study: Study, organiser: Organiser) -> Participant:
    """The organiser's own seat, which their sign-in opens. Nobody is given its link."""
    lock(session, study)
    query = select(Participant).filter_by(study_id=study.id, organiser_id=organiser.id)
    if (seat := session.scalar(query)) is None:
        seat, _token = admit(session, study, entrance="organiser", organiser=organiser)
        record(session, N_("organiser takes part"), study, seat.pseudonym)
        session.flush()
    elif seat.link_hash is None:
        renew_link(session, seat)
    return seat
