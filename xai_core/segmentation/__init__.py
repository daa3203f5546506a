"""Explanations of semantic segmentation models and their metrics, after the SegClarity paper.

Names load on first use, so that torch is imported only by those who need it.
"""

from importlib import import_module
from typing import Any

_NAMES = {
    "segmentation.metrics.accuracy": ("confusion", "segmentation_scores"),
    "engine.catalogue": ("METHODS", "MisureSettings", "RiseSettings"),
    "segmentation.models.checkpoints": ("Checkpoint", "checkpoint_bytes", "load_checkpoint"),
    "segmentation.classes": ("IGNORE", "ClassList"),
    "segmentation.metrics.faithfulness": ("infidelity", "max_sensitivity"),
    "engine.inference": ("predict",),
    "engine.layers": ("Layer", "list_layers"),
    "segmentation.models.loading": ("LoadedModel", "load_model", "model_hash"),
    "segmentation.masks": ("decode_mask",),
    "segmentation.occlusion": ("PatchEffect", "patch_analysis"),
    "maps.postprocess": ("clip", "enlarge", "normalise", "otsu"),
    "segmentation.models.preprocessing": ("Preprocessing",),
    "segmentation.metrics.scoring": ("ClippedMap", "Scorer", "Scores"),
    "engine.sweep": ("Sweep", "explain"),
    "segmentation.models.training": ("Example", "train"),
    "segmentation.models.weights": ("load_weights",),
    "segmentation.models.unet": ("UNet", "build_unet"),
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"xai_core.{_MODULES[name]}"), name)
