"""Explanations of semantic segmentation models and their metrics, after the SegClarity paper.

Names load on first use, so that torch is imported only by those who need it.
"""

from importlib import import_module
from typing import Any

_NAMES = {
    "segmentation.metrics.accuracy": ("confusion", "segmentation_scores"),
    "segmentation.catalogue": ("METHODS", "MisureSettings"),
    "engine.settings": ("RiseSettings",),
    "segmentation.models.checkpoints": ("Checkpoint", "checkpoint_bytes", "load_checkpoint"),
    "segmentation.classes": ("IGNORE", "ClassList"),
    "segmentation.metrics.faithfulness": ("infidelity", "max_sensitivity"),
    "segmentation.predictions": ("predict",),
    "segmentation.layers": ("Layer", "list_layers"),
    "segmentation.models.loading": ("LoadedModel", "load_model"),
    "models": ("model_hash",),
    "segmentation.masks": ("MaskDecoder",),
    "segmentation.occlusion": ("PatchEffect", "patch_analysis"),
    "maps.postprocess": ("ClippedMap", "clip", "enlarge", "normalise", "otsu"),
    "loading.preprocessing": ("Preprocessing",),
    "segmentation.metrics.scoring": ("Scorer", "Scores"),
    "segmentation.sweep": ("Sweep", "explain"),
    "segmentation.models.training": ("Example", "train"),
    "loading.weights": ("load_weights",),
    "segmentation.models.unet": ("UNet", "build_unet"),
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"xai_core.{_MODULES[name]}"), name)
