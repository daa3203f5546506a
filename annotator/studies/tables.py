from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from annotator.accounts.tables import Organiser, ownership
from annotator.core.database import Base, Created, Id
from annotator.core.json_columns import Variant, json_column
from assessment.language import gettext as _

WITHOUT_PLACE = ("invitation", "organiser")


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
    design: Mapped[Variant] = json_column(Variant)
    # How many jobs have changed it, by which a long reading knows that one did meanwhile.
    changes: Mapped[int] = mapped_column(default=0, server_default="0")
    # The highest number that a participant has had. An import can leave gaps below it.
    participants_admitted: Mapped[int] = mapped_column(default=0)
    open_link_hash: Mapped[str | None] = mapped_column(unique=True)
    # With the home's secret key, it gives the open link's token.
    open_link_salt: Mapped[str | None]
    open_link_places: Mapped[int] = mapped_column(default=0)
    # How long someone who came by the open link may be away before their place returns.
    idle_minutes: Mapped[int] = mapped_column(default=60, server_default="60")
    created_at: Mapped[Created]
    opened_at: Mapped[datetime | None]
    closed_at: Mapped[datetime | None]
    unblinded_at: Mapped[datetime | None]

    owners: Mapped[list[Organiser]] = relationship(secondary=ownership, order_by=Organiser.name)
    sources: Mapped[list["Source"]] = relationship(
        cascade="all, delete-orphan", passive_deletes=True
    )

    def is_owned_by(self, organiser: Organiser) -> bool:
        return organiser in self.owners

    @property
    def is_blind(self) -> bool:
        """Whether results by method are still hidden from the organisers."""
        return self.kind == "rating" and self.state != "closed" and self.unblinded_at is None


class Source(Base):
    """A collection or a run that a study's design names, and so keeps from being deleted."""

    __tablename__ = "study_source"

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("study.id", ondelete="CASCADE"), index=True)
    collection_id: Mapped[int | None] = mapped_column(ForeignKey("collection.id"), index=True)
    run_id: Mapped[int | None] = mapped_column(ForeignKey("run.id"), index=True)


class Participant(Base):
    __tablename__ = "participant"
    __table_args__ = (
        UniqueConstraint("study_id", "number"),
        UniqueConstraint("study_id", "name"),
        UniqueConstraint("study_id", "external_id"),
        UniqueConstraint("study_id", "organiser_id"),
        CheckConstraint("role IN ('participant', 'adjudicator')", name="role"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("study.id", ondelete="CASCADE"))
    # Counted from 1 in each study, and never given out twice.
    number: Mapped[int]
    name: Mapped[str | None]
    # "invitation", "organiser", "open link", or the platform that gave them `external_id`.
    entrance: Mapped[str] = mapped_column(default="invitation", server_default="invitation")
    external_id: Mapped[str | None]
    # An organiser's own seat opens with their sign-in.
    organiser_id: Mapped[int | None] = mapped_column(
        ForeignKey("organiser.id", ondelete="SET NULL")
    )
    role: Mapped[str] = mapped_column(default="participant")
    simulated: Mapped[bool] = mapped_column(default=False)
    # None once revoked. A browser's session holds this hash, so revoking signs it out too.
    link_hash: Mapped[str | None] = mapped_column(unique=True)
    # Lets the link be shown again: to the owners until it has been used, and always to someone
    # who came by the plain open link, since nobody sent it to them.
    link_salt: Mapped[str | None]
    created_at: Mapped[Created]
    joined_at: Mapped[datetime | None]
    # Kept only for those who came by the open link, whose places can return.
    active_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    # They were still in the study at a closing, and have not come back to a place since.
    cut_off: Mapped[bool] = mapped_column(default=False, server_default=false())

    study: Mapped[Study] = relationship(lazy="joined", innerjoin=True)
    organiser: Mapped[Organiser | None] = relationship()

    @property
    def is_enrolled(self) -> bool:
        """Whether they came by the open link."""
        return self.entrance not in WITHOUT_PLACE

    @property
    def route(self) -> dict[str, Any]:
        """What names them in the address of each of their pages."""
        return {"study_id": self.study_id, "number": self.number}

    @property
    def known_as(self) -> str | None:
        """Who they are to the study's owners."""
        return self.organiser.name if self.organiser else self.name or self.external_id

    @property
    def pseudonym(self) -> str:
        """The only name that reports and exports use."""
        return f"P{self.number} (simulated)" if self.simulated else f"P{self.number}"

    @property
    def shown_pseudonym(self) -> str:
        """The same, in the reader's language."""
        name = f"P{self.number}"
        return _("%(name)s (simulated)", name=name) if self.simulated else name
