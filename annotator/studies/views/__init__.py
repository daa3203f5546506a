"""The pages that every study has."""

from annotator.studies.kinds import lifecycle
from annotator.studies.views import changes, joining, own, people
from annotator.studies.views.managing import blueprint

for views in (changes, joining, own, people):
    blueprint.register_blueprint(views.blueprint)
blueprint.add_app_template_global(lifecycle, "lifecycle")

__all__ = ["blueprint"]
