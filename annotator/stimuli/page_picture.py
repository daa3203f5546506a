"""The page under a stimulus, drawn afresh so that nothing in its bytes tells where it came from."""

import io
from functools import lru_cache

from PIL import Image, ImageDraw, ImageOps
from sqlalchemy.orm import Session

from annotator.core.home import Home, home_of
from annotator.formats.fonts import hangul_font
from annotator.pages.tables import Page
from annotator.runs.tables import Explanation
from assessment.language import gettext as _

#: Pictures are kept in memory only, so that nothing of a deleted study stays behind.
KEPT = 256
_PAGE_SIDE = 2400
_LEGIBLE_SIDE = 900


def page_picture(
    session: Session, explanation_id: int, numeral: int | None, *, enlarged: bool
) -> bytes:
    """A JPEG without metadata. With a `numeral`, it carries an attention check's instruction."""
    page = session.get_one(Page, session.get_one(Explanation, explanation_id).page_id)
    instruction = _instruction(numeral) if numeral else None
    return _page(home_of(session), page.image, instruction, enlarged=enlarged)


def paint_check(image: Image.Image, numeral: int | None) -> None:
    if numeral:
        _write(image, _instruction(numeral))


def _instruction(numeral: int) -> str:
    """All that a check asks is on the item itself, as Prolific's policy requires."""
    return _(
        "This is an attention check.\nIgnore the picture. For the\nfirst question, choose\n"
        "answer number %(numeral)d.",
        numeral=numeral,
    )


@lru_cache(maxsize=KEPT)
def _page(home: Home, name: str, instruction: str | None, *, enlarged: bool) -> bytes:
    with Image.open(home.files.path(name)) as stored:
        stored.draft("RGB", (_PAGE_SIDE, _PAGE_SIDE))
        image = stored.convert("RGB")
    image.info.clear()
    image.thumbnail((_PAGE_SIDE, _PAGE_SIDE))
    if (enlarged or instruction) and max(image.size) < _LEGIBLE_SIDE:
        image = ImageOps.contain(image, (_LEGIBLE_SIDE, _LEGIBLE_SIDE))
    if instruction is not None:
        _write(image, instruction)
    return encoded(image, "JPEG", quality=90)


def _write(image: Image.Image, text: str) -> None:
    """As large as the box allows."""
    draw, (left, top, right, bottom) = ImageDraw.Draw(image), check_box(image.size)
    draw.rectangle((left, top, right, bottom), "white", "black", max(image.size) // 200)
    *_corner, width, height = draw.textbbox((0, 0), text, hangul_font(100, weight="Bold"))
    size = max(1, int(85 * min((right - left) / width, (bottom - top) / height)))
    font, centre = hangul_font(size, weight="Bold"), (image.width / 2, image.height / 2)
    draw.text(centre, text, "black", font, anchor="mm", align="center", spacing=size / 5)


def check_box(size: tuple[int, int]) -> tuple[int, int, int, int]:
    width, height = size
    return width // 50, height // 4, width - width // 50, height - height // 4


def encoded(image: Image.Image, kind: str, **options: int) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()
