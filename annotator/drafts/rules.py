"""A field's label rule, as data that an organiser can edit."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from assessment.language import gettext as _

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Phrases = Annotated[tuple[Phrase, ...], Field(max_length=200, json_schema_extra={"separator": "|"})]
Share = Annotated[float, Field(ge=0, le=1, json_schema_extra={"percent": True})]


class LabelRule(BaseModel):
    """How to find one field. Phrases are compared without regard to spaces or case."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    labels: Phrases = ()
    """The value follows one of these. With none, every line of the page is a candidate."""
    stops: Phrases = ()
    """The value ends before one of these, or before any field's label."""
    unless: Phrases = ()
    """A line is passed over if one of these starts before the value, or in a whole-line value."""
    endings: Phrases = ()
    """The value ends in one of these."""
    patterns: Phrases = ()
    """The value holds one of these, in which # is any digit and @ any letter."""
    take: Literal["line", "match"] = "line"
    """Whether the value is all that was found, or only the words that match a pattern."""
    gap: Annotated[float, Field(gt=0, le=100)] = 4
    """The value ends at a gap wider than this many text heights."""
    lines: Annotated[int, Field(ge=1, le=20)] = 1
    """The most lines that the value may run over."""
    top: Share = 0
    bottom: Share = 1
    """The value starts between these shares of the page's height."""
    prefer: Literal["first", "last"] = "first"
    """Which of several candidates is the span."""
    secondary: Literal["all", "same"] = "all"
    """Which of the other candidates are secondary spans: all, or those with the same value."""

    @model_validator(mode="after")
    def _can_match(self) -> Self:
        if not (self.labels or self.endings or self.patterns):
            raise ValueError(_("A rule needs label words, endings or patterns."))
        if self.take == "match" and not self.patterns:
            raise ValueError(_("A rule that takes only the matching words needs a pattern."))
        if self.top >= self.bottom:
            raise ValueError(_("A rule's top must lie above its bottom."))
        return self
