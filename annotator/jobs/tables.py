from datetime import datetime
from typing import TYPE_CHECKING

from sqlalchemy import CheckConstraint, ForeignKey, Index, false
from sqlalchemy.orm import Mapped, mapped_column

from annotator.core.database import Base, Created, FileName, Id
from annotator.core.json_columns import Variant, json_column

if TYPE_CHECKING:
    from annotator.jobs.params import JobParams


class Job(Base):
    __tablename__ = "job"
    __table_args__ = (
        CheckConstraint("state IN ('running', 'done', 'failed', 'cancelled')", name="state"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[Id]
    # One of `kinds.PERFORMERS`.
    kind: Mapped[str]
    title: Mapped[str]
    params: Mapped[Variant] = json_column(Variant)
    # The study that it reads or changes. Only that study's owners see the job.
    study_id: Mapped[int | None] = mapped_column(ForeignKey("study.id"), index=True)
    # What it imports.
    file: Mapped[FileName | None]
    # It has made a change that only its end makes whole, so it cannot be cancelled or dismissed.
    binding: Mapped[bool] = mapped_column(default=False, server_default=false())
    state: Mapped[str] = mapped_column(default="running", index=True)
    error: Mapped[str | None]
    created_at: Mapped[Created]
    finished_at: Mapped[datetime | None]
    # Where the present attempt began, from which the time left is estimated.
    resumed_at: Mapped[Created]
    resumed_from: Mapped[float] = mapped_column(default=0.0)

    @property
    def common(self) -> "JobParams":
        from annotator.jobs.params import JobParams

        return self.params.read(JobParams)

    @property
    def is_dismissible(self) -> bool:
        """A run's job says whether the run is whole, so it goes only with the run."""
        return self.kind != "run" and not self.binding


class Use(Base):
    """Something that a job needs, and that cannot be deleted until the job is done or dismissed."""

    __tablename__ = "job_use"

    id: Mapped[Id]
    job_id: Mapped[int] = mapped_column(ForeignKey("job.id", ondelete="CASCADE"), index=True)
    collection_id: Mapped[int | None] = mapped_column(ForeignKey("collection.id"), index=True)
    page_id: Mapped[int | None] = mapped_column(ForeignKey("page.id"), index=True)
    model_id: Mapped[int | None] = mapped_column(ForeignKey("model.id"), index=True)


class Step(Base):
    __tablename__ = "step"
    __table_args__ = (Index(None, "job_id", "done", "id"), {"sqlite_autoincrement": True})

    id: Mapped[Id]
    job_id: Mapped[int] = mapped_column(ForeignKey("job.id", ondelete="CASCADE"))
    payload: Mapped[Variant] = json_column(Variant)
    result: Mapped[Variant | None] = json_column(Variant)
    done: Mapped[bool] = mapped_column(default=False)
    progress: Mapped[float] = mapped_column(default=0.0)
    attempts: Mapped[int] = mapped_column(default=0)
    holder: Mapped[str | None]
    leased_until: Mapped[datetime | None]
