"""The project's one way from a file or an upload to text."""

import json
from pathlib import Path

from assessment.errors import AssessmentError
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
    """As `decode`, with the name of the encoding that was used.

    Without `encoding` it is Unicode, by JSON's rule. A code page is never guessed, since the same
    bytes are “Größe” in one and Korean in another.
    """
    encoding = encoding or json.detect_encoding(data).removesuffix("-sig").upper()
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise _not_text(name, encoding) from None
    except (LookupError, ValueError):
        raise AssessmentError(
            _("%(name)s: %(encoding)s is not a known encoding.", name=name, encoding=encoding),
            "encoding",
        ) from None
    if "\0" in text:
        raise _not_text(name, encoding)
    if not text or text.isspace():
        raise AssessmentError(_("%(name)s is empty.", name=name))
    return text, encoding


def _not_text(name: str, encoding: str) -> AssessmentError:
    message = _(
        "%(name)s is not text in %(encoding)s. Save it as UTF-8 (in Excel, “CSV UTF-8”), or give "
        "its encoding: cp949 from Korean Windows, cp1252 from Western.",
        name=name,
        encoding=encoding,
    )
    return AssessmentError(message, "encoding")
