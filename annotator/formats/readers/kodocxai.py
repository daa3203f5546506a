"""KoDocXAI's public layer: spans given as ids into AI-Hub label files, with no text of its own."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import BaseModel, TypeAdapter, model_validator

from annotator.formats.labels import Label
from annotator.formats.words import Word


class _Span(BaseModel):
    annotation_ids: list[int | str] = []
    annotation_occ: list[int] = []

    @model_validator(mode="after")
    def _one_occurrence_each(self) -> Self:
        if self.annotation_occ and len(self.annotation_occ) != len(self.annotation_ids):
            raise ValueError("len(annotation_occ) ≠ len(annotation_ids)")
        return self

    def indices(self, places: dict[tuple[int | str, int], int]) -> list[int]:
        occurrences = self.annotation_occ or [0] * len(self.annotation_ids)
        return [places[key] for key in zip(self.annotation_ids, occurrences, strict=True)]


class _Field(_Span):
    status: Literal["ok", "absent", "string_na"]


class _Secondary(_Span):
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
        labels = {}
        for name, field in self.fields.items():
            span = field.indices(places)
            others = [
                other.indices(places) for other in self.secondary_spans if other.field == name
            ]
            labels[name] = Label(field.status, [span] if span else [], others)
        return labels


_RECORDS = TypeAdapter(list[Record])


def read(records: Any) -> list[Record]:
    return _RECORDS.validate_python(records)
