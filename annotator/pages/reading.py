"""Read a planned scan's pages: their words in reading order, and the labels on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import NamedTuple

from annotator.formats import ocr, pdf
from annotator.formats.coordinates import check_on_page, place
from annotator.formats.folders import InputFile
from annotator.formats.glyphs import has_vowel_marks
from annotator.formats.labels import Labels
from annotator.formats.readers.file_page import FilePage
from annotator.formats.readers.recognition import WordFile, read_word_file
from annotator.formats.scans import Frame, Picture, Scan
from annotator.formats.turned_photos import check_on_print
from annotator.formats.words import RIGHT_TO_LEFT, Box, Word, reading_order
from annotator.pages.plan import PlannedScan
from assessment.language import gettext as _

# Enough for 300 usual pages, in 20 MB. Memory must not grow with the import.
_KEPT_WORDS = 50_000


class PlacedPage(NamedTuple):
    """A word file's page in pixels of its image, and the file that it is from."""

    file_page: FilePage
    file: WordFile


@dataclass
class PageContent:
    """A page's words and where they are from: a word file, the text layer, Tesseract or nowhere."""

    format: str = ""
    file: WordFile | None = None
    file_page: FilePage = field(default_factory=FilePage)

    def in_reading_order(self) -> tuple[list[Word], Labels]:
        """The words that are not blank, and the file's labels renumbered to match."""
        order = [index for index, word in enumerate(self.file_page.words) if word.text]
        if not self.file_page.name:
            words = [self.file_page.words[index] for index in order]
            order = [order[i] for i in reading_order(words, self.file_page.turn)]
        places = {index: position for position, index in enumerate(order)}
        labels = {
            author: {name: label.renumbered(places) for name, label in fields.items()}
            for author, fields in self.file_page.labels.items()
        }
        return [self.file_page.words[index] for index in order], labels


class PageReader:
    def __init__(self, *, encoding: str | None = None, languages: str | None = None) -> None:
        """`languages` are Tesseract's, as `ocr.choose_languages` gives them. None runs no OCR."""
        self.languages = languages
        self._parse = lru_cache(maxsize=3)(partial(read_word_file, encoding=encoding))
        self._kept: dict[InputFile, WordFile] = {}
        self._room = _KEPT_WORDS

    def word_file(self, source: InputFile) -> WordFile:
        """A file is needed for the plan and again for its pages, so as many as fit are kept."""
        if source in self._kept:
            return self._kept[source]
        file = self._parse(source)
        self._room -= len(file.records) + sum(1 + len(file_page.words) for file_page in file.pages)
        if self._room >= 0:
            self._kept[source] = file
        return file

    def placed_pages(self, planned: PlannedScan, page: int) -> list[PlacedPage]:
        found = []
        for claim in planned.claims.get(page, ()):
            file = self.word_file(claim.source)
            file_page = on_frame(file, claim.place, planned.scan, planned.scan.frames[page])
            found.append(PlacedPage(file_page, file))
        return found

    def content(
        self, scan: Scan, frame: Frame, placed: Sequence[PlacedPage], picture: Picture | None = None
    ) -> PageContent:
        """Take the best source of words."""
        if placed and placed[0].file_page.has_text:
            return PageContent(placed[0].file.format, placed[0].file, placed[0].file_page)
        layer, scanned = pdf.TextLayer(FilePage(), [])
        if scan.is_pdf:
            layer, scanned = pdf.text_layer(scan.source, frame.place, frame.size)
            layer = place(layer, frame, name=scan.source.name)
        if not layer.has_text:
            read = self._recognise(scan, frame, picture)
            return PageContent("Tesseract", file_page=read) if read.has_text else PageContent()
        if has_vowel_marks(layer.words):
            return _in_place_of_marked_text(self._recognise(scan, frame, picture))
        if scanned and not self.languages:
            layer.notes.append(
                _("A page may be a scan with only a stamp as its text. Tesseract would read it.")
            )
        elif scanned and (more := _unread(self._recognise(scan, frame, picture), layer, scanned)):
            # The stamp says nothing about the way that the scan lies.
            return PageContent(
                "PDF text and Tesseract", file_page=FilePage([*more, *layer.words], frame.size)
            )
        return PageContent("PDF text", file_page=layer)

    def _recognise(self, scan: Scan, frame: Frame, picture: Picture | None) -> FilePage:
        if not self.languages:
            return FilePage()
        image, name = (picture or scan.picture(frame)).data, scan.source.name
        file_page = ocr.recognise(image, languages=self.languages, name=name)
        # It read the picture, which is already upright and has square pixels.
        return place(file_page, Frame(frame.place, frame.size), name=name)


def _in_place_of_marked_text(read: FilePage) -> PageContent:
    """Tesseract's words, unless it ran without the page's script."""
    if any(RIGHT_TO_LEFT.search(word.text) for word in read.words):
        return PageContent("Tesseract", file_page=read)
    note = _(
        "A page has no words, since Arabic or Hebrew with vowel marks cannot be read from a PDF's "
        "text. Import it again with a word file, or with Tesseract's language ara or heb."
    )
    return PageContent(file_page=FilePage(notes=[note]))


def _unread(read: FilePage, layer: FilePage, pictures: Sequence[Box]) -> list[Word]:
    """The words read in the pictures, less those that the text layer has in the same place."""

    def lies_in(box: Box, other: Box) -> bool:
        x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        return other[0] <= x <= other[2] and other[1] <= y <= other[3]

    def is_same(box: Box, other: Box) -> bool:
        """A watermark's box is far larger than the words beneath it."""
        thickness = min(other[2] - other[0], other[3] - other[1])
        return lies_in(box, other) and 4 * (box[3] - box[1]) >= thickness

    return [
        word
        for word in read.words
        if any(lies_in(word.box, picture) for picture in pictures)
        and not any(is_same(word.box, known.box) for known in layer.words)
    ]


def on_frame(file: WordFile, number: int, scan: Scan, frame: Frame) -> FilePage:
    file_page = place(file.pages[number], frame, name=file.source.name, image=scan.source.name)
    check_on_page(file_page, name=file.source.name, image=scan.source.name)
    check_on_print(file.pages[number], file_page, scan, frame, file.source.name)
    if not (file_page.has_text or file_page.has_overlay):
        file_page.notes.append(_("A page has no words in this file."))
    return file_page
