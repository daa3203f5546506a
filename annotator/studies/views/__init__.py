"""The pages that every study has."""

from annotator.studies.views import changes, joining, own, people
from annotator.studies.views.managing import blueprint

for views in (changes, joining, own, people):
    blueprint.register_blueprint(views.blueprint)

__all__ = ["blueprint"]
