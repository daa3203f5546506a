"""The same maps from Captum alone: the benchmark's baseline and the tests' reference."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import product

import torch
from captum import attr
from captum.attr._utils.lrp_rules import EpsilonRule
from torch import Tensor, nn

from xai_core.engine.settings import INPUT
from xai_core.segmentation.catalogue import Key

_LINEAR_WITHOUT_DEFAULT_RULE = (nn.ConvTranspose2d, nn.Upsample, nn.Identity)


class Target(nn.Module):
    """The sum of one class's logits over its predicted pixels: the one output Captum explains."""

    def __init__(self, model: nn.Module, index: int, region: Tensor | None = None) -> None:
        super().__init__()
        self.model, self.index, self.region = model, index, region

    def forward(self, batch: Tensor) -> Tensor:
        logits: Tensor = self.model(batch)
        # DeepLIFT passes the image and then its baseline.
        region = logits[0].argmax(0) == self.index if self.region is None else self.region
        return (logits[:, self.index] * region).sum((1, 2))[:, None]


class Targets(nn.Module):
    """A `Target` for each image of a batch, so that Captum explains several classes in one call."""

    def __init__(self, model: nn.Module, indices: Sequence[int], labels: Tensor) -> None:
        super().__init__()
        self.model, self.indices = model, list(indices)
        self.regions = torch.stack([labels == index for index in indices])

    def forward(self, batch: Tensor) -> Tensor:
        # DeepLIFT passes the images and then their baselines.
        indices = self.indices * (len(batch) // len(self.indices))
        logits: Tensor = self.model(batch)[range(len(batch)), indices]
        return (logits.view(-1, *self.regions.shape) * self.regions).sum((2, 3)).view(-1, 1)


def _at_layers(
    target: Target | Targets, batch: Tensor, method: str, names: Sequence[str]
) -> list[Tensor]:
    layers = [target.model.get_submodule(name) for name in names]
    if method == "gradient_x_input":
        return list(attr.LayerGradientXActivation(target, layers).attribute(batch, target=0))
    if method == "lrp":
        return list(attr.LayerLRP(target, layers).attribute(batch, target=0))
    # These two have no multi-layer form.
    single = attr.LayerGradCam if method == "gradcam" else attr.LayerDeepLift
    return [single(target, layer).attribute(batch, target=0).detach() for layer in layers]


def _at_input(target: Target | Targets, batch: Tensor, method: str) -> list[Tensor]:
    if method == "gradcam":
        explainer = attr.GuidedGradCam(target, target.model.head)
    else:
        kinds = {
            "gradient_x_input": attr.InputXGradient,
            "deeplift": attr.DeepLift,
            "lrp": attr.LRP,
        }
        explainer = kinds[method](target)
    return [explainer.attribute(batch, target=0)]


def method_maps(target: Target, image: Tensor, method: str, layers: Sequence[str]) -> list[Tensor]:
    """One method's maps, at several layers together or at the input alone."""
    return [values[0] for values in batch_maps(target, image[None], method, layers)]


def batch_maps(
    target: Target | Targets, images: Tensor, method: str, layers: Sequence[str]
) -> list[Tensor]:
    """For each layer, `(images, height, width)`."""
    if method == "lrp":
        for module in target.modules():
            if isinstance(module, _LINEAR_WITHOUT_DEFAULT_RULE):
                module.rule = EpsilonRule()
    batch = images.clone().requires_grad_()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Setting (forward, )?backward hooks")
        if list(layers) == [INPUT]:
            found = _at_input(target, batch, method)
        else:
            found = _at_layers(target, batch, method, layers)
    return [values.detach().sum(1) for values in found]


def labels_of(model: nn.Module, image: Tensor) -> Tensor:
    with torch.no_grad():
        labels: Tensor = model(image[None])[0].argmax(0)
    return labels


class CaptumSweep:
    """What `explain` gives, using Captum's multi-layer forms wherever it has them."""

    def __init__(
        self, model: nn.Module, image: Tensor, *, methods: Sequence[str], layers: Sequence[str]
    ) -> None:
        self._model, self._image, self._methods, self._layers = model, image, methods, layers
        self.prediction = labels_of(model, image)
        self.targets = self.prediction.unique().tolist()

    def __iter__(self) -> Iterator[tuple[Key, Tensor]]:
        for index, method in product(self.targets, self._methods):
            target = Target(self._model, index, self.prediction == index)
            maps = method_maps(target, self._image, method, self._layers)
            for layer, values in zip(self._layers, maps, strict=True):
                yield (method, layer, index), values


def difference(ours: Tensor, theirs: Tensor) -> float:
    """The largest difference between two maps, as a share of the reference's largest value."""
    if ours.shape != theirs.shape:
        return float("inf")
    return float((ours.cpu() - theirs.cpu()).abs().max()) / (float(theirs.abs().max()) or 1)
