"""Which layers of a model can be explained, and by which methods."""

from dataclasses import dataclass

from torch import Tensor, nn

from xai_core.engine.inference import as_batch
from xai_core.engine.settings import INPUT
from xai_core.engine.tracing import Trace
from xai_core.segmentation.catalogue import LAYER_METHODS


@dataclass(frozen=True)
class Layer:
    name: str
    kind: str
    shape: tuple[int, ...]
    """The output's (channels, height, width) for the image given."""
    refused: dict[str, str]
    """For each method that would not be right here, why."""


def list_layers(model: nn.Module, image: Tensor) -> list[Layer]:
    """The input and every layer that gives one image-like output, in the order they finish."""
    kinds = {name: type(module).__name__ for name, module in model.named_modules() if name}
    kinds[INPUT] = "image"
    trace = Trace(model, as_batch(model, image), layers=kinds, methods=[])
    layers = []
    for name in trace.order:
        if not trace.taps[name].problem and trace.audit.reaches(name):
            reasons = {method: trace.refusal(method, name) for method in LAYER_METHODS}
            refused = {method: reason for method, reason in reasons.items() if reason}
            layers.append(Layer(name, kinds[name], trace.taps[name].shape, refused))
    return layers
