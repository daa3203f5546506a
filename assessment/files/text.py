"""The project's one way from a file or an upload to text."""

import math
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from assessment.errors import AssessmentError
from assessment.language import gettext as _

# Left unrestricted, the library reads short CP949 tables as Japanese.
_ENCODINGS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "euc_kr": "CP949",
    "cp949": "CP949",
    "cp1252": "CP1252",
}
# Other text is hardly ever valid in these by accident, so one Korean word in a file settles it.
_TELLING = ("utf_8", "euc_kr")
# A CP949 character outside any Latin word. “Größe” has one inside.
_FREE_CHARACTER = re.compile(r"[^\0-\x7f](?<![A-Za-z].)(?![A-Za-z])")
# In CP1252: a word of nothing but accents, or four in a row, as Russian and Japanese come out.
_FOREIGN = re.compile(r"\b[À-ÖØ-ÿ]{2,}\b|[‚ƒˆ‰Š‹ŒÀ-ÖØ-ÿ][^\0-\x7f]{3}")
_MEGABYTE = 2**20


def read_bytes(path: Path, *, name: str | None = None, limit: int = 256 * _MEGABYTE) -> bytes:
    """A file of more than `limit` bytes is refused unread."""
    name = name or str(path)
    try:
        check_bytes(path.stat().st_size, name=name, limit=limit)
        return path.read_bytes()
    except FileNotFoundError:
        raise AssessmentError(_("%(name)s: there is no such file.", name=name)) from None
    except OSError as error:
        raise AssessmentError(
            _("%(name)s cannot be read: %(cause)s.", name=name, cause=error.strerror)
        ) from None


def check_bytes(size: int, *, name: str, limit: int) -> None:
    if size > limit:
        most = limit // _MEGABYTE
        raise AssessmentError(
            _("%(name)s is over the limit of %(limit)d MB. Split it.", name=name, limit=most)
        )


def read_text(path: Path, *, encoding: str | None = None) -> str:
    return decode(read_bytes(path), name=str(path), encoding=encoding)


def decode(data: bytes, *, name: str, encoding: str | None = None) -> str:
    """The text of `data` without its byte-order mark. `name` is the file's name, for messages."""
    return decode_named(data, name=name, encoding=encoding)[0]


def decode_named(data: bytes, *, name: str, encoding: str | None = None) -> tuple[str, str]:
    """As `decode`, with the name of the encoding that was used."""
    text = None
    if encoding:
        text = _decode_as(data, name, encoding)
    elif (match := _match(data, _ENCODINGS)) is not None:
        text, fitting = str(match), match.could_be_from_charset
        encoding = next((_ENCODINGS[known] for known in _ENCODINGS if known in fitting), "UTF-8")
        _check_plausible(text, name, encoding)
    if text is None or not encoding or "\0" in text:
        raise AssessmentError(
            _(
                "%(name)s is not text in UTF-8, UTF-16, CP949 or CP1252. "
                "Save it as UTF-8, or name its encoding.",
                name=name,
            ),
            "encoding",
        )
    text = text.removeprefix("\ufeff")
    if not text or text.isspace():
        raise AssessmentError(_("%(name)s is empty.", name=name))
    return text, encoding


def detect(data: bytes, encodings: Iterable[str]) -> str | None:
    match = _match(data, encodings)
    return None if match is None else str(match)


def _match(data: bytes, encodings: Iterable[str]) -> CharsetMatch | None:
    # A table of ✓ and × looks like noise to the library, so noise disqualifies nothing.
    matches = from_bytes(
        data, cp_isolation=list(encodings), threshold=math.inf, preemptive_behaviour=False
    )
    return min(
        matches,
        key=lambda m: [name not in m.could_be_from_charset for name in _TELLING],
        default=None,
    )


def _is_korean(text: str) -> bool:
    """Chinese in GBK is valid CP949 too, and a third of it comes out as hanja."""
    sample = [match[0] for match in islice(_FREE_CHARACTER.finditer(text), 1000)]
    hanja = sum("\u4e00" <= character <= "\u9fff" for character in sample)
    return hanja < len(sample) / 5


def _check_plausible(text: str, name: str, encoding: str) -> None:
    is_foreign = encoding == "CP1252" and _FOREIGN.search(text[:_MEGABYTE])
    if is_foreign or (encoding == "CP949" and not _is_korean(text)):
        message = _(
            "%(name)s could be read in several encodings. Save it as UTF-8 (in Excel, “CSV "
            "UTF-8”), or name its encoding: cp1252 from Western Windows, cp949 from Korean, gbk "
            "from Chinese, cp1251 from Russian.",
            name=name,
        )
        raise AssessmentError(message, "encoding")


def _decode_as(data: bytes, name: str, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except LookupError:
        raise AssessmentError(
            _("%(name)s: %(encoding)s is not a known encoding.", name=name, encoding=encoding)
        ) from None
    except UnicodeError:
        raise AssessmentError(
            _("%(name)s is not encoded in %(encoding)s.", name=name, encoding=encoding)
        ) from None
