from sqlalchemy.orm import Mapped, mapped_column

from annotator.core.database import Base, Created


class SentForm(Base):
    """A form that is being handled or has acted."""

    __tablename__ = "sent_form"

    digest: Mapped[str] = mapped_column(primary_key=True)
    created_at: Mapped[Created] = mapped_column(index=True)
    # None until it has acted. It can hold a link, so only the form itself can decrypt it.
    outcome: Mapped[str | None]
