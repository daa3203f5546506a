"""Pages, messages and reports follow the browser's language."""

from contextlib import ExitStack

from flask import Flask, g, request
from flask_babel import Babel, get_locale

from annotator.translations import LANGUAGES, speaking
from assessment.language import translation_notice


def _preferred() -> str:
    # Werkzeug ranks any exact match above a regional one, so "ko-KR, en;q=0.5" would get English.
    spoken = (tag.partition("-")[0].lower() for tag, weight in request.accept_languages if weight)
    return next((language for language in spoken if language in LANGUAGES), LANGUAGES[0])


def follow_browser_language(app: Flask) -> None:
    Babel(app, locale_selector=_preferred)
    app.jinja_env.globals.update(get_locale=get_locale, translation_notice=translation_notice)
    app.jinja_env.policies["ext.i18n.trimmed"] = True

    @app.before_request
    def begin() -> None:
        g.language = ExitStack()
        g.language.enter_context(speaking(_preferred()))

    @app.teardown_request
    def end(_error: BaseException | None) -> None:
        if language := g.pop("language", None):
            language.close()
