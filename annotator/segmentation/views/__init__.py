"""The organiser's segmentation pages."""

from annotator.segmentation.views import starting
from annotator.segmentation.views.showing import blueprint

__all__ = ["blueprint", "starting"]
