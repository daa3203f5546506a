"""What import would read from one file, as data or drawn on the page. Nothing is stored."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw

from annotator.core.errors import UserError
from annotator.formats import ocr
from annotator.formats.coordinates import place
from annotator.formats.folders import IMAGE_SUFFIXES, InputFile, tidy_name
from annotator.formats.fonts import hangul_font
from annotator.formats.images import check_size
from annotator.formats.matching import ScanIndex
from annotator.formats.readers.file_page import FilePage
from annotator.formats.readers.recognition import WordFile, read_word_file
from annotator.formats.scans import Frame, Scan, open_scan
from annotator.formats.words import Word, hull
from annotator.pages.plan import pair
from annotator.pages.reading import PageReader, on_frame
from assessment.language import gettext as _

_INK = "#0b57d0"


@dataclass
class Inspected:
    format: str
    file_page: FilePage
    scan: Scan | None = None
    frame: Frame | None = None

    @property
    def words(self) -> list[Word]:
        """Or, where nothing is transcribed, the first author's regions under their labels."""
        if self.file_page.has_text:
            return [word for word in self.file_page.words if word.text]
        regions = next(filter(None, self.file_page.regions.values()), [])
        for boxed in self.file_page.boxed.values():
            regions = [(name, e.box) for name in boxed for e in boxed[name].entities if e.box]
        labels = {box: label for label, box in reversed(regions)}
        return [Word(label, box) for label, box in regions if label and labels[box] == label]

    @property
    def note(self) -> str | None:
        notes = self.file_page.notes
        if self.words and not self.file_page.has_text:
            labelled = _(
                "These are the labels of regions with no transcription. Import lays them over the "
                "page's words, and does not store them as words."
            )
            notes = [*notes, labelled]
        return " ".join(notes) or None

    def as_json(self) -> dict[str, Any]:
        width, height = self.frame.size if self.frame else self.file_page.size or (None, None)
        unknown = _("The file does not give the page's size, and no image was found for it.")
        return {
            "width": width,
            "height": height,
            "reason": None if width else unknown,
            "format": self.format or None,
            "image": self.scan.source.name if self.scan else None,
            "note": self.note,
            "words": [{"text": word.text, "box": word.box} for word in self.words],
        }

    def drawn(self, *, with_text: bool = True) -> Image.Image:
        if self.scan and self.frame:
            page = Image.open(io.BytesIO(self.scan.picture(self.frame).data)).convert("RGB")
        else:
            _left, _top, right, bottom = hull([(0, 0, 1, 1), *(word.box for word in self.words)])
            width, height = (max(round(side), 1) for side in self.file_page.size or (right, bottom))
            check_size((width, height), self.format)
            page = Image.new("RGB", (width, height), "white")
        _draw_words(page, self.words, with_text=with_text)
        return page


def inspect(
    path: Path,
    *,
    image: Path | None = None,
    encoding: str | None = None,
    languages: str | None = None,
    use_ocr: bool = True,
) -> list[Inspected]:
    """The file's pages, with their words in the file's own order."""
    source = InputFile(path, tidy_name(path.name))
    if scan := open_scan(source):
        if image:
            raise UserError(_("%(name)s is itself an image, so give no other.", name=source.name))
        return list(_scan_pages(scan, ocr.choose_languages(languages, use=use_ocr)))
    file = read_word_file(source, encoding=encoding)
    if file.records:
        message = _(
            "%(name)s holds KoDocXAI labels for %(count)d pages, and no words. Import it with "
            "the AI-Hub label files and images that it refers to.",
            name=source.name,
            count=len(file.records),
        )
        raise UserError(message)
    return list(_word_file_pages(file, _given_scan(image) if image else None))


def _draw_words(page: Image.Image, words: Sequence[Word], *, with_text: bool) -> None:
    """Outline each word on an RGB page, and write above it what was read."""
    pen = ImageDraw.Draw(page, "RGBA")
    font = hangul_font(max(9, max(page.size) // 130))
    for word in words:
        pen.rectangle(word.box, fill=f"{_INK}1c", outline=_INK, width=max(1, page.width // 1200))
    for text, (left, top, _right, _bottom), *_source in words if with_text else ():
        pen.text((left, top), text[:60], "#b3261e", font, "lb", stroke_width=1, stroke_fill="white")


def _scan_pages(scan: Scan, languages: str | None) -> Iterator[Inspected]:
    reader = PageReader(languages=languages)
    for frame in scan.frames:
        # Decoding an image is the only way to learn that import would refuse it.
        content = reader.content(scan, frame, [], None if scan.is_pdf else scan.picture(frame))
        if not content.format and not languages and not ocr.installed_languages():
            content.file_page.notes.append(ocr.how_to_install())
        yield Inspected(content.format, content.file_page, scan, frame)


def _given_scan(path: Path) -> Scan:
    if scan := open_scan(InputFile(path, tidy_name(path.name))):
        return scan
    raise UserError(_("%(name)s is not an image or a PDF.", name=path.name))


def _word_file_pages(file: WordFile, given: Scan | None) -> Iterator[Inspected]:
    neighbours = [scan for scan in _neighbours(file) if not given or not _is_same(scan, given)]
    pairs = pair(file, ScanIndex([given, *neighbours] if given else neighbours), given)
    if given and not any(paired and paired[0].scan is given for paired in pairs):
        message = _(
            "%(name)s has no page for %(image)s.", name=file.source.name, image=given.source.name
        )
        raise UserError(message)
    for number, (file_page, paired) in enumerate(zip(file.pages, pairs, strict=True)):
        if paired:
            scan, frame = paired[0].scan, paired[0].scan.frames[paired[1]]
            yield Inspected(file.format, on_frame(file, number, scan, frame), scan, frame)
        else:
            yield Inspected(file.format, place(file_page, None, name=file.source.name))


def _is_same(one: Scan, other: Scan) -> bool:
    return one.source.path.name == other.source.path.name


def _neighbours(file: WordFile) -> Iterator[Scan]:
    """The scans that the word file names below its own folder, or that share its name there."""
    folder = file.source.path.parent
    stem = file.source.name.partition(".")[0].casefold()
    paths = {folder / tidy_name(file_page.image[-200:]) for file_page in file.pages}
    paths |= {p for p in folder.iterdir() if tidy_name(p.name).casefold().startswith(f"{stem}.")}
    for path in sorted(paths):
        if path.suffix.lower() in {*IMAGE_SUFFIXES, ".pdf"}:
            with suppress(UserError):
                if scan := open_scan(InputFile(path, tidy_name(str(path.relative_to(folder))))):
                    yield scan
