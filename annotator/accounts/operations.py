"""Finds organisers and checks their passwords and links. No account has a default password."""

import unicodedata
from datetime import timedelta
from functools import cache

from itsdangerous import BadData, URLSafeTimedSerializer
from sqlalchemy import delete, select
from sqlalchemy.orm import Session
from werkzeug.security import check_password_hash, generate_password_hash

from annotator.accounts.tables import Organiser, SignIn
from annotator.audit.log import record
from annotator.core.errors import NotFoundError, UserError
from annotator.core.home import Home, home_of
from annotator.core.names import clean_name
from annotator.core.tokens import new_token
from assessment.language import N_
from assessment.language import gettext as _

SHORTEST_PASSWORD = 10
LINK_LIFETIME = timedelta(days=3)


def has_organiser(session: Session) -> bool:
    return session.scalar(select(Organiser.id).limit(1)) is not None


def all_organisers(session: Session) -> list[Organiser]:
    return list(session.scalars(select(Organiser).order_by(Organiser.name)))


def organiser_named(session: Session, name: str) -> Organiser | None:
    wanted = clean_name(name).casefold()
    return next((one for one in all_organisers(session) if one.name.casefold() == wanted), None)


def find_organiser(session: Session, name: str) -> Organiser:
    if (organiser := organiser_named(session, name)) is None:
        raise NotFoundError(_("There is no organiser called “%(name)s”.", name=name))
    return organiser


def set_password(session: Session, organiser: Organiser, password: str) -> None:
    """Set a password, which ends the organiser's other sessions and links."""
    if len(password) < SHORTEST_PASSWORD:
        raise UserError(_("A password needs at least %(n)d characters.", n=SHORTEST_PASSWORD))
    organiser.password_hash = generate_password_hash(unicodedata.normalize("NFC", password))
    _end_sessions_and_links(session, organiser)
    record(session, N_("password set"), detail=organiser.name)


def clear_password(session: Session, organiser: Organiser) -> None:
    """Lock an organiser out until they follow a new link."""
    organiser.password_hash = None
    _end_sessions_and_links(session, organiser)
    record(session, N_("password reset"), detail=organiser.name)


def _end_sessions_and_links(session: Session, organiser: Organiser) -> None:
    organiser.stamp = new_token()
    session.execute(delete(SignIn).filter_by(organiser_id=organiser.id))


def authenticate(session: Session, name: str, password: str) -> Organiser | None:
    organiser = organiser_named(session, name)
    stored = organiser.password_hash if organiser else None
    # An unknown name takes as long as a wrong password, so timing tells nobody who has an account.
    matches = check_password_hash(stored or _decoy_hash(), unicodedata.normalize("NFC", password))
    return organiser if stored and matches else None


@cache
def _decoy_hash() -> str:
    return generate_password_hash(new_token())


def _signer(home: Home, purpose: str) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(home.secret_key, salt=purpose)


def _signed_value(home: Home, purpose: str, token: str) -> str | None:
    try:
        return str(_signer(home, purpose).loads(token, int(LINK_LIFETIME.total_seconds())))
    except BadData:
        return None


def setup_token(home: Home) -> str:
    return _signer(home, "setup").dumps("")


def may_set_up(session: Session, token: str) -> bool:
    valid = _signed_value(home_of(session), "setup", token) is not None
    return valid and not has_organiser(session)


def link_token(session: Session, organiser: Organiser, purpose: str) -> str:
    """A token for a "password" or an "enter" link. It works until the password is next set."""
    return _signer(home_of(session), purpose).dumps(organiser.stamp)


def organiser_by_link(session: Session, token: str, purpose: str) -> Organiser | None:
    stamp = _signed_value(home_of(session), purpose, token) or ""
    return session.scalar(select(Organiser).filter_by(stamp=stamp))
