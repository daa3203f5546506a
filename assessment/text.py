"""The project's one way from a file or an upload to text."""

from pathlib import Path

from charset_normalizer import from_bytes

from assessment.errors import AssessmentError
from assessment.language import gettext as _

_ENCODINGS = ["utf_8", "utf_16", "cp949", "cp1252"]
_MEGABYTE = 2**20


def read_bytes(path: Path, *, name: str | None = None, limit: int = 256 * _MEGABYTE) -> bytes:
    """A file of more than `limit` bytes is refused unread."""
    name = name or str(path)
    try:
        if path.stat().st_size <= limit:
            return path.read_bytes()
    except FileNotFoundError:
        raise AssessmentError(_("%(name)s: there is no such file.", name=name)) from None
    except OSError as error:
        raise AssessmentError(
            _("%(name)s cannot be read: %(cause)s.", name=name, cause=error.strerror)
        ) from None
    most = limit // _MEGABYTE
    raise AssessmentError(
        _("%(name)s is over the limit of %(limit)d MB. Split it.", name=name, limit=most)
    )


def read_text(path: Path, *, encoding: str | None = None) -> str:
    return decode(read_bytes(path), name=str(path), encoding=encoding)


def decode(data: bytes, *, name: str, encoding: str | None = None) -> str:
    """The text of `data` without its byte-order mark. `name` is the file's name, for messages."""
    text = _decode_as(data, name, encoding) if encoding else detect(data, _ENCODINGS)
    if text is None or "\0" in text:
        raise AssessmentError(
            _(
                "%(name)s is not text in UTF-8, UTF-16, CP949 or CP1252. "
                "Save it as UTF-8, or name its encoding.",
                name=name,
            ),
            "encoding",
        )
    text = text.removeprefix("\ufeff")
    if not text.strip():
        raise AssessmentError(_("%(name)s is empty.", name=name))
    return text


def detect(data: bytes, encodings: list[str]) -> str | None:
    """The text in whichever of `encodings` fits, the multi-byte ones first."""
    # Judged by a sample, short Korean and tables of ✓ and × lose to their own mojibake, so the
    # library is given none, and goes by validity alone.
    match = from_bytes(
        data, cp_isolation=encodings, steps=1, chunk_size=0, preemptive_behaviour=False
    ).best()
    return None if match is None else str(match)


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
