"""Import files into a collection. Each scan is stored whole or not at all, and only once."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter
from sqlalchemy.orm import Session

from annotator.core.errors import USER_ERRORS, ConflictError
from annotator.core.names import clean_name
from annotator.formats import ocr
from annotator.formats.folders import Skip, gather
from annotator.pages.kodocxai_labels import join_layer
from annotator.pages.plan import PlannedScan, survey
from annotator.pages.preparing import Prepared, Preparer
from annotator.pages.reading import PageReader
from annotator.pages.storing import NewPage, PageWriter
from annotator.pages.summaries import PageImportSummary
from annotator.pages.tables import Page

_SURVEY_SHARE = 0.15

_SPOOLED = TypeAdapter[Prepared](
    Prepared, config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
)


def import_paths(
    session: Session,
    paths: Sequence[Path],
    collection: str,
    *,
    encoding: str | None = None,
    languages: str | None = None,
    use_ocr: bool = True,
    keep_copies: bool = False,
    report: Callable[[float], None] = lambda _fraction: None,
) -> PageImportSummary:
    """Import files, folders and zip archives, making the collection if it is new.

    This commits as it goes, so an import that is cut short can be run again to finish it.
    With `keep_copies`, each file of the same image becomes a page of its own.
    """
    summary = PageImportSummary(clean_name(collection))
    reader = PageReader(encoding=encoding, languages=ocr.choose_languages(languages, use=use_ocr))
    with tempfile.TemporaryDirectory(prefix="blindmark-") as scratch:
        sources, summary.skips = gather(paths, Path(scratch))
        plan = survey(sources, reader.word_file, report=lambda done: report(done * _SURVEY_SHARE))
        summary.skips += plan.skips
        summary.unused += plan.unused
        steps, total = count(1), plan.page_count

        def advance() -> None:
            report(_SURVEY_SHARE + (1 - _SURVEY_SHARE) * next(steps) / total)

        writer = PageWriter(session, summary.collection)
        importer = _Importer(writer, summary)
        preparer = Preparer(writer, reader, advance, keep_copies=keep_copies)
        with closing(preparer.each(plan.scans)) as scans:
            for planned, pages in scans:
                importer.take(planned, pages)
        writer.flush()
        summary.notes += preparer.notes()
        joined: set[tuple[int, str]] = set()
        for layer in map(reader.word_file, plan.layers):
            changed, skips = join_layer(session, summary.collection, layer, joined)
            summary.updated += changed
            summary.skips += skips
    if "" in summary.formats and use_ocr and not reader.languages:
        summary.notes.append(ocr.how_to_install())
    report(1.0)
    return summary


@dataclass
class _Importer:
    writer: PageWriter
    summary: PageImportSummary

    def take(self, planned: PlannedScan, read: Iterator[Prepared]) -> None:
        try:
            for new, known_id in _spooled(read) if len(planned.scan.frames) > 1 else list(read):
                if known_id is None:
                    self._add(new)
                else:
                    self._amend(self.writer.session.get_one(Page, known_id), new)
        except ConflictError:
            raise
        except USER_ERRORS as error:
            self.summary.skips.append(Skip(planned.scan.source.name, str(error)))

    def _add(self, new: NewPage) -> None:
        self.writer.add(new)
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
            # Its truth, its split and its name in tables follow from where it first lay.
            new.meta |= {key: page.meta[key] for key in ("file", "folder") if key in page.meta}
            self.writer.fill(page, new)
        elif (labels := page.labels | new.labels) != page.labels:
            page.labels = labels
        else:
            return
        self.summary.updated += 1
        self.writer.flush()


def _spooled(pages: Iterable[Prepared]) -> Iterator[Prepared]:
    """Read every page before giving up the first, without holding them all in memory."""
    with tempfile.TemporaryFile() as spool:
        spool.writelines(_SPOOLED.dump_json(page) + b"\n" for page in pages)
        spool.seek(0)
        yield from map(_SPOOLED.validate_json, spool)
