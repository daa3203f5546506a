"""Bring a word file's boxes into the one coordinate frame: pixels of the upright page."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from annotator.core.errors import UserError
from annotator.formats.labels import Label
from annotator.formats.readers.file_page import DPI, FilePage
from annotator.formats.scans import Frame
from annotator.formats.words import Box, Word, hull, is_vertical, set_upright
from assessment.language import gettext as _

# Producers round a page's size differently, and some crop its margins a little.
_SAME_SIZE_PIXELS = 2
_SAME_SHAPE = 0.03
_STRAY_SHARE = 0.05
# For each EXIF orientation: whether x and y run backwards, after 5 to 8 have swapped them.
_BACKWARDS = {
    2: (True, False),
    3: (True, True),
    4: (False, True),
    5: (False, False),
    6: (True, False),
    7: (True, True),
    8: (False, True),
}
_SIDEWAYS = (5, 6, 7, 8)
_TURNS = {6: 90, 3: 180, 8: 270}

Size = tuple[float, float]


def place(page: FilePage, frame: Frame | None, *, name: str, image: str = "") -> FilePage:
    """The page in pixels of `frame`, or with no image, in pixels as well as the file tells."""
    page = replace(page, notes=list(page.notes))
    if frame is None:
        if page.scale is None:
            message = _(
                "%(name)s gives positions as shares of the page, so its image is needed too.",
                name=name,
            )
            raise UserError(message)
        mapping = _Mapping((page.scale, page.scale))
        size = page.size and (
            round(page.size[0] * page.scale),
            round(page.size[1] * page.scale),
        )
    else:
        mapping, size = _fit(page, frame, name=name, image=image), frame.size
    words = [Word(text, mapping(box), key, nth) for text, box, key, nth in page.words]
    regions = {
        author: [(field, mapping(box)) for field, box in found]
        for author, found in page.regions.items()
    }
    boxed = {
        author: {name: _with_boxes(label, mapping) for name, label in labels.items()}
        for author, labels in page.boxed.items()
    }
    placed = replace(page, words=words, regions=regions, boxed=boxed, size=size, scale=1)
    placed.turns = Counter({_turn(page, words, mapping.orientation): 1})
    if frame is not None:
        _crop(placed, frame.size)
    if placed.turn:
        placed.notes.append(
            _(
                "The text lies %(degrees)d° clockwise. It is read so; the image is not turned.",
                degrees=placed.turn,
            )
        )
    return placed


def _with_boxes(label: Label, change: Callable[[Box], Box]) -> Label:
    entities = [one._replace(box=one.box and change(one.box)) for one in label.entities]
    return replace(label, entities=entities)


def _turn(page: FilePage, words: list[Word], orientation: int) -> int:
    """How the text lies on the page as it is shown."""
    if orientation != 1:
        # Text that EXIF turns ends upright. Text that the engine had turned upright does not.
        return _TURNS.get(page.orientation, 0)
    # Some engines give vertical Japanese an angle, though its letters stand upright.
    is_sideways = page.turn and is_vertical(set_upright(words, page.turn, (0, 0)))
    return 0 if is_sideways else page.turn


@dataclass(frozen=True)
class _Mapping:
    scale: Size
    orientation: int = 1
    upright: Size = (0, 0)

    def scaled(self, across: float, down: float) -> "_Mapping":
        return replace(self, scale=(self.scale[0] * across, self.scale[1] * down))

    def __call__(self, box: Box) -> Box:
        across, down = self.scale
        left, top, right, bottom = box[0] * across, box[1] * down, box[2] * across, box[3] * down
        if self.orientation in _SIDEWAYS:
            left, top, right, bottom = top, left, bottom, right
        if self.orientation in _BACKWARDS:
            (width, height), (back, up) = self.upright, _BACKWARDS[self.orientation]
            left, right = (width - right, width - left) if back else (left, right)
            top, bottom = (height - bottom, height - top) if up else (top, bottom)
        return _tidy(left), _tidy(top), _tidy(right), _tidy(bottom)


def _tidy(value: float) -> float:
    whole = int(value)
    return whole if whole == value else round(value, 2)


def _fit(page: FilePage, frame: Frame, *, name: str, image: str) -> _Mapping:
    """Some engines ignore EXIF. Their boxes fit only the image as it is stored, or lie sideways."""
    orientations = [page.orientation]
    if page.orientation == 1 and frame.orientation in _SIDEWAYS:
        orientations.insert(0 if _lies_sideways(page, frame) else 1, frame.orientation)
    elif frame.orientation == 3 and page.turn == 180:
        orientations = [3]
    # Engines read a fax in its own oblong pixels, unless it was first made square for them.
    views = [
        _view(frame, size, orientation)
        for size in filter(None, (frame.stored, frame.size))
        for orientation in orientations
    ]
    if page.size is None:
        scale = _scale(page, frame, name=name, image=image)
        _left, _top, right, bottom = hull([(0, 0, 0, 0), *(word.box for word in page.words)])
        fitting = (
            mapping
            for (width, height), mapping in views
            if max(right * scale - width, bottom * scale - height) <= _SAME_SIZE_PIXELS
        )
        return next(fitting, views[0][1]).scaled(scale, scale)
    for (width, height), mapping in views:
        across, down = width / page.size[0], height / page.size[1]
        if max(abs(width - page.size[0]), abs(height - page.size[1])) <= _SAME_SIZE_PIXELS:
            return mapping
        if page.scale is None or abs(across / down - 1) <= _SAME_SHAPE:
            return mapping.scaled(across, down)
    message = _(
        "%(name)s describes a page of %(size)s, but %(image)s is %(pixels)s pixels, which is "
        "another shape. Is it the right image?",
        name=name,
        size="{:g} × {:g}".format(*page.size),
        image=image,
        pixels="{} × {}".format(*frame.size),
    )
    raise UserError(message)


def _view(frame: Frame, size: Size, orientation: int) -> tuple[Size, _Mapping]:
    """The size at which an engine may have seen the page, and the mapping from there."""
    stretch = frame.size[0] / size[0], frame.size[1] / size[1]
    if orientation in _SIDEWAYS:
        size, stretch = size[::-1], stretch[::-1]
    return size, _Mapping(stretch, orientation, frame.size)


def _lies_sideways(page: FilePage, frame: Frame) -> bool:
    across, down = frame.size if page.scale is None else (1, 1)
    stretch = _Mapping((across, down))
    return is_vertical([Word(word.text, stretch(word.box)) for word in page.words])


def _scale(page: FilePage, frame: Frame, *, name: str, image: str) -> float:
    """For a file that gives no page size."""
    if frame.dpi and page.pdf_dpi:
        return frame.dpi / page.pdf_dpi
    # Physical units are exact on a PDF, and pixels on an image. The other two ways are not.
    if page.words and (page.scale == 1) == bool(frame.dpi):
        message = _(
            "%(name)s gives no page size, so the scale of its boxes on %(image)s is unknown. "
            "Import boxes in pixels with the image that was read, and others with the PDF.",
            name=name,
            image=image,
        )
        raise UserError(message)
    return (page.scale or 1) * (frame.dpi or DPI) / DPI


def _crop(page: FilePage, size: tuple[int, int]) -> None:
    """Cut boxes at the page's edge, and blank the words that lie wholly beyond it."""
    width, height = size

    def cut(box: Box) -> Box:
        left, right = (min(max(x, 0), width) for x in box[::2])
        top, bottom = (min(max(y, 0), height) for y in box[1::2])
        return left, top, right, bottom

    for index, word in enumerate(page.words):
        left, top, right, bottom = word.box
        if left > width or top > height or right < 0 or bottom < 0:
            page.off_page += bool(word.text)
            page.words[index] = word._replace(text="")
        elif left < 0 or top < 0 or right > width or bottom > height:
            page.words[index] = word._replace(box=cut(word.box))
    for regions in page.regions.values():
        regions[:] = [(field, cut(box)) for field, box in regions]
    for labels in page.boxed.values():
        labels.update({name: _with_boxes(label, cut) for name, label in labels.items()})


def check_on_page(page: FilePage, *, name: str, image: str) -> None:
    """A few stray boxes are noise. More mean that the words belong to some other image."""
    if page.off_page > _STRAY_SHARE * len(page.words):
        message = _(
            "%(name)s puts %(count)d words outside %(image)s. Was the image resized, or is it "
            "another page's?",
            name=name,
            count=page.off_page,
            image=image,
        )
        raise UserError(message)
    if page.off_page:
        page.notes.append(_("A few words lie off the page, and are left out."))
