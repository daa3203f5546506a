"""Errors that the person can mend, which pages and commands show without a traceback."""

from assessment.errors import AssessmentError
from assessment.language import gettext as _
from xai_core.errors import XaiError


class UserError(ValueError):
    """The request cannot be met. The message gives the cause and, if there is one, the remedy."""

    status = 400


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
