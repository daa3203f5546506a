from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from annotator.core.database import Base


class FrozenGold(Base):
    """The gold that a run measures a page against. A row of gold never changes.

    The run loses the gold that rested on someone who is erased, and all that it made of that gold.
    """

    __tablename__ = "run_gold"

    run_id: Mapped[int] = mapped_column(ForeignKey("run.id", ondelete="CASCADE"), primary_key=True)
    page_id: Mapped[int] = mapped_column(ForeignKey("page.id"), primary_key=True, index=True)
    gold_id: Mapped[int] = mapped_column(
        ForeignKey("annotation_gold.id", ondelete="CASCADE"), index=True
    )
