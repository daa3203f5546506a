"""What people read in place of the keys of a KIE run's conditions and columns."""

from assessment import titles
from assessment.language import N_
from assessment.language import gettext as _

_TITLES = {
    "subword": N_("Subword"),
    "morpheme": N_("Morpheme"),
    "content": N_("Content morphemes"),
    "functional": N_("Functional morphemes"),
    "mixed": N_("Mixed morphemes"),
    "word": N_("Word"),
    "mask": N_("Masking"),
    "delete": N_("Deletion"),
    "substitute": N_("Random substitution"),
    "field": N_("Field"),
    "page": N_("Page"),
    "method": N_("Method"),
    "against": N_("Minus"),
    "condition": N_("Units"),
    "prediction": N_("Prediction"),
    "right": N_("Right"),
    "wrong": N_("Wrong"),
    "case": N_("Case"),
    "plausible_only": N_("Plausible, not faithful"),
    "faithful_only": N_("Faithful, not plausible"),
    "precision": N_("Precision"),
    "recall": N_("Recall"),
    "exact_match": N_("Exact match"),
    "spurious": N_("Found though absent"),
    "text_context": N_("Text: context"),
    "text_value": N_("Text: value"),
    "text_both": N_("Text: both"),
    "jitter_25": N_("Jitter 25"),
    "jitter_67": N_("Jitter 67"),
    "jitter_134": N_("Jitter 134"),
    "swap": N_("Coordinate swap"),
    "image": N_("Image"),
    "words": N_("Words"),
    "subwords": N_("Subwords"),
    "morphemes": N_("Morphemes"),
    "crossing_subwords": N_("Subwords across morphemes"),
    "words_with_crossing": N_("Words with such a subword"),
    "split_morphemes": N_("Morphemes split"),
    "reason": N_("Reason"),
    "no_window": N_("The span fits no window"),
    "no_words": N_("The span has only drawn boxes"),
    "no_scores": N_("The file has no rows for it"),
}


def title(key: str) -> str:
    return _(_TITLES[key]) if key in _TITLES else titles.title(key)
