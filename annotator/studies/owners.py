"""Who owns a study, and so may see it."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.accounts.operations import all_organisers, find_organiser
from annotator.accounts.tables import Organiser
from annotator.audit.log import record
from annotator.core.database import lock
from annotator.core.errors import UserError
from annotator.studies.participants import revoke_link
from annotator.studies.tables import Participant, Study
from assessment.language import N_
from assessment.language import gettext as _


def owners_named(session: Session, names: Sequence[str], *, option: str) -> list[Organiser]:
    """Those of a new study. With no names, the one organiser that there may be."""
    chosen = [find_organiser(session, name) for name in names] or all_organisers(session)
    if len(chosen) > 1 and not names:
        everyone = ", ".join(organiser.name for organiser in chosen)
        raise UserError(
            _(
                "Say whose study this is with %(option)s: %(everyone)s.",
                option=option,
                everyone=everyone,
            )
        )
    return list(dict.fromkeys(chosen))


def add_owner(session: Session, study: Study, organiser: Organiser) -> None:
    lock(session, study)
    if organiser not in study.owners:
        study.owners.append(organiser)
        record(session, N_("owner added"), study, organiser.name)


def remove_owner(session: Session, study: Study, organiser: Organiser) -> None:
    """Their own seat in the study closes too, and its judgments stay."""
    lock(session, study)
    if organiser not in study.owners:
        raise UserError(_("This study has no owner called “%(name)s”.", name=organiser.name))
    if len(study.owners) == 1:
        raise UserError(_("A study needs an owner. Add another one first."))
    study.owners.remove(organiser)
    record(session, N_("owner removed"), study, organiser.name)
    own = select(Participant).filter_by(study_id=study.id, organiser_id=organiser.id)
    if seat := session.scalar(own):
        revoke_link(session, seat)
