"""The languages that Blindmark speaks, for work that happens outside a browser's request."""

import gettext
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from assessment.language import current_language, translated

LANGUAGES = ("en", "ko")


def speaking(language: str) -> AbstractContextManager[None]:
    """Write messages and reports in `language` inside the block. English needs no catalogue."""
    folder = Path(__file__).parent
    return translated(gettext.translation("messages", folder, [language], fallback=True))


def in_every_language(write: Callable[[], str]) -> dict[str, str]:
    """A sentence to store now, for `in_current_language` to show to whoever reads it later."""
    versions = {}
    for language in LANGUAGES:
        with speaking(language):
            versions[language] = write()
    return versions


def in_current_language(versions: dict[str, str]) -> str:
    return versions.get(current_language(), versions[LANGUAGES[0]])
