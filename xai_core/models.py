"""Handling any torch model: where it runs, its hash, and holding it still while it is explained."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch
from torch import nn


def best_device() -> torch.device:
    """The GPU when there is one."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def frozen(model: nn.Module) -> Iterator[None]:
    """No dropout, and nothing kept for the weights' gradients, until the block ends."""
    with ExitStack() as undo:
        for module in model.modules():
            if module.training:
                undo.callback(setattr, module, "training", True)
                module.training = False
        for parameter in model.parameters():
            if parameter.requires_grad:
                undo.callback(parameter.requires_grad_, True)
                parameter.requires_grad_(False)
        yield


def model_hash(module: nn.Module) -> str:
    """SHA-256 of the layers and weights, the same on any device and in any memory layout."""
    digest = hashlib.sha256()
    for name, layer in module.named_modules():
        digest.update(f"{name}:{type(layer).__name__}({layer.extra_repr()})\n".encode())
    for name, value in module.state_dict().items():
        digest.update(f"{name}:{value.dtype}{list(value.shape)}\n".encode())
        digest.update(value.cpu().contiguous().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()
