from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, CheckConstraint, Column, ForeignKey, Table, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from annotator.accounts.tables import Organiser
from annotator.database import Base, Created, Id
from assessment.language import gettext as _

ownership = Table(
    "ownership",
    Base.metadata,
    Column("study_id", ForeignKey("study.id", ondelete="CASCADE"), primary_key=True),
    Column("organiser_id", ForeignKey("organiser.id", ondelete="CASCADE"), primary_key=True),
)


class Study(Base):
    __tablename__ = "study"
    __table_args__ = (
        CheckConstraint("kind IN ('annotation', 'rating')", name="kind"),
        CheckConstraint("state IN ('draft', 'open', 'closed')", name="state"),
        # An old link or tab must never reach a later study that took a deleted one's number.
        {"sqlite_autoincrement": True},
    )

    id: Mapped[Id]
    title: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[str]
    state: Mapped[str] = mapped_column(default="draft")
    seed: Mapped[int] = mapped_column(BigInteger)
    design: Mapped[dict[str, Any]]
    participants_admitted: Mapped[int] = mapped_column(default=0)
    open_link_hash: Mapped[str | None] = mapped_column(unique=True)
    open_link_places: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[Created]
    opened_at: Mapped[datetime | None]
    closed_at: Mapped[datetime | None]
    unblinded_at: Mapped[datetime | None]

    owners: Mapped[list[Organiser]] = relationship(secondary=ownership, order_by=Organiser.name)

    def is_owned_by(self, organiser: Organiser) -> bool:
        return organiser in self.owners

    @property
    def is_blind(self) -> bool:
        """Whether results by method are still hidden from the organisers."""
        return self.kind == "rating" and self.state != "closed" and self.unblinded_at is None


class Participant(Base):
    __tablename__ = "participant"
    __table_args__ = (
        UniqueConstraint("study_id", "number"),
        UniqueConstraint("study_id", "name"),
        UniqueConstraint("study_id", "external_id"),
        CheckConstraint("role IN ('participant', 'adjudicator')", name="role"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("study.id", ondelete="CASCADE"))
    # Counted from 1 in each study, and never given out twice.
    number: Mapped[int]
    name: Mapped[str | None]
    external_id: Mapped[str | None]
    role: Mapped[str] = mapped_column(default="participant")
    simulated: Mapped[bool] = mapped_column(default=False)
    # None once revoked. A browser's session holds this hash, so revoking signs it out too.
    link_hash: Mapped[str | None] = mapped_column(unique=True)
    created_at: Mapped[Created]
    joined_at: Mapped[datetime | None]

    study: Mapped[Study] = relationship(lazy="joined", innerjoin=True)

    @property
    def pseudonym(self) -> str:
        """The only name that reports and exports use."""
        return f"P{self.number} (simulated)" if self.simulated else f"P{self.number}"

    @property
    def shown_pseudonym(self) -> str:
        """The same, in the reader's language."""
        name = f"P{self.number}"
        return _("%(name)s (simulated)", name=name) if self.simulated else name
