"""Labels that came with a page's files, kept until a study takes them as drafts or as work."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from assessment.records import Status


@dataclass
class Label:
    """One field on one page. Spans are lists of indices into the page's words.

    `text` is set where the file gave only a string. If no words match it, the field is undecided.
    """

    status: Status | Literal["undecided"] = "ok"
    spans: list[list[int]] = field(default_factory=list)
    secondary: list[list[int]] = field(default_factory=list)
    text: str | None = None

    def renumbered(self, places: Mapping[int, int]) -> "Label":
        """The same label after the words have moved to `places`, or gone if they have none.

        Each span keeps its words in their own order.
        """

        def moved(spans: list[list[int]]) -> list[list[int]]:
            kept = ([places[index] for index in span if index in places] for span in spans)
            return sorted((span for span in kept if span), key=sorted)

        spans = moved(self.spans)
        status = "undecided" if self.status == "ok" and not spans else self.status
        return Label(status, spans, moved(self.secondary), self.text)


Labels = dict[str, dict[str, Label]]
"""By author, then by field."""
