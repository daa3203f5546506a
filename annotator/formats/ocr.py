"""Words for a scan that has none, from Tesseract if it is installed."""

import os
import re
import shutil
import subprocess
import tempfile
from collections import deque
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

from annotator.core.errors import UserError
from annotator.formats.readers import tsv
from annotator.formats.readers.file_page import FilePage, WordLimitError, clean
from annotator.formats.words import Word, hull
from assessment.language import gettext as _

INSTALL_COMMANDS = (
    "apt install tesseract-ocr tesseract-ocr-kor",
    "brew install tesseract tesseract-lang",
    "winget install UB-Mannheim.TesseractOCR",
)
_SECONDS_A_PAGE = 300
# The default layout analysis takes sparse lines of a form for pictures, and drops them.
_OPTIONS = "-c tessedit_create_tsv=1 --psm 4"
_HANGUL = re.compile("[가-힣]")


def installed_languages() -> list[str]:
    """Empty if Tesseract is not there."""
    if not (program := shutil.which("tesseract")):
        return []
    # pytesseract's own list leaves out scripts and the models that people train and name.
    listing = subprocess.run([program, "--list-langs"], capture_output=True, text=True, check=False)
    return [name for name in listing.stdout.splitlines()[1:] if name != "osd"]


def not_installed() -> str:
    """The words that lead up to `INSTALL_COMMANDS`."""
    return _(
        "Tesseract is not installed, so scans without a word file have no words. Annotators can "
        "still draw boxes. To read such scans, install it with one of these and import them again:"
    )


def how_to_install() -> str:
    return f"{not_installed()} {', '.join(INSTALL_COMMANDS)}."


def choose_languages(asked: str | None, *, use: bool = True) -> str | None:
    """Check languages such as `kor+eng`. By default, whichever of these two are installed."""
    if not use:
        return None
    installed = installed_languages()
    if not asked:
        return (
            "+".join([code for code in ("kor", "eng") if code in installed] or installed[:1])
            or None
        )
    if not installed:
        raise UserError(how_to_install())
    if missing := [code for code in asked.split("+") if code not in installed]:
        message = _(
            "Tesseract has no language %(missing)s here. It has %(installed)s.",
            missing=", ".join(missing),
            installed=", ".join(installed),
        )
        raise UserError(message)
    return asked


def recognise(image: bytes, *, languages: str, name: str) -> FilePage:
    """Read a PNG or JPEG."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "page")
        path.write_bytes(image)
        try:
            _tesseract().run_tesseract(
                str(path), str(path), "txt", languages, _OPTIONS, timeout=_SECONDS_A_PAGE
            )
            table, text = (path.with_suffix(kind).read_text("utf-8") for kind in (".tsv", ".txt"))
            page = next(iter(tsv.read(table)), FilePage())
        except RuntimeError as error:
            message = _("Tesseract could not read %(name)s: %(cause)s", name=name, cause=error)
            raise UserError(message) from None
        except WordLimitError as error:
            raise error.naming(name) from None
    page.words = list(_whole_words(page.words, clean(text).split()))
    return page


def _whole_words(pieces: list[Word], spaced: list[str]) -> Iterator[Word]:
    """Tesseract's table cuts Korean words into syllables. Its plain text has the real spaces."""
    left = deque(piece for piece in pieces if piece.text)
    for text in spaced:
        taken: list[Word] = []
        while left and text.startswith("".join(piece.text for piece in [*taken, left[0]])):
            taken.append(left.popleft())
        if taken and _HANGUL.search(text):
            yield Word("".join(piece.text for piece in taken), hull(piece.box for piece in taken))
        else:
            yield from taken
    yield from left


@cache
def _tesseract() -> ModuleType:
    # Imported late because it loads pandas.
    from pytesseract import pytesseract

    # Tesseract's threads spin while they wait, which on a busy machine is many times slower.
    # The limit is for its processes alone: in ours it would hold torch to one thread.
    pytesseract.environ = {**os.environ, "OMP_THREAD_LIMIT": "1"}
    module: ModuleType = pytesseract
    return module
