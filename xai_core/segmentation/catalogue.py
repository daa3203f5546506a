"""The methods' names and settings, for callers that must not import torch."""

from dataclasses import dataclass

LAYER_METHODS = ("gradcam", "gradient_x_input", "deeplift", "lrp")
INPUT_ONLY = ("rise", "misure")
METHODS = (*LAYER_METHODS, *INPUT_ONLY, "random")
SCORES = ("pg", "ch", "acs", "acs_otsu")

Key = tuple[str, str, int]
"""Which map: its method, layer and class."""


@dataclass(frozen=True, kw_only=True)
class MisureSettings:
    """MiSuRe as in Table 4 of the SegClarity paper, which leaves `steps` open."""

    steps: int = 100
    dice: float = 0.9
    learning_rate: float = 0.1
    sparsity: float = 0.01
    total_variation: float = 0.001
    foreground: float = 2.0
    background: float = 1.0
