"""Free text."""

import re
from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from assessment.language import N_
from assessment.language import gettext as _
from assessment.questions.question import Question
from assessment.records import Scale

# What a database or a workbook cannot hold. static/js/questions/text.js drops the same.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class TextQuestion(Question):
    kind: str = "text"
    max_length: int = Field(default=1000, ge=1, le=5000)

    kind_title: ClassVar[str] = N_("Free text")

    def accepts(self, answer: str, options: Sequence[str]) -> bool:
        fits = len(answer) <= self.max_length
        return fits and not answer.isspace() and not _UNWRITABLE.search(answer)

    def rule(self) -> str:
        return _("Text of up to %(most)d characters.", most=self.max_length)

    def scale(self) -> Scale:
        return Scale(key=self.name, title=self.prompt, level="nominal", kind="text")
