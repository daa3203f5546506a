"""The organiser's pages of a rating study, the rater's page, and its preview."""

from annotator.rating.views import designing, previewing, working
from annotator.rating.views import overview as following
from annotator.rating.views.routes import blueprint

__all__ = ["blueprint", "designing", "following", "previewing", "working"]
