"""What a view reaches for: the home, the request's session, its stored files and its downloads."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from mimetypes import guess_type
from pathlib import Path
from typing import Any, TypeVar

from flask import Response, abort, current_app, flash, g, request, send_file
from sqlalchemy.orm import Session

from annotator.core.database import Base
from annotator.core.errors import USER_ERRORS, overtaken
from annotator.core.home import Home
from annotator.web.races import RACES

Row = TypeVar("Row", bound=Base)


def current_home() -> Home:
    home: Home = current_app.extensions["home"]
    return home


def db() -> Session:
    """The request's session. A view commits it; anything else is rolled back."""
    if "session" not in g:
        g.session = current_home().session("visitor")
    session: Session = g.session
    return session


def close_session(_error: BaseException | None) -> None:
    if session := g.pop("session", None):
        session.close()


def get_or_404(table: type[Row], row_id: int, **columns: object) -> Row:
    """The row, if its `columns` also hold these values."""
    row = db().get(table, row_id)
    if row is None or any(getattr(row, name) != value for name, value in columns.items()):
        abort(404)
    return row


def filled(*names: str) -> dict[str, Any]:
    """These fields of the form. One that is left blank is left out, and so keeps its default."""
    return {name: text for name in names if (text := request.form.get(name, "").strip())}


@contextmanager
def showing_errors() -> Iterator[None]:
    """Undo a form's work if it is refused, and show why on the page that is rendered next."""
    try:
        yield
    except (*USER_ERRORS, *RACES) as error:
        db().rollback()
        g.refused = overtaken() if isinstance(error, RACES) else error
        flash(str(g.refused), "error")


def send_image(path: Path) -> Response:
    """An image with no name, date or hash in its headers, which could tell a rater its origin."""
    response = Response(path.read_bytes(), mimetype=guess_type(path)[0])
    response.headers["Cache-Control"] = "private, max-age=3600"
    return response


def send_download(content: bytes, name: str) -> Response:
    # Keep Hangul, which Werkzeug encodes, and drop what no file name may hold.
    safe = "".join(char if char.isalnum() or char in " .-" else "_" for char in name)
    return send_file(io.BytesIO(content), as_attachment=True, download_name=safe)
