from sqlalchemy import Column, ForeignKey, Table
from sqlalchemy.orm import Mapped, mapped_column

from annotator.core.database import Base, Created, Id
from annotator.core.tokens import new_token


class Organiser(Base):
    __tablename__ = "organiser"

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str | None]
    # Links carry the stamp, so a new one ends them all.
    stamp: Mapped[str] = mapped_column(unique=True, default=new_token)
    created_at: Mapped[Created]

    is_authenticated = True


class SignIn(Base):
    """A browser in which an organiser is signed in. Its cookie holds the token."""

    __tablename__ = "sign_in"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    organiser_id: Mapped[int] = mapped_column(ForeignKey("organiser.id", ondelete="CASCADE"))
    created_at: Mapped[Created]


ownership = Table(
    "ownership",
    Base.metadata,
    Column("study_id", ForeignKey("study.id", ondelete="CASCADE"), primary_key=True),
    Column("organiser_id", ForeignKey("organiser.id", ondelete="CASCADE"), primary_key=True),
)
