"""What to train and what to measure. The defaults are KoDocXAI's (§3.3, §3.5) unless noted."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Literal

from xai_core.errors import XaiError
from xai_core.language import gettext as _

METHODS = (
    "integrated_gradients",
    "gradient_x_input",
    "occlusion",
    "rollout_first",
    "rollout_span",
    "random",
    "position_prior",
)
CONTROLS = ("random", "position_prior")
LEVELS = ("subword", "morpheme", "word")
STRATEGIES = ("mask", "delete", "substitute")
Boxes = Literal["word", "segment"]
"""Whether a token gets its word's box, or that of the run of words around it."""
BOXES_KEY = "blindmark_boxes"  # in a checkpoint's config.json
KS = (1, 3, 5, 10)
JITTERS = (25, 67, 134)
NO_MECAB = (
    "Morphemes need python-mecab-ko, which is not installed (it has no wheel for Python 3.13). "
    "Install it under Python 3.11 or 3.12, or use the subword and word levels."
)


def available_levels() -> tuple[str, ...]:
    return LEVELS if find_spec("mecab") else ("subword", "word")


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """How explanations are made and scored.

    `protect` keeps the gold span out of faithfulness masking. `budgets` adds COMP and SUFF at
    shares of the window's characters. `dilation` grows the reference's boxes, as a share.
    `rivals` also explains the other values that the model could have given.
    """

    methods: Sequence[str] = METHODS
    levels: Sequence[str] = field(default_factory=available_levels)
    steps: int = 32
    strategy: str = "mask"
    protect: bool = True
    budgets: Sequence[float] = ()
    dilation: float = 0
    rivals: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        _check_names("method", self.methods, METHODS)
        _check_names("level", self.levels, LEVELS)
        _check_names("strategy", [self.strategy], STRATEGIES)
        if not set(self.levels) <= set(available_levels()):
            raise XaiError(NO_MECAB)
        if not 1 <= self.steps <= 10_000:
            raise XaiError(_("Integrated Gradients takes from 1 to 10,000 steps."))
        if not all(0 < budget <= 1 for budget in self.budgets):
            raise XaiError(_("A character budget is a share above 0 and up to 1, such as 0.1."))
        if not 0 <= self.dilation <= 5:
            raise XaiError(_("The dilation is a share of a box's size from 0 to 5, such as 0.25."))


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How a model is fine-tuned. The paper's 3 epochs in batches of 16 need thousands of pages."""

    epochs: int = 8
    batch_size: int = 2
    learning_rate: float = 5e-5
    seed: int = 0

    def __post_init__(self) -> None:
        if self.epochs < 1 or self.batch_size < 1:
            raise XaiError(_("The number of epochs and the batch size must be at least 1."))
        if not 0 < self.learning_rate < 1:
            raise XaiError(_("The learning rate must lie between 0 and 1, such as 0.00005."))


def _check_names(kind: str, names: Collection[str], known: Sequence[str]) -> None:
    choices = ", ".join(known)
    if not names:
        raise XaiError(_("Name at least one %(kind)s of: %(choices)s.", kind=kind, choices=choices))
    for name in names:
        if name not in known:
            raise XaiError(
                _(
                    "Unknown %(kind)s %(name)r. Choose from: %(choices)s.",
                    kind=kind,
                    name=name,
                    choices=choices,
                )
            )
