"""What people read in place of the keys of the two papers' methods and metrics."""

from assessment.language import N_
from assessment.language import gettext as _

_TITLES = {
    "gradcam": "Grad-CAM",
    "gradient_x_input": N_("Gradient × Input"),
    "deeplift": "DeepLIFT",
    "lrp": "LRP",
    "rise": "RISE",
    "misure": "MiSuRe",
    "integrated_gradients": N_("Integrated Gradients"),
    "occlusion": N_("Occlusion"),
    "smoothgrad": "SmoothGrad",
    "rollout_first": N_("Rollout, first token"),
    "rollout_span": N_("Rollout, span"),
    "random": N_("Random"),
    "position_prior": N_("Position prior"),
    "infidelity": N_("Infidelity"),
    "sensitivity": N_("Max-sensitivity"),
    "deletion": N_("Deletion"),
    "insertion": N_("Insertion"),
    "pg": "PG",
    "ch": "CH",
    "acs": "ACS",
    "acs_otsu": N_("ACS, Otsu"),
}
# These may end in a size, as in "iou@5".
_SYMBOLS = {"iou": "IoU", "f1": "F1", "hit": "Hit", "comp": "COMP", "suff": "SUFF", "aopc": "AOPC"}


def title(key: str) -> str:
    """An unknown key, such as an imported method's, is its own title.

    >>> title("gradcam"), title("iou@5"), title("shap")
    ('Grad-CAM', 'IoU@5', 'shap')
    """
    symbol, at, size = key.partition("@")
    if symbol in _SYMBOLS:
        return _SYMBOLS[symbol] + at + size
    if (method := key.removesuffix("_randomised")) != key and method in _TITLES:
        return _("%(method)s, random weights", method=title(method))
    return _(_TITLES[key]) if key in _TITLES else key
