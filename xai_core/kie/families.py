"""What differs between the families of layout models."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from xai_core.errors import XaiError
from xai_core.kie.options import Boxes
from xai_core.language import gettext as _


@dataclass(frozen=True)
class Family:
    """`counts_from_padding` marks RoBERTa's positions, which start after the padding index.

    `image_inputs` turns RGB images of 0 to 255 into the keyword that the model takes them by,
    as the family's own image processor does. `boxes` are those that its authors tune it on.
    """

    classifier: str
    counts_from_padding: bool = False
    image_inputs: Callable[[Tensor], dict[str, Tensor]] | None = None
    boxes: Boxes = "word"


_LAYOUTLMV2 = Family(
    "LayoutLMv2ForTokenClassification", image_inputs=lambda rgb: {"image": rgb.flip(1)}
)
_FAMILIES = {
    "layoutlm": Family("LayoutLMForTokenClassification"),
    "lilt": Family("LiltForTokenClassification", counts_from_padding=True, boxes="segment"),
    "layoutlmv2": _LAYOUTLMV2,
    "layoutxlm": _LAYOUTLMV2,
    "layoutlmv3": Family(
        "LayoutLMv3ForTokenClassification",
        counts_from_padding=True,
        image_inputs=lambda rgb: {"pixel_values": rgb / 127.5 - 1},
        boxes="segment",
    ),
}


def family_of(model_type: str, *, name: str) -> Family:
    if model_type not in _FAMILIES:
        raise XaiError(
            _(
                "%(name)s: a %(kind)s model does not read word boxes. Use LayoutLM, LiLT, "
                "LayoutLMv2, LayoutXLM or LayoutLMv3.",
                name=name,
                kind=model_type,
            )
        )
    return _FAMILIES[model_type]
