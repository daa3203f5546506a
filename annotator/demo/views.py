"""What the pages do for the demo: translate its titles, and tell what was planted."""

from flask import Blueprint

from annotator.demo import names
from annotator.translations import PresetTranslator

blueprint = Blueprint("demo", __name__)
blueprint.add_app_template_filter(PresetTranslator(names.TITLES), "titled")
blueprint.app_context_processor(lambda: {"demo": names})
blueprint.add_app_template_global(lambda organiser: organiser.name == names.VISITOR, "is_demo")
