"""Draw a manuscript-like page and its mask: script, initials, a vine border and glosses."""

import math
import random
from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from xai_core.segmentation.models.training import Example

CLASSES = ("background", "text", "initial", "decoration", "gloss")
_TEXT, _INITIAL, _DECORATION, _GLOSS = range(1, 5)
WIDTH, HEIGHT = 448, 640

# Pillow does not smooth the edges of shapes, so the page is drawn larger and then reduced.
_SCALE = 2
_LINE = 26 * _SCALE
_INK, _PALE_INK, _GOLD = "#33231a", "#7a5533", "#c79a2e"
_RED, _BLUE, _GREEN = "#a8322a", "#2c4a8c", "#4c7040"
_WORDS = (
    "in principio erat verbum et lux tenebris lucet anima mea dominus terra caelum aqua vita "
    "gloria pax liber sapientia tempus nox dies stella mare ventus cor oculus manus via veritas "
    "quia sicut super omnia semper non est ad cum per"
)
# Unicode's bold Fraktur letters, which the STIX font in Matplotlib covers.
_FRAKTUR = {ord("A") + i: 0x1D56C + i for i in range(26)} | {
    ord("a") + i: 0x1D586 + i for i in range(26)
}


@cache
def _font(name: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", name), size)


def draw_manuscript(seed: int) -> Example:
    """The same seed gives the same page."""
    scribe = _Scribe(seed)
    width, height = scribe.page.size
    border_left = seed % 2 == 0
    left, right = (190, width - 180) if border_left else (180, width - 190)
    top, bottom = scribe.random.randint(90, 130), height - scribe.random.randint(200, 240)
    scribe.column(left, top, right, bottom)
    scribe.vine((left - 95 if border_left else right + 95, top), bottom - top + 60, upright=True)
    scribe.vine((left, bottom + 95), right - left, upright=False)
    for third in scribe.random.sample(range(3), 2):
        start = top + third * (bottom - top) // 3 + scribe.random.randint(0, 90)
        scribe.gloss(right + 24 if border_left else left - 154, start)
    labels = np.asarray(scribe.mask)[::_SCALE, ::_SCALE]
    return Example(np.asarray(scribe.page.reduce(_SCALE)), labels.copy())


def _parchment(seed: int) -> Image.Image:
    noise = np.random.default_rng(seed)
    shade = np.zeros((HEIGHT, WIDTH))
    for cells, depth in ((5, 5), (24, 2.5), (220, 2)):
        stains = Image.fromarray(noise.normal(0, depth, (cells, cells)).astype(np.float32))
        shade += np.asarray(stains.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC))
    y, x = np.ogrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j]
    shade -= 26 * (x**12 + y**16)
    skin = np.array([234, 220, 188]) + shade[..., None] * np.array([0.8, 1, 1.4])
    page = Image.fromarray(skin.clip(0, 255).astype(np.uint8))
    return page.resize((WIDTH * _SCALE, HEIGHT * _SCALE))


class _Scribe:
    """Paints each element on the page, and its region on the mask."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.page = _parchment(seed)
        self.mask = Image.new("L", self.page.size)
        self.pen, self.marker = ImageDraw.Draw(self.page), ImageDraw.Draw(self.mask)

    def column(self, left: int, top: int, right: int, bottom: int) -> None:
        """Paragraphs that open with an initial and a red line."""
        font = _font("STIXGeneralBol.ttf", 40)
        while (room := (bottom - top) // _LINE) >= 3:
            lines = self.random.randint(5, 8) if room > 10 else room
            deep = self.random.randint(2, 3)
            self.initial(left, top + 4, deep * _LINE - 12)
            for line in range(lines):
                start = left + (deep * _LINE if line < deep else 0)
                end = right - (self.random.randint(60, 240) if line == lines - 1 else 0)
                baseline = top + line * _LINE + 36
                self.pen.line((start, baseline + 2, right, baseline + 2), "#d3b896")
                text = self._words(font, end - start, _FRAKTUR)
                self._write((start, baseline), text, font, _INK if line else _RED, _TEXT)
            top += lines * _LINE + 14

    def initial(self, left: int, top: int, side: int) -> None:
        box = (left, top, left + side, top + side)
        self.pen.rectangle(box, self.random.choice([_BLUE, _BLUE, _RED]), _GOLD, width=7)
        self.pen.rectangle(box, outline=_INK, width=2)
        for _ in range(side // 3):
            x, y = (corner + self.random.uniform(13, side - 13) for corner in (left, top))
            self.pen.circle((x, y), 1.6, "#e9dfc8")
        letter = self.random.choice("ABDEGMNOPQRS").translate(_FRAKTUR)
        font = _font("STIXGeneralBol.ttf", int(side * 0.85))
        place = (left + side / 2, top + side * 0.78)
        self.pen.text(place, letter, "#e8c25a", font, "ms", stroke_width=2, stroke_fill=_INK)
        self.marker.rectangle(box, _INITIAL)

    def vine(self, start: tuple[int, int], length: int, *, upright: bool) -> None:
        """A winding stem, with a flower in each bend and leaves along it."""
        bend = self.random.uniform(84, 104)

        def point(along: float, across: float) -> tuple[float, float]:
            x, y = (across, along) if upright else (along, across)
            return start[0] + x, start[1] + y

        stem = [point(step, 30 * math.sin(math.pi * step / bend)) for step in range(0, length, 4)]
        self.pen.line(stem, _GREEN, width=5, joint="curve")
        self.marker.line(stem, _DECORATION, width=26, joint="curve")
        for turn in range(int(length / bend)):
            side = (-1) ** turn
            for part, across in ((0.12, 40), (0.88, 40), (0.5, 52)):
                leaf = point((turn + part) * bend, side * across)
                colour, corners = (_GOLD, 6) if part == 0.5 else (_GREEN, 3)
                self.pen.line((leaf, stem[int((turn + part) * bend / 4)]), _GREEN, width=2)
                spin = self.random.uniform(0, 120)
                self.pen.regular_polygon((*leaf, 30 / corners + 3), corners, spin, colour, _INK)
                self.marker.circle(leaf, 19, _DECORATION)
            self._flower(*point((turn + 0.5) * bend, -side * 16))

    def _flower(self, x: float, y: float) -> None:
        colour, spin = self.random.choice([_RED, _BLUE, "#c9707a"]), self.random.random()
        for petal in range(5):
            angle = math.tau * (petal / 5 + spin)
            self.pen.circle((x + 15 * math.cos(angle), y + 15 * math.sin(angle)), 11, colour, _INK)
        self.pen.circle((x, y), 8, _GOLD, _INK)
        self.marker.circle((x, y), 34, _DECORATION)

    def gloss(self, left: int, top: int) -> None:
        font = _font("STIXGeneralItalic.ttf", 23)
        for line in range(self.random.randint(4, 8)):
            self._write(
                (left, top + 20 + 23 * line), self._words(font, 130, {}), font, _PALE_INK, _GLOSS
            )

    def _words(self, font: ImageFont.FreeTypeFont, width: int, script: dict[int, int]) -> str:
        """As many words as fit in a line."""
        line = ""
        for word in self.random.sample(_WORDS.split(), 24):
            longer = f"{line} {word.translate(script)}".strip()
            if font.getlength(longer) <= width:
                line = longer
        return line

    def _write(
        self, place: tuple[int, int], text: str, font: ImageFont.FreeTypeFont, ink: str, label: int
    ) -> None:
        x, y = place
        self.pen.text(place, text, ink, font, "ls")
        self.marker.rectangle(
            (x, y - font.size * 0.75, x + font.getlength(text), y + font.size * 0.25), label
        )
