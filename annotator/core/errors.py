"""Errors that the person can mend, which pages and commands show without a traceback."""

import traceback
from itertools import takewhile
from pathlib import Path

from assessment.errors import AssessmentError
from assessment.language import gettext as _
from xai_core.errors import XaiError


class UserError(ValueError):
    """The request cannot be met. The message gives the cause and, if there is one, the remedy."""

    status = 400

    def _render_traceback_(self) -> list[str]:
        """What IPython shows: the caller's own lines, where ours would bury the message."""
        ours = Path(__file__).parents[1]
        _ipython, *frames = traceback.extract_tb(self.__traceback__)
        theirs = takewhile(lambda frame: ours not in Path(frame.filename).parents, frames)
        lines = [f"Line {frame.lineno}: {frame.line}" for frame in theirs]
        return [*lines, f"{type(self).__name__}: {self}"]


class NotFoundError(UserError):
    status = 404


class ConflictError(UserError):
    """The request was made against a state that has since changed."""

    status = 409


USER_ERRORS = (UserError, AssessmentError, XaiError)


def overtaken() -> ConflictError:
    return ConflictError(
        _("Someone else made, changed or deleted this at the same moment, so nothing was saved.")
    )
