from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from annotator.core.database import Base, Created, Id


class Event(Base):
    __tablename__ = "event"

    id: Mapped[Id]
    created_at: Mapped[Created]
    actor: Mapped[str]
    action: Mapped[str]
    detail: Mapped[str]
    # A study's log goes with the study.
    study_id: Mapped[int | None] = mapped_column(
        ForeignKey("study.id", ondelete="CASCADE"), index=True
    )
