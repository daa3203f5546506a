"""The error that callers can show as it is."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Advice(NamedTuple):
    """Options that settle a refusal, and what must be true of the file for them to be right."""

    condition: str
    options: Mapping[str, str | bool]


class AssessmentError(ValueError):
    """A file, table or design cannot be used. The message names it and the cause.

    `settings` names the options, if any, by which the caller can settle the matter.
    """

    def __init__(self, message: str, *settings: str, advice: Sequence[Advice] = ()) -> None:
        super().__init__(message)
        self.settings, self.advice = settings, advice
        for condition, options in advice:
            keywords = ", ".join(f"{name}={value!r}" for name, value in options.items())
            self.add_note(f"{condition} {keywords}")


class FitError(ArithmeticError):
    """A model cannot be fitted. The message is the reason, as a clause."""
