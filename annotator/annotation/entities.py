"""A file's entities as a study's spans, and the way back from a span to its entity."""

from collections import defaultdict
from collections.abc import Mapping

from annotator.annotation.answers import DrawnBox, Span
from annotator.annotation.checks import tidied
from annotator.annotation.content import Content
from annotator.annotation.design import AnnotationDesign, FieldSpec
from annotator.core.names import spelled
from annotator.formats.labels import Entity, Label


def span_of(entity: Entity, field: FieldSpec, design: AnnotationDesign) -> Span | None:
    """A value that OCR missed is a drawn box. None if there is no text to mark."""
    row = entity.row if field.group else None
    text = entity.text if design.corrections else None
    if entity.words:
        return Span(words=entity.words, row=row, text=text)
    left, top, right, bottom = (round(edge, 1) for edge in entity.box or (0, 0, 0, 0))
    if not (entity.text and left < right and top < bottom):
        return None
    drawn = DrawnBox(box=(left, top, right, bottom), text=entity.text, page=entity.page)
    return Span(boxes=(drawn,), row=row, text=text)


class Origins:
    """Finds the entities that an answer has left as they were, so that they go out as they came."""

    def __init__(
        self, labels: Mapping[str, Label], design: AnnotationDesign, content: Content
    ) -> None:
        #: Those of the study's fields that nobody could have marked, each with its field.
        self.unmarkable: list[tuple[str, Entity]] = []
        self._waiting: dict[object, list[Entity]] = defaultdict(list)
        for field in design.fields:
            for entity in labels.get(spelled(field.name, labels), Label()).entities:
                if span := span_of(entity, field, design):
                    [stored] = tidied([span], field, content)
                    self._waiting[_key(field.name, stored)].append(entity)
                elif entity.record:
                    self.unmarkable.append((field.name, entity))

    def take(self, name: str, span: Span) -> Entity | None:
        """Each is given out once."""
        alike = self._waiting.get(_key(name, span))
        return alike.pop(0) if alike else None


def _key(name: str, span: Span) -> object:
    return name, frozenset(span.words), span.boxes, span.text, span.corrections
