"""KoDocXAI's public layer: spans given as ids into AI-Hub label files, with no text of its own."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from annotator.formats.labels import Label
from annotator.formats.words import Word
from assessment.files.blindmark_lines import SourceIds
from assessment.records import Status


class _Field(SourceIds):
    status: Status


class _Secondary(SourceIds):
    field: str


class _Source(BaseModel):
    label_sha256: str | None = None


class Record(BaseModel):
    doc_id: str
    annotator: str = "KoDocXAI"
    source: _Source = _Source()
    fields: dict[str, _Field]
    secondary_spans: list[_Secondary] = []

    def labels(self, words: Sequence[Word]) -> dict[str, Label]:
        """The record's spans among a page's words. A KeyError names an id that none has."""
        # Blindmark's own layers refer to a word that has no id by its index.
        places = {
            (index if word.source_id is None else word.source_id, word.occurrence): index
            for index, word in enumerate(words)
        }
        labels = {name: Label(field.status) for name, field in self.fields.items()}
        for name, field in self.fields.items():
            if span := [places[word] for word in field.identified()]:
                labels[name].spans.append(span)
        for other in self.secondary_spans:
            if other.field in labels:
                labels[other.field].secondary.append([places[word] for word in other.identified()])
        return labels


def read(records: Any) -> list[Record]:
    return list(map(Record.model_validate, records))
