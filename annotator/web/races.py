"""What the database says when another request got there first."""

from sqlalchemy.exc import IntegrityError, NoResultFound
from sqlalchemy.orm.exc import ObjectDeletedError, StaleDataError

RACES = (IntegrityError, NoResultFound, ObjectDeletedError, StaleDataError)
_DEADLOCK = "40P01"


def is_race(error: Exception) -> bool:
    state = getattr(getattr(error, "orig", None), "sqlstate", None)
    return isinstance(error, RACES) or state == _DEADLOCK
