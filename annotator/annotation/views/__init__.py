"""The pages of an annotation study, for its owners, annotators and adjudicators."""

from annotator.annotation.views import designing, editing, overview
from annotator.annotation.views.routes import blueprint

__all__ = ["blueprint", "designing", "editing", "overview"]
