from datetime import datetime
from typing import Any

from sqlalchemy import CheckConstraint, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from annotator.database import Base, Created, Id


class Job(Base):
    __tablename__ = "job"
    __table_args__ = (
        CheckConstraint("state IN ('running', 'done', 'failed', 'cancelled')", name="state"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[Id]
    # A module under `annotator`, whose `perform(work)` does one step.
    kind: Mapped[str]
    title: Mapped[str]
    params: Mapped[dict[str, Any]]
    state: Mapped[str] = mapped_column(default="running", index=True)
    error: Mapped[str | None]
    created_at: Mapped[Created]
    finished_at: Mapped[datetime | None]
    # Where the present attempt began, from which the time left is estimated.
    resumed_at: Mapped[Created]
    resumed_from: Mapped[float] = mapped_column(default=0.0)

    @property
    def language(self) -> str:
        return str(self.params.get("language", "en"))

    @property
    def is_dismissible(self) -> bool:
        """A run's job says whether the run is whole, so it goes only with the run."""
        return self.kind != "runs.steps"


class Step(Base):
    __tablename__ = "step"
    __table_args__ = (Index(None, "job_id", "done", "id"), {"sqlite_autoincrement": True})

    id: Mapped[Id]
    job_id: Mapped[int] = mapped_column(ForeignKey("job.id", ondelete="CASCADE"))
    payload: Mapped[dict[str, Any]]
    result: Mapped[dict[str, Any] | None]
    done: Mapped[bool] = mapped_column(default=False)
    progress: Mapped[float] = mapped_column(default=0.0)
    attempts: Mapped[int] = mapped_column(default=0)
    holder: Mapped[str | None]
    leased_until: Mapped[datetime | None]
