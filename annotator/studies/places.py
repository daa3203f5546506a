"""The open link and its places.

A place is held by someone who came by the link and is still at work or has finished. Nothing is
stored about a place itself, so one returns the moment that this stops being true.
"""

from datetime import timedelta

from sqlalchemy import ColumnElement, and_, func, or_, select
from sqlalchemy.orm import Session

from annotator.audit.log import record
from annotator.core import limits
from annotator.core.database import lock, now
from annotator.core.errors import ConflictError, UserError
from annotator.core.home import home_of
from annotator.core.tokens import derived_token, hash_token, new_token, shown_token
from annotator.studies.kinds import lifecycle
from annotator.studies.participants import admit
from annotator.studies.platforms import Recruit
from annotator.studies.tables import WITHOUT_PLACE, Participant, Study
from assessment.language import N_
from assessment.language import gettext as _

MOST_PLACES = limits.INVITATIONS * 100
MOST_IDLE_MINUTES = 60 * 24 * 365
# A save notes its time only this often, which spares most saves a second write.
_NOTED_EVERY = timedelta(seconds=20)


def require_open(study: Study) -> None:
    if study.state != "open":
        closed = study.state == "closed"
        raise ConflictError(_("This study is closed.") if closed else _("This study is not open."))


def set_places(
    session: Session, study: Study, places: int, *, idle_minutes: int | None = None
) -> None:
    """Make the open link if there is none. With 0 it admits nobody new; its people go on."""
    if not 0 <= places <= MOST_PLACES:
        raise UserError(_("Give a number of places up to %(most)d.", most=MOST_PLACES))
    if idle_minutes is not None and not 1 <= idle_minutes <= MOST_IDLE_MINUTES:
        raise UserError(_("Give between 1 and %(most)d minutes.", most=MOST_IDLE_MINUTES))
    lock(session, study)
    study.open_link_places = places
    study.idle_minutes = idle_minutes or study.idle_minutes
    if places == 0:
        record(session, N_("open link closed to newcomers"), study)
        return
    if study.open_link_hash is None:
        replace_open_link(session, study)
    record(session, N_("number of places set"), study, str(places))


def replace_open_link(session: Session, study: Study) -> None:
    lock(session, study)
    study.open_link_salt = new_token()
    study.open_link_hash = hash_token(
        derived_token(home_of(session).secret_key, study.open_link_salt)
    )
    record(session, N_("open link made"), study)


def open_link_token(session: Session, study: Study) -> str | None:
    return shown_token(home_of(session).secret_key, study.open_link_salt, study.open_link_hash)


def is_in(study: Study) -> ColumnElement[bool]:
    """Holds for the study's people who are neither revoked nor past their time away."""
    return and_(
        Participant.study_id == study.id,
        Participant.link_hash.is_not(None),
        or_(
            Participant.entrance.in_(WITHOUT_PLACE),
            Participant.finished_at.is_not(None),
            Participant.active_at > now() - timedelta(minutes=study.idle_minutes),
        ),
    )


def people_in(session: Session, study: Study) -> set[int]:
    return set(session.scalars(select(Participant.id).where(is_in(study))))


def places_taken(session: Session, study: Study) -> int:
    enrolled = Participant.entrance.not_in(WITHOUT_PLACE)
    return session.scalar(select(func.count()).where(is_in(study), enrolled)) or 0


def is_full(session: Session, study: Study) -> bool:
    return places_taken(session, study) >= study.open_link_places


def admits_newcomers(session: Session, study: Study) -> bool:
    """A place is no use to someone for whom no work is left."""
    return not is_full(session, study) and lifecycle(study.kind).has_work(session, study)


def find_recruit(session: Session, study: Study, recruit: Recruit) -> Participant | None:
    """In any case, since people type ids into links and no platform tells two apart by it."""
    known = Participant.external_id
    query = select(Participant).filter_by(study_id=study.id)
    query = query.where(func.lower(known) == func.lower(recruit.id))
    # An older study can hold both spellings, and each keeps its own answers.
    return session.scalar(query.order_by(known != recruit.id, Participant.number))


def enrol(session: Session, study: Study, recruit: Recruit | None) -> tuple[Participant, str]:
    """Give a newcomer a place. Returns them with the token of their personal link."""
    lock(session, study)
    require_open(study)
    if not admits_newcomers(session, study):
        raise ConflictError(_("This study is full."))
    participant, token = admit(
        session,
        study,
        entrance=recruit.platform if recruit else "open link",
        external_id=recruit.id if recruit else None,
        active_at=now(),
    )
    session.info["actor"] = participant.pseudonym
    record(session, N_("came by the open link"), study)
    session.flush()
    return participant, token


def keep_place(session: Session, participant: Participant) -> None:
    """Note that someone is at work. After too long away, they need a place to be free."""
    if participant.active_at is None or participant.finished_at:
        return
    away, study = now() - participant.active_at, participant.study
    if away < _NOTED_EVERY:
        return
    lock(session, study)
    is_still_in = select(Participant.id).where(is_in(study), Participant.id == participant.id)
    # A link that is closed to newcomers has given this place to nobody.
    if not session.scalar(is_still_in) and study.open_link_places and is_full(session, study):
        raise ConflictError(_("You were away for too long, and your place went to someone else."))
    participant.active_at, participant.cut_off = now(), False
