"""Pages, messages and reports follow the browser's language."""

from contextlib import ExitStack

from flask import Flask, g, request
from flask_babel import Babel, get_locale, get_translations

from assessment.language import translated

LANGUAGES = ("en", "ko")


def _preferred() -> str:
    # Werkzeug ranks any exact match above a regional one, so "ko-KR, en;q=0.5" would get English.
    spoken = (tag[:2].lower() for tag in request.accept_languages.values())
    return next((language for language in spoken if language in LANGUAGES), LANGUAGES[0])


def follow_browser_language(app: Flask) -> None:
    Babel(app, locale_selector=_preferred)
    app.jinja_env.globals["get_locale"] = get_locale
    app.jinja_env.policies["ext.i18n.trimmed"] = True

    @app.before_request
    def begin() -> None:
        g.language = ExitStack()
        g.language.enter_context(translated(get_translations()))

    @app.teardown_request
    def end(_error: BaseException | None) -> None:
        if language := g.pop("language", None):
            language.close()
