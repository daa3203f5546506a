"""A study's life: made, revised, closed and found."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from annotator.accounts.tables import Organiser
from annotator.audit.log import record
from annotator.core.database import lock, now, require_kept
from annotator.core.errors import ConflictError, UserError
from annotator.core.json_columns import Variant
from annotator.core.names import clean_name, number_of, numbered
from annotator.core.validation import validate
from annotator.studies.changes import change_of, require_settled
from annotator.studies.kinds import lifecycle
from annotator.studies.tables import Participant, Study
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
    record(session, N_("study created"), study)
    return study


def free_title(session: Session, *wanted: str) -> str:
    """The first that is free, or else the last with a number."""
    taken = set(session.scalars(select(Study.title)))
    return numbered(next((title for title in wanted if title not in taken), wanted[-1]), taken)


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
    earlier, seed = study if study.id else None, study.seed if seed is None else seed
    checked, sources = kind.check(session, validate(kind.Design, design), earlier, seed)
    # Checking can take seconds, so the lock comes only now.
    if study.id:
        lock(session, study)
        require_settled(session, study)
        require_draft(study)
    study.title, study.design, study.sources = title, Variant.of(checked), sources
    study.seed = seed
    session.add(study)
    for source in sources:
        require_kept(session, "collection", source.collection_id)
        require_kept(session, "run", source.run_id)


def close_study(session: Session, study: Study) -> None:
    from annotator.studies.places import is_in

    lock(session, study)
    if study.state != "open":
        raise ConflictError(_("Only an open study can be closed."))
    study.state, study.closed_at = "closed", now()
    # Someone who had left is not cut off, and their place may have gone to another.
    session.execute(update(Participant).where(is_in(study)).values(cut_off=True))
    record(session, N_("study closed"), study)


def find_study(
    session: Session, reference: str, kind: str | None = None, *, settled: bool = True
) -> Study:
    """The study with this title or, failing that, this number.

    If a job is changing it, or was killed doing so, that job is finished first.
    """
    titles = session.execute(select(Study.id, Study.title).order_by(Study.id.desc())).all()
    refusal = _("There is no study “%(name)s”.", name=reference)
    study = session.get_one(Study, number_of(reference, dict(titles), refusal))
    if kind not in {None, study.kind}:
        raise UserError(
            _("“%(title)s” is not a study of the kind “%(kind)s”.", title=study.title, kind=kind)
        )
    if settled and settle(session, study):
        return find_study(session, reference, kind)
    return study


def settle(session: Session, study: Study) -> bool:
    """Finish the job that is changing the study, if there is one. It may delete the study."""
    if job := change_of(session, study):
        from annotator.jobs.foreground import complete
        from annotator.jobs.operations import resume_job

        resume_job(session, job)
        complete(session, job)
    return job is not None
