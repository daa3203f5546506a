"""The error that callers can show as it is."""


class AssessmentError(ValueError):
    """A file, table or design cannot be used. The message names it and the cause.

    `settings` names the options, if any, by which the caller can settle the matter.
    """

    def __init__(self, message: str, *settings: str) -> None:
        super().__init__(message)
        self.settings = settings
