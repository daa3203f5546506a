"""Import files into a collection. Each scan is stored whole or not at all, and only once."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePosixPath

from pydantic import ConfigDict, TypeAdapter
from sqlalchemy.orm import Session

from annotator.errors import USER_ERRORS, ConflictError, UserError
from annotator.files import digest
from annotator.names import clean_name
from annotator.pages import ocr
from annotator.pages.folders import Skip, gather
from annotator.pages.layers import join_layer
from annotator.pages.plan import Document, survey
from annotator.pages.reading import Content, Reader, overlaid_labels
from annotator.pages.scans import Frame, Picture
from annotator.pages.storing import NewPage, Shelf
from annotator.pages.tables import Page
from assessment.language import gettext as _

_SURVEY_SHARE = 0.15

_Read = tuple[NewPage, int | None]
"""A page as it was read, and the id of the stored page that it repeats."""
_SPOOLED = TypeAdapter[_Read](
    _Read, config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
)


@dataclass
class Summary:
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


def import_paths(
    session: Session,
    paths: Sequence[Path],
    collection: str,
    *,
    encoding: str | None = None,
    languages: str | None = None,
    use_ocr: bool = True,
    report: Callable[[float], None] = lambda _fraction: None,
) -> Summary:
    """Import files, folders and zip archives, making the collection if it is new.

    This commits as it goes, so an import that is cut short can be run again to finish it.
    """
    summary = Summary(clean_name(collection))
    reader = Reader(encoding=encoding, languages=ocr.choose_languages(languages, use=use_ocr))
    with tempfile.TemporaryDirectory(prefix="blindmark-") as scratch:
        sources, summary.skips = gather(paths, Path(scratch))
        plan = survey(sources, reader.word_file, report=lambda done: report(done * _SURVEY_SHARE))
        summary.skips += plan.skips
        summary.unused += plan.unused
        steps, total = count(1), plan.page_count

        def advance() -> None:
            report(_SURVEY_SHARE + (1 - _SURVEY_SHARE) * next(steps) / total)

        importer = _Importer(Shelf(session, summary.collection), reader, summary, advance)
        for document in plan.documents:
            importer.take(document)
        importer.shelf.flush()
        summary.notes += importer.notes()
        for layer in plan.layers:
            changed, skips = join_layer(session, summary.collection, reader.word_file(layer))
            summary.updated += changed
            summary.skips += skips
    if "" in summary.formats and use_ocr and not reader.languages:
        summary.notes.append(ocr.how_to_install())
    report(1.0)
    return summary


@dataclass
class _Importer:
    shelf: Shelf
    reader: Reader
    summary: Summary
    advance: Callable[[], None]
    _noted: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def notes(self) -> Iterator[str]:
        """Each note once, however many word files it concerns."""
        for note, names in self._noted.items():
            name, more = names[0], len(set(names)) - 1
            files = _("%(name)s and %(more)d more", name=name, more=more) if more else name
            yield f"{files}: {note}"

    def take(self, document: Document) -> None:
        read = self._read_all(document)
        try:
            for new, known_id in _spooled(read) if len(document.scan.frames) > 1 else list(read):
                if known_id is None:
                    self._add(new)
                else:
                    self._amend(self.shelf.session.get_one(Page, known_id), new)
        except ConflictError:
            raise
        except USER_ERRORS as error:
            self.summary.skips.append(Skip(document.scan.source.name, str(error)))

    def _read_all(self, document: Document) -> Iterator[_Read]:
        scan_hash = digest(document.scan.source.path)
        with document.scan.opened() as draw:
            for page, frame in enumerate(document.scan.frames):
                self.advance()
                yield self._read(document, page, f"{scan_hash}:{frame.place}", draw)

    def _read(
        self, document: Document, page: int, origin: str, draw: Callable[[Frame], Picture]
    ) -> _Read:
        scan, frame = document.scan, document.scan.frames[page]
        sheets = self.reader.sheets(document, page)
        for sheet, file in sheets:
            for note in sheet.notes:
                self._noted[note].append(file.source.name)
        known = self.shelf.pages_from(origin)
        # Words that no file gives would only be read again, and OCR is slow.
        if known and known[0].word_count and not (sheets and sheets[0].sheet.has_text):
            words = known[0].words
            labels = overlaid_labels(words, sheets)
            return NewPage(known[0].name, origin, frame.size, words, labels, {}), known[0].id
        picture = None if known else draw(frame)
        content = self.reader.content(scan, frame, sheets, picture)
        new = _describe(document, page, content, origin)
        new.labels |= overlaid_labels(new.words, sheets)
        if repeated := _repeated(new, known):
            return new, repeated.id
        new.image, new.suffix = picture or draw(frame)
        return new, None

    def _add(self, new: NewPage) -> None:
        self.shelf.add(new)
        self.summary.added += 1
        self.summary.words += len(new.words)
        self.summary.formats[new.meta.get("format", "")] += 1
        self.summary.undecided.update(
            name
            for fields in new.labels.values()
            for name, label in fields.items()
            if label.status == "undecided"
        )

    def _amend(self, page: Page, new: NewPage) -> None:
        self.summary.present += 1
        if new.words and not page.word_count:
            self.shelf.fill(page, new)
        elif (labels := page.labels | new.labels) != page.labels:
            page.labels = labels
        else:
            return
        self.summary.updated += 1
        self.shelf.flush()


def _spooled(pages: Iterable[_Read]) -> Iterator[_Read]:
    """Read every page before giving up the first, without holding them all in memory."""
    with tempfile.TemporaryFile() as spool:
        spool.writelines(_SPOOLED.dump_json(page) + b"\n" for page in pages)
        spool.seek(0)
        yield from map(_SPOOLED.validate_json, spool)


def _describe(document: Document, page: int, content: Content, origin: str) -> NewPage:
    source, frames = document.scan.source, document.scan.frames
    path = PurePosixPath(source.name)
    name, meta = path.stem, {"file": source.name}
    if path.parent.name:
        meta["folder"] = str(path.parent)
    if len(frames) > 1:
        name, meta["page"] = f"{name} p{page + 1:0{len(str(len(frames)))}}", str(page + 1)
    if content.format:
        meta["format"] = content.format
    if content.file:
        meta |= {"label_entry": content.file.source.name, "label_sha256": content.file.sha256}
    words, labels = content.in_reading_order()
    return NewPage(
        content.sheet.name or name,
        origin,
        frames[page].size,
        words,
        labels,
        meta | content.sheet.meta,
        scan_file=source.path,
        word_file=content.file.source.path if content.file else None,
    )


def _repeated(new: NewPage, known: Sequence[Page]) -> Page | None:
    """Of the stored pages with the same image, the one that has these words, or none yet."""
    for page in known:
        if not page.word_count or page.words == new.words:
            return page
    if any(page.name.rpartition("/")[2] == new.name for page in known):
        message = _(
            "%(name)s is already in the collection with other words, which studies may rely on. "
            "Delete that page first, or import into another collection.",
            name=new.meta["file"],
        )
        raise UserError(message)
    return None
