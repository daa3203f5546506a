"""The pages of an annotation study, for its owners, annotators and adjudicators."""

from annotator.annotation.views import adding, designing, editing, overview
from annotator.annotation.views.routes import blueprint

__all__ = ["adding", "blueprint", "designing", "editing", "overview"]
