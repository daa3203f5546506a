"""Turn a plan's scans into pages to store. PDFium and Tesseract work on several at a time."""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from contextvars import copy_context
from functools import partial
from itertools import groupby, islice
from pathlib import PurePosixPath
from typing import NamedTuple, NoReturn

from annotator.core.errors import USER_ERRORS, UserError
from annotator.core.files import digest
from annotator.formats import pdf_processes
from annotator.formats.scans import Frame, Picture
from annotator.pages.overlays import overlaid_labels
from annotator.pages.plan import PlannedScan
from annotator.pages.reading import PageContent, PageReader, PlacedPage
from annotator.pages.storing import NewPage, PageWriter
from annotator.pages.tables import Page
from assessment.language import gettext as _

# Each may hold a large page in memory.
_THREADS = min(os.cpu_count() or 1, 8)

Prepared = tuple[NewPage, int | None]
"""A page as it was read, and the id of the stored page that it repeats."""


class _Started(NamedTuple):
    planned: PlannedScan
    finish: Callable[[], Prepared]


class Preparer:
    def __init__(
        self,
        writer: PageWriter,
        reader: PageReader,
        advance: Callable[[], None],
        *,
        keep_copies: bool = False,
    ) -> None:
        self._writer, self._reader, self._advance = writer, reader, advance
        self._keep_copies = keep_copies
        self._pool = ThreadPoolExecutor(_THREADS)
        self._noted: dict[str, list[str]] = defaultdict(list)
        self._origins = set(writer.origins)
        self._left: PlannedScan | None = None

    def notes(self) -> Iterator[str]:
        """Each note once, however many word files it concerns."""
        for note, names in self._noted.items():
            name, more = names[0], len(set(names)) - 1
            files = _("%(name)s and %(more)d more", name=name, more=more) if more else name
            yield f"{files}: {note}"

    def each(
        self, scans: Iterable[PlannedScan]
    ) -> Generator[tuple[PlannedScan, Iterator[Prepared]], None, None]:
        """Each scan with its pages, in order. Store them before asking for the next."""
        with ExitStack() as ending:
            ending.enter_context(pdf_processes.kept_running())
            ending.callback(self._pool.shutdown, cancel_futures=True)
            started = ending.enter_context(closing(self._start_all(scans)))
            for planned, pages in groupby(_ahead(started), lambda page: page.planned):
                yield planned, map(self._finish, pages)
                self._left = planned

    def _finish(self, page: _Started) -> Prepared:
        self._advance()
        return page.finish()

    def _start_all(self, scans: Iterable[PlannedScan]) -> Generator[_Started, None, None]:
        for planned in scans:
            try:
                scan_hash = digest(planned.scan.source.path)
                with planned.scan.opened() as draw:
                    for page in range(len(planned.scan.frames)):
                        # One page that is refused ends its scan.
                        if planned is self._left:
                            break
                        yield _Started(planned, self._start(planned, page, scan_hash, draw))
            except USER_ERRORS as error:
                yield _Started(planned, partial(_refuse, error))

    def _start(
        self, planned: PlannedScan, page: int, scan_hash: str, draw: Callable[[Frame], Picture]
    ) -> Callable[[], Prepared]:
        frame, placed = planned.scan.frames[page], self._reader.placed_pages(planned, page)
        for file_page, file in placed:
            for note in file_page.notes:
                self._noted[note].append(file.source.name)
        origin = f"{scan_hash}:{frame.place}"
        read = partial(self._read, planned, page, origin, placed)
        if origin in self._origins:
            # Its twin may not be stored yet, so this one waits for its turn.
            return partial(self._read_again, planned, page, origin, placed)
        self._origins.add(origin)
        picture = None if planned.scan.is_pdf else draw(frame)
        if picture and _has_text(placed):
            return partial(read, [], picture)
        return self._pool.submit(copy_context().run, read, [], picture).result

    def _read_again(
        self, planned: PlannedScan, page: int, origin: str, placed: Sequence[PlacedPage]
    ) -> Prepared:
        file, known = planned.scan.source.name, self._writer.pages_from(origin)
        if self._keep_copies:
            known = [one for one in known if one.meta.get("file") == file]
        if known and planned.scan.frames[page].stored:
            planned.scan.keep_pixels(page, (known[0].width, known[0].height))
            placed = self._reader.placed_pages(planned, page)
        new, known_id = self._read(planned, page, origin, placed, known, None)
        for twin in known:
            if twin.id == known_id and twin.meta.get("file") != file:
                self._check_copy(file, new, twin)
        return new, known_id

    def _check_copy(self, file: str, new: NewPage, twin: Page) -> None:
        """Only a page's own file corrects its labels, and only its own folder gives its class."""
        authors = new.labels.keys() & twin.labels.keys()
        if new.words == twin.words and any(new.labels[by] != twin.labels[by] for by in authors):
            message = _(
                "%(name)s has the image and words of %(other)s, with other labels. Correct the "
                "labels under that name, or import into another collection.",
                name=file,
                other=twin.meta.get("file", twin.name),
            )
            raise UserError(message)
        if PurePosixPath(file).parent.name != PurePosixPath(twin.meta.get("folder", "")).name:
            note = _("The same image came from another folder first, and counts only there.")
            self._noted[note].append(file)

    def _read(
        self,
        planned: PlannedScan,
        page: int,
        origin: str,
        placed: Sequence[PlacedPage],
        known: Sequence[Page],
        picture: Picture | None,
    ) -> Prepared:
        scan, frame = planned.scan, planned.scan.frames[page]
        # Words that no file gives would only be read again, and OCR is slow.
        if known and known[0].word_count and not _has_text(placed):
            words = known[0].words
            labels = overlaid_labels(words, placed)
            return NewPage(known[0].name, origin, frame.size, words, labels, {}), known[0].id
        picture = None if known else picture or scan.picture(frame)
        content = self._reader.content(scan, frame, placed, picture)
        for note in () if content.file else content.file_page.notes:
            self._noted[note].append(scan.source.name)
        new = _describe(planned, page, content, origin)
        new.labels |= overlaid_labels(new.words, placed)
        for file_page, _file in placed:
            new.meta |= file_page.meta
        if repeated := _repeated(new, known):
            return new, repeated.id
        new.image, new.suffix = picture or scan.picture(frame)
        return new, None


def _ahead(started: Iterator[_Started]) -> Iterator[_Started]:
    """The same pages, with enough of the next ones started to keep every thread busy."""
    waiting = deque(islice(started, 2 * _THREADS))
    while waiting:
        yield waiting.popleft()
        waiting.extend(islice(started, 1))


def _refuse(error: Exception) -> NoReturn:
    raise error


def _has_text(placed: Sequence[PlacedPage]) -> bool:
    return bool(placed) and placed[0].file_page.has_text


def _describe(planned: PlannedScan, page: int, content: PageContent, origin: str) -> NewPage:
    source, frames = planned.scan.source, planned.scan.frames
    path = PurePosixPath(source.name)
    name, meta = path.stem, {"file": source.name}
    if path.parent.name:
        meta["folder"] = str(path.parent)
    if len(frames) > 1:
        name, meta["page"] = f"{name} p{page + 1:0{len(str(len(frames)))}}", str(page + 1)
    if planned.split:
        meta["split"] = planned.split
    if content.format:
        meta["format"] = content.format
    if content.file_page.turn:
        meta["turn"] = str(content.file_page.turn)
    if content.file:
        meta |= {"label_entry": content.file.source.name, "label_sha256": content.file.sha256}
    words, labels = content.in_reading_order()
    return NewPage(
        content.file_page.name or name,
        origin,
        frames[page].size,
        words,
        labels,
        meta,
        scan_file=source.path,
        word_file=content.file.to_keep if content.file else None,
        document=path.stem if len(frames) > 1 else "",
        number=page + 1,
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
