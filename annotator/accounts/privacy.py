"""What comes from a study is its owners'. The command line and workers see everything."""

from typing import Any

from sqlalchemy import ColumnElement, SQLColumnExpression, or_, select, true
from sqlalchemy.orm import Session

from annotator.accounts.tables import ownership


def is_owned(session: Session, study_id: SQLColumnExpression[Any]) -> ColumnElement[bool]:
    """Whether the organiser for whom the session acts owns the study that the column names."""
    if (organiser_id := session.info.get("organiser_id")) is None:
        return true()
    return study_id.in_(select(ownership.c.study_id).filter_by(organiser_id=organiser_id))


def is_open_to(session: Session, study_id: SQLColumnExpression[Any]) -> ColumnElement[bool]:
    """The same, or the column names no study."""
    return or_(study_id.is_(None), is_owned(session, study_id))
