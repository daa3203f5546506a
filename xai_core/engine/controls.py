"""Controls: noise that knows nothing of the model, and a model that knows nothing of the data."""

import copy
import zlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from xai_core.engine.steps import Function, Interceptor
from xai_core.maps.control import smooth_noise

_SPREAD = 0.02  # As transformers start their tokens and position embeddings.


class NoiseControl:
    """Smooth noise for one image. Raters would learn a control that repeats on every page."""

    def __init__(self, batch: Tensor, seed: int) -> None:
        self._batch, self._seed = batch, seed

    @cached_property
    def _fingerprint(self) -> int:
        return zlib.crc32(self._batch.float().cpu().numpy().tobytes())

    def map(self, shape: Sequence[int], layer: str, index: int) -> Tensor:
        seed = (self._seed, self._fingerprint, zlib.crc32(layer.encode()), index)
        return torch.from_numpy(smooth_noise(shape, seed)).to(self._batch.dtype)


class _Detaching(Interceptor):
    """Lets `deepcopy` pass an activation that a model has kept, with its graph, from a pass."""

    def run(self, func: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **kwargs)


@torch.inference_mode(False)
def randomised(model: nn.Module, seed: int = 0) -> nn.Module:
    """A copy with every weight drawn afresh, as in Adebayo et al.'s sanity check.

    A layer starts as it would before training. Weights that no layer starts are normal noise.
    """
    device = next(model.parameters(), torch.empty(0)).device
    # Drawn on the CPU and in the plain layout, so that a seed gives the same weights anywhere.
    with torch.no_grad(), _Detaching():
        fresh = copy.deepcopy(model).cpu()
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.default_generator.manual_seed(seed % 2**63)
        for parameter in fresh.parameters():
            parameter.data = _SPREAD * torch.randn(parameter.shape, dtype=parameter.dtype)
        for module in fresh.modules():
            if callable(reset := getattr(module, "reset_parameters", None)):
                reset()
    return fresh.to(device)
