"""Explanations of image classifiers, and their deletion and insertion curves."""

from xai_core.exports import on_first_use

_NAMES = {
    "classification.catalogue": ("METHODS", "MethodSettings"),
    "classification.faithfulness": ("Curves", "curves"),
    "classification.layers": ("gradcam_layer", "list_layers"),
    "classification.loading": ("load_classifier",),
    "classification.network": ("predict",),
    "classification.sweep": ("ClassSweep", "explain"),
    "engine.controls": ("randomised",),
    "loading.preprocessing": ("Preprocessing",),
    "loading.sources": ("LoadedModel",),
}
__all__, __getattr__ = on_first_use(__name__, _NAMES)
