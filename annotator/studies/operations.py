"""A study's life: made, revised, opened, closed and deleted."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from annotator.accounts.tables import Organiser
from annotator.audit.log import record
from annotator.database import lock, now
from annotator.errors import ConflictError, UserError
from annotator.names import clean_name, number_of, numbered
from annotator.studies.kinds import lifecycle
from annotator.studies.tables import Study
from annotator.validation import validate
from assessment.language import N_
from assessment.language import gettext as _

SEEDS = 2**32


def create_study(
    session: Session,
    *,
    kind: str,
    title: str,
    design: Mapping[str, Any],
    seed: int | None = None,
    owners: Sequence[Organiser] = (),
) -> Study:
    """Make a draft. A seed is drawn, and recorded, if none is given."""
    study = Study(kind=kind, seed=secrets.randbelow(1_000_000), owners=list(owners))
    _set_design(session, study, title, design, seed)
    session.add(study)
    session.flush()
    record(session, N_("study created"), study)
    return study


def free_title(session: Session, title: str) -> str:
    return numbered(title, set(session.scalars(select(Study.title))))


def require_draft(study: Study) -> None:
    if study.state != "draft":
        raise ConflictError(_("The design was frozen when the study opened."))


def revise_study(
    session: Session,
    study: Study,
    *,
    title: str,
    design: Mapping[str, Any],
    seed: int | None = None,
) -> None:
    lock(session, study)
    require_draft(study)
    _set_design(session, study, title, design, seed)
    record(session, N_("design changed"), study)


def _set_design(
    session: Session, study: Study, title: str, design: Mapping[str, Any], seed: int | None
) -> None:
    title = clean_name(title)
    if session.scalar(select(Study).where(Study.title == title)) not in {None, study}:
        raise UserError(_("There is already a study called “%(title)s”.", title=title))
    if seed is not None and not 0 <= seed < SEEDS:
        raise UserError(_("The seed must be between 0 and %(most)d.", most=SEEDS - 1))
    kind = lifecycle(study.kind)
    checked = validate(kind.Design, design)
    kind.check(session, checked)
    study.title, study.design = title, checked.model_dump(mode="json")
    if seed is not None:
        study.seed = seed


def open_study(session: Session, study: Study) -> None:
    """Freeze a draft's design and draw its sample, or let people back into a closed study."""
    lock(session, study)
    if study.state == "open":
        return
    if study.state == "draft":
        lifecycle(study.kind).begin(session, study)
        study.opened_at = now()
    elif study.kind == "rating" and study.unblinded_at is None:
        # Its results were on view while it was closed, so what is judged from now on is not blind.
        study.unblinded_at = now()
        record(session, N_("unblinded"), study)
    record(session, N_("study opened") if study.state == "draft" else N_("study reopened"), study)
    study.state, study.closed_at = "open", None


def close_study(session: Session, study: Study) -> None:
    lock(session, study)
    if study.state != "open":
        raise ConflictError(_("Only an open study can be closed."))
    study.state, study.closed_at = "closed", now()
    record(session, N_("study closed"), study)


def delete_study(session: Session, study: Study) -> None:
    """Delete a study with all of its judgments. Its pages and runs stay."""
    record(session, N_("study deleted"), study)
    session.execute(delete(Study).where(Study.id == study.id))


def find_study(session: Session, reference: str, kind: str | None = None) -> Study:
    """The study with this title or, failing that, this number."""
    titles = session.execute(select(Study.id, Study.title).order_by(Study.id.desc())).all()
    refusal = _("There is no study “%(name)s”.", name=reference)
    study = session.get_one(Study, number_of(reference, dict(titles), refusal))
    if kind not in {None, study.kind}:
        raise UserError(f"“{study.title}” is not a study of the kind “{kind}”.")
    return study
