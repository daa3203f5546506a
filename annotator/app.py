"""The application factory."""

from importlib.resources import files
from types import TracebackType

from flask import Flask, request
from werkzeug.local import LocalProxy

from annotator.accounts.sessions import manage_sign_ins
from annotator.core import features
from annotator.core.home import Home
from annotator.web.access import require_declared_access
from annotator.web.context import close_session
from annotator.web.failures import handle_failures
from annotator.web.languages import follow_browser_language
from annotator.web.protections import protect


class WebApplication(Flask):
    def log_exception(
        self, exc_info: tuple[type, BaseException, TracebackType] | tuple[None, None, None]
    ) -> None:
        # Flask would log the path, which can hold a link's token.
        self.logger.error("Exception in %s", request.endpoint, exc_info=exc_info)


def create_app(home: Home) -> Flask:
    app = WebApplication(
        "annotator",
        template_folder=str(files("annotator.templates")),
        static_folder=str(files("annotator.static")),
    )
    app.extensions["home"] = home
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    # Every template has the macros. They load on first use, when all of their globals are set.
    app.jinja_env.globals["ui"] = LocalProxy(
        lambda: app.jinja_env.get_template("macros.html").module
    )
    app.teardown_appcontext(close_session)
    follow_browser_language(app)
    protect(app, home.secret_key)
    manage_sign_ins(app)
    handle_failures(app)
    for views in features.import_all("views"):
        app.register_blueprint(views.blueprint)
    require_declared_access(app)
    return app
