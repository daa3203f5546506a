"""Labels that came with a page's files, kept until a study takes them as drafts or as work."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from annotator.formats.words import Box
from assessment.records import Status

#: The label whose one entity records what the file holds besides its fields.
REST = ""


class Entity(NamedTuple):
    """One value as a file of structured labels gives it. It may have no words."""

    #: Its place in the file.
    number: int
    words: tuple[int, ...] = ()
    row: int | None = None
    #: Where the file gives a value as its text and its box, and not as words.
    text: str | None = None
    box: Box | None = None
    #: The file's own entry as JSON, where the rest could not give it back.
    record: str | None = None
    #: Its page's place, once the labels of a document's pages are joined.
    page: int = 0


class EntityLink(NamedTuple):
    """Between two entities of a page, by their numbers."""

    source: int
    target: int
    page: int = 0


@dataclass
class Label:
    """One field on one page. Spans are lists of indices into the page's words.

    `text` is set where the file gave only a string. If no words match it, the field is undecided.
    """

    status: Status | Literal["undecided"] = "ok"
    spans: list[list[int]] = field(default_factory=list)
    secondary: list[list[int]] = field(default_factory=list)
    text: str | None = None
    #: The spans again, with what else the file says of each.
    entities: list[Entity] = field(default_factory=list)
    #: The line items of which the field is a column.
    group: str | None = None
    #: Set if this is a kind of link, and no field.
    links: list[EntityLink] | None = None

    def renumbered(self, places: Mapping[int, int]) -> "Label":
        """The same label after the words have moved to `places`, or gone if they have none.

        Each span keeps its words in their own order.
        """

        def moved(spans: list[list[int]]) -> list[list[int]]:
            kept = ([places[index] for index in span if index in places] for span in spans)
            return sorted((span for span in kept if span), key=sorted)

        entities = [
            Entity(number, tuple([places[i] for i in words if i in places]), row, text, box, record)
            for number, words, row, text, box, record, _page in self.entities
        ]
        spans = moved(self.spans)
        status = self.status
        if status == "ok" and not (spans or self.links or any(entity.box for entity in entities)):
            # Entities without words say that the field is there, and cannot be read.
            status = "string_na" if entities else "undecided"
        return replace(
            self, status=status, spans=spans, secondary=moved(self.secondary), entities=entities
        )

    def add(self, entity: Entity) -> None:
        self.status = "ok"
        self.entities.append(entity)
        if entity.box is None:
            self.spans.append(list(entity.words))


Labels = dict[str, dict[str, Label]]
"""By author, then by field."""
