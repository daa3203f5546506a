"""Four kinds of document, each of which can bear any of four offices' seals."""

from collections.abc import Callable
from functools import cache
from random import Random

from PIL import Image, ImageDraw

from annotator.formats.fonts import hangul_font

SIZE = (480, 660)
CLASSES = ("form", "invoice", "letter", "report")
#: The seal that each class bears in training: its name, its colour and its number of sides.
SEALS = {
    "form": ("green triangle", (30, 140, 80), 3),
    "invoice": ("red circle", (205, 50, 50), 40),
    "letter": ("blue square", (40, 80, 200), 4),
    "report": ("orange hexagon", (230, 150, 0), 6),
}
_PAPER, _LEFT, _RIGHT, _SEAL_RADIUS = (248, 247, 243), 44, 436, 38
_WORDS = (
    *("the", "of", "and", "to", "in", "for", "with", "your", "our", "this", "office", "district"),
    *("order", "account", "request", "supply", "period", "review", "service", "notice", "annual"),
)


@cache
def _printed(text: str, size: int, weight: str) -> Image.Image:
    """Pasting words that are drawn once is many times faster than drawing text."""
    font = hangul_font(size, weight=weight)
    mask = Image.new("L", (round(font.getlength(text)) + 2, round(1.4 * size)))
    ImageDraw.Draw(mask).text((0, 0), text, 255, font)
    return mask


class _Sheet:
    def __init__(self, random: Random, strength: float) -> None:
        self.random, self.image = random, Image.new("RGB", SIZE, _PAPER)
        self.pen = ImageDraw.Draw(self.image)
        self.ink = tuple(round(paper - strength * (paper - 50)) for paper in _PAPER)

    def type(self, text: str, x: int, y: int, size: int = 13, weight: str = "") -> int:
        """Returns the next free x."""
        mask = _printed(text, size, weight)
        self.image.paste(self.ink, (x, y), mask)
        return x + mask.width + 3

    def paragraph(self, left: int, right: int, top: int, lines: int) -> int:
        """Returns the next free y."""
        for y in range(top, top + 19 * lines, 19):
            x = left
            while x < right - 45:
                x = self.type(self.random.choice(_WORDS), x, y)
        return top + 19 * lines + 14

    def frame(self, left: int, top: int, right: int, bottom: int) -> None:
        self.pen.rectangle((left, top, right, bottom), outline=self.ink)


def _form(sheet: _Sheet, y: int) -> None:
    sheet.type("APPLICATION FORM", 130, y, 22, "Bold")
    for row, label in enumerate(("Name", "Address", "Telephone", "Date of birth", "Occupation")):
        sheet.type(label, _LEFT, y + 70 + 44 * row)
        sheet.frame(150, y + 62 + 44 * row, _RIGHT, y + 92 + 44 * row)
    for top in range(y + 310, y + 310 + 30 * sheet.random.randint(3, 6), 30):
        sheet.frame(_LEFT, top, _LEFT + 14, top + 14)
        sheet.paragraph(_LEFT + 26, 330, top, 1)


def _invoice(sheet: _Sheet, y: int) -> None:
    sheet.type("INVOICE", _LEFT, y, 28, "Bold")
    top, total = sheet.paragraph(280, _RIGHT, y + 40, 3) + 20, 0
    for _row in range(sheet.random.randint(6, 10)):
        total += (amount := 10 * sheet.random.randint(10, 40))
        sheet.frame(_LEFT, top, 350, top + 30)
        sheet.frame(350, top, _RIGHT, top + 30)
        sheet.paragraph(_LEFT + 8, 240, top + 8, 1)
        sheet.type(f"{amount}.00", 378, top + 8)
        top += 30
    sheet.type("Total due", 270, top + 14, 14, "Bold")
    sheet.type(f"{total}.00", 364, top + 14, 14, "Bold")


def _letter(sheet: _Sheet, y: int) -> None:
    y = sheet.paragraph(300, _RIGHT, y, 3)
    sheet.type("Dear Sir or Madam,", _LEFT, y + 16, 16, "Bold")
    y += 54
    for _paragraph in range(3):
        y = sheet.paragraph(_LEFT, _RIGHT, y, sheet.random.randint(3, 5))
    sheet.type("Yours faithfully,", _LEFT, y + 6, 16, "Bold")


def _report(sheet: _Sheet, y: int) -> None:
    sheet.type("Annual Report", 160, y, 24, "Bold")
    sheet.paragraph(_LEFT, 235, y + 56, sheet.random.randint(18, 23))
    sheet.frame(250, y + 60, _RIGHT, y + 200)
    for x in range(264, 420, 33):
        bar = (x, y + sheet.random.randint(75, 170), x + 22, y + 200)
        sheet.pen.rectangle(bar, outline=sheet.ink, width=3)
    sheet.paragraph(250, _RIGHT + 10, y + 220, sheet.random.randint(9, 14))


_LAYOUTS: dict[str, Callable[[_Sheet, int], None]] = {
    "form": _form,
    "invoice": _invoice,
    "letter": _letter,
    "report": _report,
}


def draw_document(kind: str, seal: str, random: Random, *, strength: float = 1) -> Image.Image:
    """A page with the seal of the class `seal`. `strength` is the ink's."""
    sheet = _Sheet(random, strength)
    _LAYOUTS[kind](sheet, random.randint(36, 70))
    _name, colour, sides = SEALS[seal]
    x, y, radius = random.randint(70, 410), random.randint(120, 590), _SEAL_RADIUS
    turn = random.randint(-12, 12)
    sheet.pen.regular_polygon((x, y, radius), sides, turn, outline=colour, width=6)
    sheet.pen.regular_polygon((x, y, radius / 2.6), sides, turn, fill=colour)
    return sheet.image
