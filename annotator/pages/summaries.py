"""What an import is asked to do, and what its preview and the import itself report."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel

from annotator.formats.folders import Skip
from annotator.jobs.params import JobParams


class ReadingOptions(BaseModel):
    encoding: str | None = None
    languages: str | None = None
    use_ocr: bool = True


class PageImport(JobParams):
    upload: str
    collection: str
    options: ReadingOptions = ReadingOptions()
    stage: Literal["preview", "import"] = "preview"


class PreviewRow(BaseModel):
    name: str
    pages: int
    word_files: list[str]
    formats: list[str]
    words: int | None


class PreviewPicture(BaseModel):
    name: str


class Preview(BaseModel):
    pages: int
    files: int
    without_word_file: int
    languages: str | None
    layers: list[str]
    rows: list[PreviewRow]
    pictures: list[PreviewPicture]
    skips: list[Skip]
    unused: list[Skip]


@dataclass
class PageImportSummary:
    collection: str
    added: int = 0
    present: int = 0
    """Pages that the collection already had."""
    updated: int = 0
    """Times that a page gained labels, or its first words, from files that came after it."""
    words: int = 0
    formats: Counter[str] = field(default_factory=Counter)
    """Added pages by the source of their words; "" for none."""
    undecided: Counter[str] = field(default_factory=Counter)
    """Labels that match no words, by field."""
    skips: list[Skip] = field(default_factory=list)
    """Files that should have been taken and could not be."""
    unused: list[Skip] = field(default_factory=list)
    """Files that were not needed."""
    notes: list[str] = field(default_factory=list)
