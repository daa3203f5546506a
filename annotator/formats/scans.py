"""A file of page images: one picture, a multi-page TIFF or a PDF."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from PIL import ExifTags, Image

from annotator.core import limits
from annotator.core.errors import UserError
from annotator.formats import images, pdf
from annotator.formats.folders import IMAGE_SUFFIXES, InputFile
from assessment.language import gettext as _

_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"GIF8")
_SUBFILE_TYPE, _THUMBNAIL_OR_MASK = 254, 0b101
_SQUARE, _MOST_OBLONG = 1.01, 5


class Frame(NamedTuple):
    """One page of a scan: its place in the file, its upright size, and its EXIF orientation."""

    place: int
    size: tuple[int, int]
    orientation: int = 1
    dpi: float | None = None
    """At which a PDF's page is drawn."""
    stored: tuple[int, int] | None = None
    """The upright size in the file's own pixels, if those are not square."""


class Picture(NamedTuple):
    """A page's image as it is stored."""

    data: bytes
    suffix: str


class Scan(NamedTuple):
    source: InputFile
    is_pdf: bool
    frames: list[Frame]

    def picture(self, frame: Frame) -> Picture:
        with self.opened() as picture:
            return picture(frame)

    def keep_pixels(self, page: int, size: tuple[float, float] | None) -> None:
        """Leave a page's pixels oblong if it is known at that size, which its boxes rely on."""
        frame = self.frames[page]
        if frame.stored and frame.stored == size:
            self.frames[page] = frame._replace(size=frame.stored, stored=None)

    @contextmanager
    def opened(self) -> Iterator[Callable[[Frame], Picture]]:
        """`picture` for many pages. Reopening a TIFF would walk past all the earlier ones."""
        if self.is_pdf:
            yield lambda frame: Picture(
                *images.encode(pdf.draw_page(self.source, frame.place, frame.size))
            )
        else:
            with images.open_image(self.source.path, name=self.source.name) as image:
                yield partial(self._picture, image)

    def _picture(self, image: Image.Image, frame: Frame) -> Picture:
        image.seek(frame.place)
        image.load()
        if images.is_browser_ready(image, self.source.path.stat().st_size):
            suffix = ".png" if image.format == "PNG" else ".jpg"
            return Picture(self.source.path.read_bytes(), suffix)
        is_lossy = image.format in ("JPEG", "MPO")
        picture = images.upright(image)
        if frame.stored:
            resample = Image.Resampling.NEAREST if image.mode == "1" else Image.Resampling.BILINEAR
            picture = picture.resize(frame.size, resample)
        return Picture(*images.encode(picture, lossy=is_lossy))


def open_scan(source: InputFile) -> Scan | None:
    """Measure the file's pages without decoding them. None if it is no image or PDF."""
    try:
        with source.path.open("rb") as file:
            start = file.read(1024)
    except OSError as error:
        message = _("%(name)s cannot be read: %(cause)s.", name=source.name, cause=error.strerror)
        raise UserError(message) from None
    is_image = start.startswith(_SIGNATURES) or start[8:12] == b"WEBP"
    suffix = "." + source.name.rpartition(".")[2].lower()
    if not is_image and (start.lstrip().startswith(b"%PDF-") or suffix == ".pdf"):
        pages = enumerate(pdf.measure(source, limit=limits.FILE_PAGES + 1))
        scan = Scan(source, True, [Frame(place, size, dpi=dpi) for place, (size, dpi) in pages])
    elif is_image or suffix in IMAGE_SUFFIXES:
        with images.open_image(source.path, name=source.name) as image:
            scan = Scan(source, False, _frames(image, source.name))
    else:
        return None
    if len(scan.frames) > limits.FILE_PAGES:
        message = _(
            "%(name)s has more than %(limit)d pages, which is the limit. Split it.",
            name=source.name,
            limit=limits.FILE_PAGES,
        )
        raise UserError(message)
    return scan


def single_picture(source: InputFile) -> tuple[tuple[int, int], Picture]:
    """The size and picture of an image that a mask or a map matches pixel for pixel."""
    if (scan := open_scan(source)) is None:
        message = _(
            "%(name)s is not a PNG, JPEG, WebP or TIFF image, or is damaged.", name=source.name
        )
        raise UserError(message)
    if len(scan.frames) != 1:
        raise UserError(_("%(name)s holds several pages. Save each by itself.", name=source.name))
    scan.keep_pixels(0, scan.frames[0].stored)
    return scan.frames[0].size, scan.picture(scan.frames[0])


def _frames(image: Image.Image, name: str) -> list[Frame]:
    """Only a TIFF's further frames are pages; elsewhere they are animation or depth maps."""
    frames = [_frame(image, 0)]
    for place in range(1, limits.FILE_PAGES + 1 if image.format == "TIFF" else 1):
        try:
            image.seek(place)
        except EOFError:
            break
        if not image.getexif().get(_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK:
            frames.append(_frame(image, place))
    for frame in frames:
        images.check_size(frame.size, name)
    return frames


def _frame(image: Image.Image, place: int) -> Frame:
    orientation = images.orientation_of(image)
    is_turned = orientation in (5, 6, 7, 8)
    if image.format != "TIFF":
        return Frame(place, image.size[::-1] if is_turned else image.size, orientation)
    # Pillow already reports a TIFF's size as turned.
    (width, height), tall = image.size, _pixel_shape(image) ** (-1 if is_turned else 1)
    size = round(width / min(tall, 1)), round(height * max(tall, 1))
    return Frame(place, size, orientation, stored=None if size == image.size else image.size)


def _pixel_shape(image: Image.Image) -> float:
    """How many times a TIFF's pixels are higher than wide, as a fax's are about twice."""
    tags = image.getexif()
    across = float(tags.get(ExifTags.Base.XResolution, 0))
    down = float(tags.get(ExifTags.Base.YResolution, 0))
    tall = across / down if across > 0 and down > 0 else 1
    # Anything beyond these is a rounded or a meaningless tag.
    return tall if _SQUARE < max(tall, 1 / tall) <= _MOST_OBLONG else 1
