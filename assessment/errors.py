"""The error that callers can show as it is."""


class AssessmentError(ValueError):
    """A file, table or design cannot be used. The message names it and the cause."""
