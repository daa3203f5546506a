"""Small copies of pages for lists, made when first asked for."""

from pathlib import Path

from PIL import Image

from annotator.core.files import replacing
from annotator.core.home import Home
from annotator.formats.images import open_image
from annotator.pages.tables import Page

_SIZE = (360, 480)


def thumbnail(home: Home, page: Page) -> Path:
    path = (home.cache / "thumbnails" / page.image).with_suffix(".jpg")
    if not path.exists():
        with open_image(home.files.path(page.image), name=page.name) as image:
            # A JPEG can be decoded straight to a fraction of its size.
            image.draft(None, _SIZE)
            small = image.convert("L" if image.mode in ("1", "L") else "RGB")
        small.thumbnail(_SIZE, Image.Resampling.LANCZOS)
        with replacing(path) as file:
            small.save(file, "JPEG", quality=82)
    return path
