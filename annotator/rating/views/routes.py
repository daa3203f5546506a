"""The one blueprint that the rating views share."""

from flask import Blueprint

from annotator.rating.designs import translate_preset
from annotator.stimuli.stimulus import STIMULI

blueprint = Blueprint("rating", __name__)
blueprint.add_app_template_filter(translate_preset, "translated")
blueprint.add_app_template_global(lambda kind: STIMULI.load(kind).name, "stimulus_name")

PICTURE = "<token>/<int:place>/<part>"
