"""Who may call a study's views.

Loading a study and checking access to it are one step: a view under `<int:study_id>` is handed
the `study` or the `participant` instead of the number.

A participant's addresses all hold `PARTICIPANT`. So the page that sends a request says whom it is
for, and the cookie only proves that this browser may act for them.
"""

from typing import Any

from flask import abort, session
from flask_login import current_user
from sqlalchemy import bindparam, select

from annotator.accounts.access import current_organiser
from annotator.core.errors import ConflictError
from annotator.core.tokens import hash_token
from annotator.studies.changes import require_settled
from annotator.studies.places import require_open
from annotator.studies.platforms import completes_by_closing
from annotator.studies.tables import Participant, Study
from annotator.web.access import Guard, guard
from annotator.web.context import db
from assessment.language import gettext as _

PARTICIPANT = "<int:study_id>/P<int:number>"

_BY_NUMBER = select(Participant).filter_by(
    study_id=bindparam("study_id"), number=bindparam("number")
)
_LINKS_KEPT = 30  # a cookie holds 4 kB


def participant_by_link(token: str) -> Participant | None:
    return db().scalar(select(Participant).filter_by(link_hash=hash_token(token)))


def sign_in_participant(participant: Participant) -> None:
    """Whoever was here before stays signed in, since a tab of theirs may still be open."""
    earlier = sorted(session.get("links", {}).items(), key=lambda link: int(link[0]))
    session["links"] = dict(earlier[-_LINKS_KEPT:]) | {str(participant.id): participant.link_hash}
    session.permanent = True


def sign_out_participant(participant: Participant) -> None:
    links = session.get("links", {}).items()
    session["links"] = {key: link for key, link in links if link != participant.link_hash}


def participants_here() -> dict[int, Participant]:
    """By study, the newest of the people who are signed in in this browser."""
    here = Participant.link_hash.in_(session.get("links", {}).values())
    people = db().scalars(select(Participant).where(here).order_by(Participant.number))
    return {person.study_id: person for person in people}


def _owned_study(study_id: int, kind: str | None, settled: bool = True) -> Study:
    organiser = current_organiser()
    study = db().get(Study, study_id)
    if study is None or kind not in {None, study.kind} or not study.is_owned_by(organiser):
        abort(404)
    if settled:
        require_settled(db(), study)
    return study


def _is_here(person: Participant) -> bool:
    if person.link_hash in session.get("links", {}).values():
        return True
    return bool(current_user.is_authenticated and current_user.id == person.organiser_id)


def _admitted(study_id: int, number: int, kind: str | None, role: str | None) -> Participant:
    person = db().scalar(_BY_NUMBER, {"study_id": study_id, "number": number})
    if person is None:
        abort(410, _("This participant has withdrawn or was erased, or the study was deleted."))
    if person.link_hash is None:
        abort(403, _("The organiser has ended your part. To have your answers erased, ask them."))
    if not _is_here(person) or kind not in {None, person.study.kind}:
        abort(403, _("You are not signed in here. Open the link that brought you to this study."))
    if role not in {None, person.role}:
        abort(403)
    db().info["actor"] = person.pseudonym
    return person


def _require_at_work(participant: Participant) -> None:
    if completes_by_closing(participant):
        raise ConflictError(
            _("This study is closed. You answered enough to complete it: open the page again.")
        )
    require_open(participant.study)


def owner_only(kind: str | None = None, *, settled: bool = True) -> Guard:
    """For the study's owners, who wait while a job changes it. Passes `study`."""

    def admit(study_id: int, **rest: Any) -> dict[str, Any]:
        return {"study": _owned_study(study_id, kind, settled), **rest}

    return guard("owner", admit)


def participant_only(
    kind: str | None = None, *, role: str | None = "participant", must_be_open: bool = True
) -> Guard:
    """For the participant whom the address names. Passes `participant`."""

    def admit(study_id: int, number: int, **rest: Any) -> dict[str, Any]:
        participant = _admitted(study_id, number, kind, role)
        if must_be_open:
            _require_at_work(participant)
        return {"participant": participant, **rest}

    return guard("participant", admit)


def _admit_adjudicator(study_id: int, number: int | None = None, **rest: Any) -> dict[str, Any]:
    if number is None:
        return {"study": _owned_study(study_id, "annotation"), "adjudicator": None, **rest}
    person = _admitted(study_id, number, "annotation", "adjudicator")
    return {"study": person.study, "adjudicator": person, **rest}


# For an annotation study's adjudicators and owners. Passes `study`, and `adjudicator` (None for
# an owner).
adjudicator_only = guard("adjudicator", _admit_adjudicator)
