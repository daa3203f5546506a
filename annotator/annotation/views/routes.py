"""The one blueprint that the feature's view modules add their routes to."""

from flask import Blueprint

from annotator.annotation.design import translate_preset

blueprint = Blueprint("annotation", __name__, url_prefix="/annotation")
blueprint.add_app_template_filter(translate_preset, "guidance")
