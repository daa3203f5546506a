"""The language of errors, warnings and reports."""

import os
from contextlib import AbstractContextManager

from annotator import translations
from annotator.core.errors import UserError
from assessment.language import gettext as _


def speak(language: str) -> None:
    """From now on, write in this language, "en" or "ko". Commands that a cell runs follow it."""
    translations.speak(_known(language))
    os.environ["BLINDMARK_LANGUAGE"] = language


def speaking(language: str) -> AbstractContextManager[None]:
    """Inside the block, errors, warnings and reports are written in this language."""
    return translations.speaking(_known(language))


def _known(language: str) -> str:
    if language not in translations.LANGUAGES:
        known = ", ".join(translations.LANGUAGES)
        raise UserError(
            _("language: “%(language)s” is not one of %(known)s.", language=language, known=known)
        )
    return language
