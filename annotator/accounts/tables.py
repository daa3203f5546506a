import secrets

from sqlalchemy.orm import Mapped, mapped_column

from annotator.database import Base, Created, Id


def new_stamp() -> str:
    return secrets.token_hex(16)


class Organiser(Base):
    __tablename__ = "organiser"

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str | None]
    # Sessions and links carry the stamp, so a new one ends them all.
    stamp: Mapped[str] = mapped_column(unique=True, default=new_stamp)
    created_at: Mapped[Created]

    is_active = True
    is_authenticated = True

    def get_id(self) -> str:
        return self.stamp
