"""A point on a line. It has no starting position, which would draw the answers towards itself."""

from typing import ClassVar

from assessment.language import N_
from assessment.questions.number import End, NumberQuestion
from assessment.settings import Text


class SliderQuestion(NumberQuestion):
    kind: str = "slider"
    max: End = 100
    #: What its ends stand for.
    min_label: Text = ""
    max_label: Text = ""

    kind_title: ClassVar[str] = N_("A slider")
