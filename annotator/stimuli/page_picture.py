"""The page under a stimulus, drawn afresh so that nothing in its bytes tells where it came from."""

import io
from functools import lru_cache

from PIL import Image
from sqlalchemy.orm import Session

from annotator.core.home import Home, home_of
from annotator.formats.images import contained
from annotator.pages.tables import Page
from annotator.runs.tables import Explanation

#: Pictures are kept in memory only, so that nothing of a deleted study stays behind.
KEPT = 256
_PAGE_SIDE = 2400
_LEGIBLE_SIDE = 900


def page_picture(session: Session, explanation_id: int, *, enlarged: bool) -> bytes:
    """A JPEG without metadata."""
    page = session.get_one(Page, session.get_one(Explanation, explanation_id).page_id)
    return _page(home_of(session), page.image, enlarged=enlarged)


@lru_cache(maxsize=KEPT)
def _page(home: Home, name: str, *, enlarged: bool) -> bytes:
    with Image.open(home.files.path(name)) as stored:
        stored.draft("RGB", (_PAGE_SIDE, _PAGE_SIDE))
        image = stored.convert("RGB")
    image.info.clear()
    image.thumbnail((_PAGE_SIDE, _PAGE_SIDE))
    if enlarged and max(image.size) < _LEGIBLE_SIDE:
        image = contained(image, (_LEGIBLE_SIDE, _LEGIBLE_SIDE))
    return encoded(image, "JPEG", quality=90)


def encoded(image: Image.Image, kind: str, **options: object) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()
