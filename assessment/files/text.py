"""The project's one way from a file or an upload to text."""

import codecs
from contextlib import suppress
from pathlib import Path

from assessment.errors import AssessmentError
from assessment.files.code_pages import usual_readings
from assessment.language import gettext as _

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
    if not encoding and data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "UTF-16"
    text, encoding = (_decode_as(data, name, encoding), encoding) if encoding else _read(data, name)
    if "\0" in text:
        raise _not_text(name)
    text = text.removeprefix("\ufeff")
    if not text or text.isspace():
        raise AssessmentError(_("%(name)s is empty.", name=name))
    return text, encoding


def _read(data: bytes, name: str) -> tuple[str, str]:
    with suppress(UnicodeError):
        return data.decode(), "UTF-8"
    if b"\0" in data:
        raise _not_text(name)
    if len(readings := usual_readings(data)) != 1:
        message = _(
            "%(name)s could be read in several encodings. Save it as UTF-8 (in Excel, “CSV "
            "UTF-8”), or name its encoding: cp1252 from Western Windows, cp949 from Korean, gbk "
            "from Chinese, cp1251 from Russian.",
            name=name,
        )
        raise AssessmentError(message, "encoding")
    [(encoding, text)] = readings.items()
    return text, encoding


def _not_text(name: str) -> AssessmentError:
    message = _(
        "%(name)s is not text in UTF-8, UTF-16, CP949 or CP1252. "
        "Save it as UTF-8, or name its encoding.",
        name=name,
    )
    return AssessmentError(message, "encoding")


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
