"""A sheet on which the demo's forms are typed, ruled and sealed, and then made to look scanned."""

import math
from functools import cache
from random import Random

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from annotator.formats.fonts import hangul_font
from annotator.formats.readers.file_page import points
from annotator.formats.words import Box, Word

SIZE = (1240, 1754)
_SEAL_RED = (205, 58, 52)


@cache
def _advance(letter: str, size: int, weight: str) -> float:
    return hangul_font(size, weight=weight).getlength(letter)


@cache
def _glyph(letter: str, size: int, weight: str) -> Image.Image:
    """Pasting letters that are drawn once is several times faster than drawing text."""
    mask = Image.new("L", (2 * size, 2 * size))
    ImageDraw.Draw(mask).text((0, 0), letter, 255, hangul_font(size, weight=weight))
    return mask


def text_width(text: str, size: int, weight: str = "") -> float:
    return sum(_advance(letter, size, weight) for letter in text)


class Paper:
    """Collects words and marks. Nothing is drawn until `scan` is called."""

    def __init__(self, random: Random) -> None:
        self.words: list[Word] = []
        self._tilt = random.uniform(-0.5, 0.5)
        self._texts: list[tuple[str, float, float, int, str]] = []
        self._frames: list[Box] = []
        self._seals: list[tuple[str, float, float]] = []

    def type(
        self, text: str, x: float, y: float, size: int, *, weight: str = "", space: float = 0.5
    ) -> tuple[list[int], float]:
        """Type words `space` letters apart. Returns their indices and the next free x."""
        start = len(self.words)
        for word in text.split():
            right = x + text_width(word, size, weight)
            self._texts.append((word, x, y, size, weight))
            self.words.append(Word(word, self._tilted((x - 2, y - 2, right + 2, y + 1.15 * size))))
            x = right + space * size
        return list(range(start, len(self.words))), x

    def centre(
        self, text: str, y: float, size: int, *, weight: str = "", space: float = 0.5
    ) -> list[int]:
        words = text.split()
        width = text_width("".join(words), size, weight) + space * size * (len(words) - 1)
        return self.type(text, (SIZE[0] - width) / 2, y, size, weight=weight, space=space)[0]

    def rule(self, box: Box) -> None:
        self._frames.append(box)

    def seal(self, text: str, x: float, y: float) -> None:
        """Press a square seal of up to six letters, centred here."""
        self._seals.append((text, x, y))

    def scan(self, seed: int) -> Image.Image:
        noise = np.random.default_rng(seed)
        ink = Image.new("L", SIZE, 255)
        pen = ImageDraw.Draw(ink)
        for word, x, y, size, weight in self._texts:
            shade = int(noise.integers(5, 45))
            for letter in word:
                ink.paste(shade, (round(x), round(y)), _glyph(letter, size, weight))
                x += _advance(letter, size, weight)
        for box in self._frames:
            pen.rectangle(box, outline=50, width=2)
        for x, y, radius in noise.random((70, 3)) * (*SIZE, 1.6):
            pen.circle((x, y), radius, fill=130)
        for y in (690, 1060):
            pen.circle((42, y), 15, fill=70)
        ink = ink.rotate(self._tilt, Image.Resampling.BILINEAR, fillcolor=215)
        page = ImageChops.multiply(ink.convert("RGB"), _stock(seed % 4))
        for text, x, y in self._seals:
            stamp = _stamp(text, noise)
            page.paste(
                _SEAL_RED, (round(x) - stamp.width // 2, round(y) - stamp.height // 2), stamp
            )
        return page

    def _tilted(self, box: Box) -> Box:
        angle, (x0, y0) = math.radians(self._tilt), (SIZE[0] / 2, SIZE[1] / 2)
        cos, sin = math.cos(angle), math.sin(angle)
        corners = [(x - x0, y - y0) for x in box[::2] for y in box[1::2]]
        left, top, right, bottom = points(
            (x0 + x * cos + y * sin, y0 - x * sin + y * cos) for x, y in corners
        )
        return round(left), round(top), round(right), round(bottom)


@cache
def _stock(kind: int) -> Image.Image:
    """Aged paper: a tint, broad blotches and fine grain."""
    noise = np.random.default_rng(kind)
    coarse = Image.fromarray(noise.normal(0, 2.2, (9, 7)).astype(np.float32))
    shade = np.asarray(coarse.resize(SIZE, Image.Resampling.BICUBIC))
    shade = shade + noise.normal(0, 1.6, shade.shape)
    tint = np.array([(249, 247, 240), (246, 242, 230), (247, 247, 245), (250, 246, 236)][kind])
    return Image.fromarray(np.clip(shade[..., None] + tint, 0, 255).astype(np.uint8))


def _stamp(text: str, noise: np.random.Generator) -> Image.Image:
    mask = Image.new("L", (170, 170))
    pen = ImageDraw.Draw(mask)
    pen.rounded_rectangle((14, 14, 156, 156), 8, outline=255, width=7)
    letters = f"{text}의인"[:6] if len(text) == 4 else f"{text}인"[:6]
    for place, letter in enumerate(letters):
        centre = 44 + 41 * (place % 3), 56 + 58 * (place // 3)
        pen.text(centre, letter, 255, hangul_font(44, weight="ExtraBold"), "mm")
    pressure = Image.fromarray(noise.integers(130, 255, (34, 34), dtype=np.uint8)).resize(mask.size)
    mask = ImageChops.multiply(mask, pressure).filter(ImageFilter.GaussianBlur(0.7))
    return mask.rotate(float(noise.uniform(-7, 7)), Image.Resampling.BILINEAR)
