"""Translation of the refusals that someone who only uses the application's pages can meet."""

from contextvars import ContextVar
from gettext import NullTranslations

#: English, unless the caller sets a catalogue.
translations = ContextVar("translations", default=NullTranslations())  # noqa: B039 - stateless


def gettext(message: str, **values: object) -> str:
    return translations.get().gettext(message) % values
