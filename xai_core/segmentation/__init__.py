"""Explanations of semantic segmentation models and their metrics, after the SegClarity paper."""

from xai_core.exports import on_first_use

_NAMES = {
    "segmentation.metrics.accuracy": ("confusion", "segmentation_scores"),
    "segmentation.catalogue": ("METHODS", "MisureSettings"),
    "engine.settings": ("RiseSettings",),
    "segmentation.models.checkpoints": ("Checkpoint", "checkpoint_bytes", "load_checkpoint"),
    "segmentation.classes": ("IGNORE", "ClassList"),
    "segmentation.metrics.faithfulness": ("infidelity", "max_sensitivity"),
    "segmentation.predictions": ("predict",),
    "segmentation.layers": ("Layer", "list_layers"),
    "segmentation.models.loading": ("load_model",),
    "loading.sources": ("LoadedModel",),
    "models": ("model_hash",),
    "segmentation.masks": ("MaskDecoder",),
    "segmentation.occlusion": ("PatchEffect", "patch_analysis"),
    "engine.baselines": ("LastBaseline",),
    "maps.postprocess": ("ClippedMap", "clip", "enlarge", "normalise", "otsu"),
    "loading.preprocessing": ("Preprocessing",),
    "segmentation.metrics.scoring": ("Scorer", "Scores"),
    "segmentation.sweep": ("Sweep", "explain"),
    "segmentation.models.training": ("Example", "train"),
    "loading.weights": ("load_weights",),
    "segmentation.models.unet": ("UNet", "build_unet"),
}
__all__, __getattr__ = on_first_use(__name__, _NAMES)
