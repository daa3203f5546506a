"""Models, runs, and the explanations that runs store."""

from typing import TYPE_CHECKING

from sqlalchemy import ForeignKey, ForeignKeyConstraint, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from annotator.core.database import Base, Created, FileName, Id
from annotator.core.json_columns import Variant, json_column
from annotator.jobs.tables import Job
from annotator.pages.tables import Collection

if TYPE_CHECKING:
    from annotator.runs.stored import Candidate
else:
    Candidate = object


class Model(Base):
    __tablename__ = "model"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[str]
    digest: Mapped[str]
    file: Mapped[FileName | None]
    # How the kind loads it again, and what it knows of it.
    source: Mapped[Variant] = json_column(Variant)
    created_at: Mapped[Created]


class Run(Base):
    __tablename__ = "run"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[str]
    collection_id: Mapped[int] = mapped_column(ForeignKey("collection.id"))
    # Explanations that were made elsewhere have no model.
    model_id: Mapped[int | None] = mapped_column(ForeignKey("model.id"))
    job_id: Mapped[int | None] = mapped_column(ForeignKey("job.id", ondelete="SET NULL"))
    # The study whose gold it measures against.
    study_id: Mapped[int | None] = mapped_column(ForeignKey("study.id"), index=True)
    # Its verdicts and scores give gold away, so only that study's owners see it.
    private: Mapped[bool] = mapped_column(default=False, server_default=false())
    # A job is clearing it away.
    deleted: Mapped[bool] = mapped_column(default=False, server_default=false())
    settings: Mapped[Variant] = json_column(Variant)
    seed: Mapped[int]
    versions: Mapped[dict[str, str]] = json_column(dict[str, str])
    created_at: Mapped[Created]

    collection: Mapped[Collection] = relationship(lazy="joined")
    model: Mapped[Model | None] = relationship(lazy="joined")
    job: Mapped[Job | None] = relationship(lazy="joined")

    @property
    def state(self) -> str:
        """running, done, failed or cancelled."""
        return self.job.state if self.job else "done"


class RunPage(Base):
    """A page that a run has finished, and what the run's kind notes about it."""

    __tablename__ = "run_page"

    run_id: Mapped[int] = mapped_column(ForeignKey("run.id", ondelete="CASCADE"), primary_key=True)
    page_id: Mapped[int] = mapped_column(ForeignKey("page.id"), primary_key=True, index=True)
    file: Mapped[FileName | None]
    summary: Mapped[Variant] = json_column(Variant)


class Explanation(Base):
    """One method's account, at one layer, of the prediction of one class or field on a page."""

    __tablename__ = "explanation"
    __table_args__ = (
        ForeignKeyConstraint(
            ["run_id", "page_id"], ["run_page.run_id", "run_page.page_id"], ondelete="CASCADE"
        ),
        UniqueConstraint("run_id", "page_id", "target", "method", "layer"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[Id]
    run_id: Mapped[int]
    page_id: Mapped[int]
    method: Mapped[str]
    layer: Mapped[str] = mapped_column(default="")
    target: Mapped[str]
    # Whether the prediction is right; None without a mask or gold.
    correct: Mapped[bool | None]
    # False for a blank map too, which is drawn all the same: see unratable.py.
    ratable: Mapped[bool] = mapped_column(default=True)
    scores: Mapped[dict[str, float | None]] = json_column(dict[str, float | None])
    data: Mapped[Variant] = json_column(Variant)
    # Best first, so the first is the model's answer. The true one is among them if it is known.
    candidates: Mapped[list[Candidate]] = json_column(
        "annotator.runs.stored:Candidates", default=list, server_default="[]"
    )

    run_page: Mapped[RunPage] = relationship()
