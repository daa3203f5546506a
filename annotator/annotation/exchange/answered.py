"""What the writers of every format are given, and what several of them write."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from annotator.annotation.answers import Answer
from annotator.annotation.content import Content
from annotator.annotation.structure import by_page
from annotator.core.files import FileStore
from annotator.pages.tables import Page
from assessment.files.blindmark_lines import Provenance


class AnsweredItem(NamedTuple):
    """A page or a document, with one answer."""

    content: Content
    files: FileStore
    answer: Answer
    provenance: Provenance
    #: For the formats that have splits.
    split: str = ""
    #: The person's earlier revisions, oldest first, in an export of everyone's work.
    earlier: Sequence["AnsweredItem"] | None = None

    def pages(self) -> Iterator["AnsweredPage"]:
        for page, part in by_page(self.answer, self.content):
            yield AnsweredPage(page, self.files.path(page.image), part, self.provenance, self.split)


class AnsweredPage(NamedTuple):
    page: Page
    image: Path
    answer: Answer
    provenance: Provenance
    split: str


def answered_pages(items: Iterable[AnsweredItem]) -> Iterator[AnsweredPage]:
    return (page for item in items for page in item.pages())


def json_line(value: object) -> bytes:
    # Half of a surrogate pair, from a file's own entry, is spelled as JSON spells it.
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def png(image: Path) -> bytes:
    if image.suffix == ".png":
        return image.read_bytes()
    from annotator.formats.images import read_image

    file = io.BytesIO()
    read_image(image).save(file, "PNG", compress_level=1)
    return file.getvalue()


class FileStems:
    """Gives each name a stem that any system can unpack, and that no other has in any case."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def of(self, name: str) -> str:
        plain = re.sub(r'[<>:"|?*]|^\.', "_", re.sub(r"[/\\]", "__", name))
        stem = plain = plain.encode()[:200].decode(errors="ignore")
        number = 1
        while stem.casefold() in self._taken:
            number += 1
            stem = f"{plain} ({number})"
        self._taken.add(stem.casefold())
        return stem
