"""Attributions for key information extraction, and KoDocXAI's metrics for them."""

from importlib import import_module
from typing import Any

_MODULES = {
    "Gold": "pages",
    "Page": "pages",
    "Protocol": "options",
    "Recipe": "options",
    "Tagger": "taggers",
    "corpus_statistics": "corpus",
    "count_units": "morphemes",
    "evaluate": "evaluation",
    "field_forms": "forms",
    "fine_tune": "training",
    "load_tagger": "loading",
    "mean_places": "prior",
    "plausibility": "regions",
    "predict": "predictions",
    "top_words": "ranking",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that the light modules can be had without torch."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
