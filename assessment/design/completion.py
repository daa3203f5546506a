"""What participants are given when they finish, and how much they must answer to get it."""

import math
from fractions import Fraction

from pydantic import BaseModel, Field, HttpUrl

from assessment.settings import Text


class Completion(BaseModel):
    completion_code: Text = ""
    completion_url: HttpUrl | None = None
    completion_share: float = Field(default=0.8, ge=0, le=1)

    def answers_owed(self, *, answered: int, skipped: int) -> int:
        """How many of the skipped items must still be answered."""
        needed = math.ceil(Fraction(str(self.completion_share)) * (answered + skipped))
        return max(0, needed - answered)
