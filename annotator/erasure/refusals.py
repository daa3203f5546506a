"""Refuses to delete what is in use, and says what is in the way."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from annotator.accounts.privacy import is_open_to, is_owned
from annotator.core.database import Base
from annotator.core.errors import ConflictError
from annotator.erasure.references import users_of
from annotator.jobs.operations import forget_jobs
from annotator.jobs.tables import Job
from assessment.language import gettext as _


class User(NamedTuple):
    """A study, a run or a job. Another organiser's has no name."""

    kind: str
    id: int
    name: str | None

    def __str__(self) -> str:
        if self.name is None:
            return {
                "study": _("another organiser's study"),
                "run": _("another organiser's run"),
                "job": _("another organiser's job"),
            }[self.kind]
        return {
            "study": _("the study “%(name)s”", name=self.name),
            "run": _("the run “%(name)s”", name=self.name),
            "job": _("job %(number)d, “%(name)s”", number=self.id, name=self.name),
        }[self.kind]


class InUseError(ConflictError):
    def __init__(self, name: str, users: Sequence[User]) -> None:
        super().__init__(
            _(
                "“%(name)s” is used by %(users)s. Delete or dismiss those first.",
                name=name,
                users="; ".join(map(str, users)),
            )
        )
        self.name, self.users = name, users


def require_unused(session: Session, kind: str, number: int, name: str) -> None:
    """Jobs that are done are in nobody's way, and go with what they used."""
    used_by = users_of(session, kind, number)
    study, run = (Base.metadata.tables[table].c for table in ("study", "run"))
    jobs = Job.id.in_(used_by["job"])
    # A run's job goes only with its run.
    of_runs = select(run.job_id, run.id).where(run.job_id.in_(used_by["job"]))
    runs = dict(session.execute(of_runs).all())
    run_ids = used_by["run"].union(runs.values())
    studies = select(study.id, study.title, is_owned(session, study.id))
    queries = {
        "study": studies.where(study.id.in_(used_by["study"])),
        "run": select(run.id, run.name, ~run.private | is_owned(session, run.study_id)).where(
            run.id.in_(run_ids), ~run.deleted
        ),
        "job": select(Job.id, Job.title, is_open_to(session, Job.study_id)).where(
            or_(jobs & Job.id.not_in(runs), Job.id.in_(_clearing(session, run_ids))),
            Job.state != "done",
        ),
    }
    users = [
        User(user, user_id, title if is_own else None)
        for user, query in queries.items()
        for user_id, title, is_own in session.execute(query)
    ]
    if users:
        raise InUseError(name, users)
    forget_jobs(session, jobs)


def _clearing(session: Session, run_ids: set[int]) -> list[int]:
    """The jobs that are still clearing away some of these runs."""
    theirs = Job.kind == "deletion", Job.params["run_id"].as_integer().in_(run_ids)
    return list(session.scalars(select(Job.id).where(*theirs)))
