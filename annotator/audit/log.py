"""Writes and reads the audit log."""

from typing import Protocol

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from annotator.audit.tables import Event


class Numbered(Protocol):
    @property
    def id(self) -> int: ...


def record(session: Session, action: str, study: Numbered | None = None, detail: str = "") -> None:
    """Log an act of the session's actor, in the transaction that makes it.

    Mark `action` with `N_`: it is stored in English, and the log's page translates it.
    """
    session.add(
        Event(
            actor=session.info["actor"],
            action=action,
            detail=detail,
            study_id=study.id if study else None,
        )
    )


def latest_events(session: Session, *where: ColumnElement[bool], limit: int = 500) -> list[Event]:
    return list(session.scalars(select(Event).where(*where).order_by(Event.id.desc()).limit(limit)))
