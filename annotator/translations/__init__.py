"""The languages that Blindmark speaks, for work that happens outside a browser's request."""

import gettext
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import xai_core.language
from assessment.language import current_language, translate_from_now, translated
from assessment.language import gettext as _

LANGUAGES = ("en", "ko")


@contextmanager
def speaking(language: str) -> Iterator[None]:
    """Write messages and reports in `language` inside the block. English needs no catalogue."""
    token = xai_core.language.translations.set(_catalogue(language))
    try:
        with translated(_catalogue(language)):
            yield
    finally:
        xai_core.language.translations.reset(token)


def speak(language: str) -> None:
    """Write them in `language` from now on, in this thread."""
    xai_core.language.translations.set(_catalogue(language))
    translate_from_now(_catalogue(language))


@cache
def _catalogue(language: str) -> gettext.NullTranslations:
    return gettext.translation("messages", Path(__file__).parent, [language], fallback=True)


def in_every_language(write: Callable[[], str]) -> dict[str, str]:
    """A sentence to store now, for `in_current_language` to show to whoever reads it later."""
    versions = {}
    for language in LANGUAGES:
        with speaking(language):
            versions[language] = write()
    return versions


def in_current_language(versions: dict[str, str]) -> str:
    return versions.get(current_language(), versions[LANGUAGES[0]])


class PresetTranslator:
    """Puts a preset's texts, stored in any language, into the reader's. Other text stays."""

    def __init__(self, originals: Iterable[str]) -> None:
        self._english = {
            version: original
            for original in filter(None, originals)
            for version in in_every_language(partial(_, original)).values()
        }

    def __contains__(self, text: str) -> bool:
        return text in self._english

    def __call__(self, text: str) -> str:
        return _(self._english[text]) if text in self._english else text
