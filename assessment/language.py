"""Translation of the library's sentences, into whichever language the caller has chosen."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from gettext import NullTranslations

_ENGLISH = NullTranslations()
_current = ContextVar("translations", default=_ENGLISH)


@contextmanager
def translated(translations: NullTranslations) -> Iterator[None]:
    """Write messages and reports with `translations` inside the block."""
    token = _current.set(translations)
    try:
        yield
    finally:
        _current.reset(token)


def translate_from_now(translations: NullTranslations) -> None:
    """The same with no end, for a notebook, where no block spans two cells."""
    _current.set(translations)


def current_language() -> str:
    return _current.get().info().get("language", "en")


def gettext(message: str, **values: object) -> str:
    """Translate `message` and fill its `%(name)s` places, as Flask-Babel's function does."""
    text = _current.get().gettext(message)
    return text % values if values else text


def ngettext(singular: str, plural: str, num: int, **values: object) -> str:
    return _current.get().ngettext(singular, plural, num) % {"num": num, **values}


def N_(message: str) -> str:  # noqa: N802 - the name that Babel extracts
    """Mark a constant for extraction; `gettext` translates it where it is shown."""
    return message


def translation_notice() -> str:
    """What a translated page or report must say of itself. English says nothing."""
    return "" if current_language() == "en" else gettext("This translation was made by a model.")
