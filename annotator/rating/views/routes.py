"""The one blueprint that the rating views share."""

from flask import Blueprint

from assessment.language import gettext

blueprint = Blueprint("rating", __name__)


@blueprint.app_template_filter()
def translated(text: str) -> str:
    """A preset's words in the reader's language. An organiser's own stay as they are, as text."""
    return text and gettext(text)


PART = "<any(page, positive, negative, outline):part>"
