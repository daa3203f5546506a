"""What the pages do for the demo: its titles follow the reader's language."""

from flask import Blueprint

from annotator.demo import names
from annotator.translations import PresetTranslator

blueprint = Blueprint("demo", __name__)
blueprint.add_app_template_filter(
    PresetTranslator(
        [names.FIELDS_TITLE, names.HEATMAPS_TITLE, names.RUBRIC_TITLE, names.SORTER_TITLE]
    ),
    "titled",
)
blueprint.add_app_template_global(lambda organiser: organiser.name == names.VISITOR, "is_demo")
