"""The layers of a classifier at which Grad-CAM can be taken, and the usual one."""

from collections.abc import Collection

from torch import Tensor, nn

from xai_core.engine.inference import as_batch
from xai_core.engine.tracing import Trace
from xai_core.errors import XaiError
from xai_core.language import gettext as _


def list_layers(model: nn.Module, image: Tensor) -> dict[str, tuple[int, ...]]:
    """The (channels, height, width) of each layer with a grid of cells, as they finish."""
    return _grids(_survey(model, image))


def gradcam_layer(model: nn.Module, image: Tensor) -> str:
    """The last grid of cells that bears on the logits; among tokens, the last normalisation.

    A ViT reads only its class token from the last block, so this is that block's first norm.
    """
    survey = _survey(model, image)
    names = list(reversed(_grids(survey)))
    patches = [name for name in names if survey.taps[name].is_patches]
    if names and names[0] in patches:
        norms = [name for name in patches if "Norm" in type(model.get_submodule(name)).__name__]
        names = norms + patches + names
    for name in names:
        if name not in patches or _is_read(model, image, name):
            return name
    raise XaiError(_("Grad-CAM finds no layer with a grid of cells in this model."))


def _is_read(model: nn.Module, image: Tensor, layer: str) -> bool:
    """Whether the layer's patches, and not only its class token, reach the logits."""
    trace, pair = _trace(model, image, [layer], ["gradcam"]), ("gradcam", layer)
    return bool(trace.maps([pair], int(trace.logits.argmax()), image.new_ones(()), 1)[pair].any())


def _survey(model: nn.Module, image: Tensor) -> Trace:
    return _trace(model, image, [name for name, _module in model.named_modules() if name], [])


def _trace(model: nn.Module, image: Tensor, layers: Collection[str], methods: list[str]) -> Trace:
    return Trace(model, as_batch(model, image), layers=layers, methods=methods, dims=2)


def _grids(trace: Trace) -> dict[str, tuple[int, ...]]:
    taps = [trace.taps[name] for name in trace.order if not trace.refusal("gradcam", name)]
    # Inside attention, (1, heads, tokens, …) passes for channels, rows and columns.
    tokens = {tap.tokens for tap in trace.taps.values()}
    grids = (tap for tap in taps if tap.is_patches or tap.shape[1] not in tokens)
    return {tap.layer: tap.shape for tap in grids if tap.shape[1:] != (1, 1)}
