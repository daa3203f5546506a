"""Who may call a view. The application refuses to start with a view that does not say.

Loading a study and checking access to it are one step: a view under `<int:study_id>` is handed
the `study` or the `participant` instead of the number.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from flask import Flask, abort, current_app, session
from flask_login import current_user
from sqlalchemy import bindparam, select

from annotator.accounts.tables import Organiser
from annotator.errors import ConflictError
from annotator.studies.tables import Participant, Study
from annotator.web.context import db
from assessment.language import gettext as _

View = Callable[..., Any]
Guard = Callable[[View], View]

_BY_LINK = select(Participant).where(Participant.link_hash == bindparam("link_hash"))


def _guard(access: str, admit: Callable[..., dict[str, Any]]) -> Guard:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(**arguments: Any) -> Any:
            return view(**admit(**arguments))

        vars(guarded)["access"] = access
        return guarded

    return decorate


def current_organiser() -> Organiser:
    """The signed-in organiser. Anyone else is sent to sign in."""
    if not current_user.is_authenticated:
        abort(current_app.extensions["login"].unauthorized())
    organiser: Organiser = current_user._get_current_object()
    db().info["actor"] = organiser.name
    return organiser


def participant_by_link(link_hash: str) -> Participant | None:
    return db().scalar(_BY_LINK, {"link_hash": link_hash})


def current_participant(study_id: int) -> Participant | None:
    link_hash = session.get("links", {}).get(str(study_id))
    return participant_by_link(link_hash) if link_hash else None


def sign_in_participant(participant: Participant) -> None:
    """A browser is one person in each study, so a shared computer shows nobody else's work."""
    session["links"] = session.get("links", {}) | {str(participant.study_id): participant.link_hash}
    session.permanent = True


def _owned_study(study_id: int, kind: str | None) -> Study:
    organiser = current_organiser()
    study = db().get(Study, study_id)
    if study is None or kind not in {None, study.kind} or not study.is_owned_by(organiser):
        abort(404)
    return study


def _admitted(study_id: int, kind: str | None, role: str | None, must_be_open: bool) -> Participant:
    person = current_participant(study_id)
    if person is None or kind not in {None, person.study.kind} or role not in {None, person.role}:
        abort(403, _("Open your personal link to take part in this study."))
    if must_be_open and person.study.state != "open":
        closed = person.study.state == "closed"
        raise ConflictError(_("This study is closed.") if closed else _("This study is not open."))
    db().info["actor"] = person.pseudonym
    return person


def _admit_organiser(**arguments: Any) -> dict[str, Any]:
    current_organiser()
    return arguments


public = _guard("public", dict)
organiser_only = _guard("organiser", _admit_organiser)


def owner_only(kind: str | None = None) -> Guard:
    """For the study's owners. Passes `study`."""
    return _guard("owner", lambda study_id, **rest: {"study": _owned_study(study_id, kind), **rest})


def participant_only(
    kind: str | None = None, *, role: str | None = "participant", must_be_open: bool = True
) -> Guard:
    """For someone who came by a personal link. Passes `participant`."""

    def admit(study_id: int, **rest: Any) -> dict[str, Any]:
        return {"participant": _admitted(study_id, kind, role, must_be_open), **rest}

    return _guard("participant", admit)


def _admit_adjudicator(study_id: int, **rest: Any) -> dict[str, Any]:
    person = current_participant(study_id)
    if person is not None and person.role == "adjudicator":
        person = _admitted(study_id, "annotation", "adjudicator", must_be_open=False)
        return {"study": person.study, "adjudicator": person, **rest}
    if person is not None and not current_user.is_authenticated:
        abort(403)
    return {"study": _owned_study(study_id, "annotation"), "adjudicator": None, **rest}


# For an annotation study's adjudicators and owners. Passes `study`, and `adjudicator` (None for
# an owner).
adjudicator_only = _guard("adjudicator", _admit_adjudicator)


def require_declared_access(app: Flask) -> None:
    for endpoint, view in app.view_functions.items():
        if endpoint != "static" and not hasattr(view, "access"):
            raise RuntimeError(f"The view {endpoint} needs a decorator from annotator.web.access.")
