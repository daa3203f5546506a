"""The one blueprint that the rating views share."""

from flask import Blueprint

from assessment.design.presets import translate_preset

blueprint = Blueprint("rating", __name__)
blueprint.add_app_template_filter(translate_preset, "translated")

PART = "<any(page, positive, negative, outline):part>"
