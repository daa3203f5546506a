"""Adds, invites and removes organisers."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.accounts.operations import (
    all_organisers,
    clear_password,
    has_organiser,
    organiser_named,
)
from annotator.accounts.tables import Organiser
from annotator.audit.log import record
from annotator.core.database import lock
from annotator.core.errors import UserError
from annotator.core.names import clean_name
from annotator.studies.owners import remove_owner
from annotator.studies.tables import Study
from assessment.language import N_
from assessment.language import gettext as _


def add_organiser(session: Session, name: str) -> Organiser:
    """Add an organiser with no password yet. The first owns the studies made before them."""
    if organiser_named(session, name):
        raise UserError(_("There is already an organiser called “%(name)s”.", name=name))
    organiser = Organiser(name=clean_name(name))
    if not has_organiser(session):
        for study in session.scalars(select(Study)).all():
            study.owners.append(organiser)
    session.add(organiser)
    session.flush()
    record(session, N_("organiser added"), detail=organiser.name)
    return organiser


def _studies_of(session: Session, organiser: Organiser) -> list[Study]:
    return list(session.scalars(select(Study).where(Study.owners.contains(organiser))))


def may_invite(session: Session, organiser: Organiser, *, by: Organiser) -> bool:
    """Whoever sees an invitation could use it, so it must give them no more than they have."""
    hidden = [study for study in _studies_of(session, organiser) if not study.is_owned_by(by)]
    return not (organiser.password_hash or hidden or organiser is by)


def invite_again(session: Session, organiser: Organiser, *, by: Organiser) -> None:
    """Void a lost invitation."""
    if not may_invite(session, organiser, by=by):
        raise UserError(
            _(
                "The account of %(name)s is in use. Run “blindmark organiser reset” on the server.",
                name=organiser.name,
            )
        )
    clear_password(session, organiser)


def remove_organiser(session: Session, organiser: Organiser) -> None:
    """Their judgments, rulings and entries in the log stay."""
    for one in all_organisers(session):
        lock(session, one)
    if len(all_organisers(session)) == 1:
        raise UserError(_("The last organiser cannot be removed."))
    if alone := sum(len(study.owners) == 1 for study in _studies_of(session, organiser)):
        raise UserError(
            _(
                "Studies that only %(name)s owns: %(count)d. Each needs another owner first, from "
                "its Settings or with “blindmark study share”.",
                name=organiser.name,
                count=alone,
            )
        )
    for study in _studies_of(session, organiser):
        remove_owner(session, study, organiser)
    record(session, N_("organiser removed"), detail=organiser.name)
    session.delete(organiser)
