"""The pages that every study has."""

from annotator.studies.views import joining, people
from annotator.studies.views.managing import blueprint

blueprint.register_blueprint(people.blueprint)
blueprint.register_blueprint(joining.blueprint)

__all__ = ["blueprint"]
