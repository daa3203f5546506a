"""The organiser's pages for classifiers."""

from annotator.classification.views import importing, starting
from annotator.classification.views.showing import blueprint

__all__ = ["blueprint", "importing", "starting"]
