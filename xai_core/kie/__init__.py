"""Attributions for key information extraction, and KoDocXAI's metrics for them."""

from xai_core.exports import on_first_use

_NAMES = {
    "kie.corpus": ("corpus_statistics",),
    "kie.evaluation": ("evaluate",),
    "kie.forms": ("field_forms",),
    "kie.loading": ("load_tagger",),
    "kie.morphemes": ("count_units",),
    "kie.options": ("Protocol", "Recipe"),
    "kie.pages": ("Gold", "Page"),
    "kie.predictions": ("predict",),
    "kie.prior": ("mean_places",),
    "kie.ranking": ("top_words",),
    "kie.regions": ("plausibility",),
    "kie.taggers": ("Tagger",),
    "kie.training": ("fine_tune",),
}
__all__, __getattr__ = on_first_use(__name__, _NAMES)
