"""The one blueprint that the rating views share."""

from flask import Blueprint

from annotator.rating.designs import translate_preset

blueprint = Blueprint("rating", __name__)
blueprint.add_app_template_filter(translate_preset, "translated")

PART = "<any(page, positive, negative, outline):part>"
