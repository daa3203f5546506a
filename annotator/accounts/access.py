"""The guard of the views that any organiser may call."""

from typing import Any

from flask import abort, current_app
from flask_login import current_user

from annotator.accounts.tables import Organiser
from annotator.web.access import guard
from annotator.web.context import db


def current_organiser() -> Organiser:
    """The signed-in organiser. Anyone else is sent to sign in."""
    if not current_user.is_authenticated:
        abort(current_app.extensions["login"].unauthorized())
    organiser: Organiser = current_user._get_current_object()
    db().info.update(actor=organiser.name, organiser_id=organiser.id)
    return organiser


def _admit_organiser(**arguments: Any) -> dict[str, Any]:
    current_organiser()
    return arguments


organiser_only = guard("organiser", _admit_organiser)
