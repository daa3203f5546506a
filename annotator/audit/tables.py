from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from annotator.database import Base, Created, Id


class Event(Base):
    __tablename__ = "event"

    id: Mapped[Id]
    created_at: Mapped[Created]
    actor: Mapped[str]
    action: Mapped[str]
    detail: Mapped[str]
    study_id: Mapped[int | None] = mapped_column(
        ForeignKey("study.id", ondelete="SET NULL"), index=True
    )
    # Outlives the study, so that its deletion stays on record.
    study_title: Mapped[str | None]
