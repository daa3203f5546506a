"""Bring a word file's boxes into the one coordinate frame: pixels of the upright page."""

from dataclasses import dataclass, replace

from annotator.errors import UserError
from annotator.pages.readers.sheet import Sheet, points
from annotator.pages.scans import Frame
from annotator.pages.words import Box, Word, hull
from assessment.language import gettext as _

# Producers round a page's size differently, and some crop its margins a little.
_SAME_SIZE_PIXELS = 2
_SAME_SHAPE = 0.03
_STRAY_SHARE = 0.05
# For each EXIF orientation that swaps width and height: whether x and y then run backwards.
_MIRRORED = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}

Size = tuple[float, float]


def place(sheet: Sheet, frame: Frame | None, *, name: str, image: str = "") -> Sheet:
    """The sheet in pixels of `frame`, or with no image, in pixels as well as the file tells."""
    if frame is None:
        if sheet.scale is None:
            message = _(
                "%(name)s gives positions as shares of the page, so its image is needed too.",
                name=name,
            )
            raise UserError(message)
        mapping = _Mapping((sheet.scale, sheet.scale))
        size = sheet.size and (
            round(sheet.size[0] * sheet.scale),
            round(sheet.size[1] * sheet.scale),
        )
    else:
        mapping, size = _fit(sheet, frame, name=name, image=image), frame.size
    words = [Word(text, mapping(box), key, nth) for text, box, key, nth in sheet.words]
    regions = {
        author: [(field, mapping(box)) for field, box in found]
        for author, found in sheet.regions.items()
    }
    placed = replace(sheet, words=words, regions=regions, size=size, scale=1)
    if frame is not None:
        _crop(placed, frame.size)
    return placed


@dataclass(frozen=True)
class _Mapping:
    scale: Size
    turn: Frame | None = None

    def __call__(self, box: Box) -> Box:
        across, down = self.scale
        left, top, right, bottom = box[0] * across, box[1] * down, box[2] * across, box[3] * down
        if self.turn:
            (width, height), (back, up) = self.turn.size, _MIRRORED[self.turn.orientation]
            left, top, right, bottom = points(
                (width - y if back else y, height - x if up else x)
                for x, y in ((left, top), (right, bottom))
            )
        return _tidy(left), _tidy(top), _tidy(right), _tidy(bottom)


def _tidy(value: float) -> float:
    whole = int(value)
    return whole if whole == value else round(value, 2)


def _fit(sheet: Sheet, frame: Frame, *, name: str, image: str) -> _Mapping:
    """Some engines ignore EXIF. That shows where the boxes fit only the image as it is stored."""
    frames: list[tuple[Size, Frame | None]] = [(frame.size, None)]
    if frame.orientation in _MIRRORED:
        frames.append((frame.size[::-1], frame))
    if sheet.size is None:
        scale = sheet.scale or 1
        _left, _top, right, bottom = hull([(0, 0, 0, 0), *(word.box for word in sheet.words)])
        fitting = (
            turn
            for (width, height), turn in frames
            if max(right * scale - width, bottom * scale - height) <= _SAME_SIZE_PIXELS
        )
        return _Mapping((scale, scale), next(fitting, None))
    for (width, height), turn in frames:
        across, down = width / sheet.size[0], height / sheet.size[1]
        if max(abs(width - sheet.size[0]), abs(height - sheet.size[1])) <= _SAME_SIZE_PIXELS:
            return _Mapping((1, 1), turn)
        if sheet.scale is None or abs(across / down - 1) <= _SAME_SHAPE:
            return _Mapping((across, down), turn)
    message = _(
        "%(name)s describes a page of %(size)s, but %(image)s is %(pixels)s pixels, which is "
        "another shape. Is it the right image?",
        name=name,
        size="{:g} × {:g}".format(*sheet.size),
        image=image,
        pixels="{} × {}".format(*frame.size),
    )
    raise UserError(message)


def _crop(sheet: Sheet, size: tuple[int, int]) -> None:
    """Cut boxes at the page's edge, and blank the words that lie wholly beyond it."""
    width, height = size
    for index, word in enumerate(sheet.words):
        left, top, right, bottom = word.box
        if left > width or top > height or right < 0 or bottom < 0:
            sheet.off_page += bool(word.text)
            sheet.words[index] = word._replace(text="")
        elif left < 0 or top < 0 or right > width or bottom > height:
            box = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
            sheet.words[index] = word._replace(box=box)


def check_on_page(sheet: Sheet, *, name: str, image: str) -> None:
    """A few stray boxes are noise. More mean that the words belong to some other image."""
    if sheet.off_page > _STRAY_SHARE * len(sheet.words):
        message = _(
            "%(name)s puts %(count)d words outside %(image)s. Was the image resized, or is it "
            "another page's?",
            name=name,
            count=sheet.off_page,
            image=image,
        )
        raise UserError(message)
