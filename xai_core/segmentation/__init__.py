"""Explanations of semantic segmentation models and their metrics, after the SegClarity paper.

Names load on first use, so that torch is imported only by those who need it.
"""

from importlib import import_module
from typing import Any

_NAMES = {
    "accuracy": ("confusion", "segmentation_scores"),
    "catalogue": ("METHODS", "MisureSettings", "RiseSettings"),
    "checkpoints": ("Checkpoint", "checkpoint_bytes", "load_checkpoint"),
    "classes": ("IGNORE", "ClassList"),
    "faithfulness": ("infidelity", "max_sensitivity"),
    "inference": ("predict",),
    "layers": ("Layer", "list_layers"),
    "loading": ("LoadedModel", "load_model", "model_hash"),
    "masks": ("decode_mask",),
    "occlusion": ("PatchEffect", "patch_analysis"),
    "postprocess": ("clip", "enlarge", "normalise", "otsu"),
    "preprocessing": ("Preprocessing",),
    "scoring": ("ClippedMap", "Scorer", "Scores"),
    "sweep": ("Sweep", "explain"),
    "training": ("Example", "train"),
    "weights": ("load_weights",),
    "unet": ("UNet", "build_unet"),
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
