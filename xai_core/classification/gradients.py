"""Methods that average the gradient over many images. Each gives `(classes, H, W)` maps."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from xai_core.classification.network import Network


def integrated_gradients(network: Network, classes: Sequence[int], *, steps: int) -> Tensor:
    """From an all-zero input, by Gauss–Legendre quadrature (Sundararajan et al., Eq. 1)."""
    image = network.image
    nodes, weights = np.polynomial.legendre.leggauss(steps)
    path = (image * (1 + node) / 2 for node in nodes.tolist())
    total = image.new_zeros(len(classes), *image.shape)
    for weight, gradients in zip(weights.tolist(), network.gradients(path, classes), strict=True):
        total.add_(gradients, alpha=weight / 2)
    return (total * image).sum(1)


def smoothgrad(
    network: Network, classes: Sequence[int], *, samples: int, noise: float, seed: int
) -> Tensor:
    """The gradient's mean magnitude over noisy copies of the image (Smilkov et al.)."""
    image = network.image
    spread = noise * float(image.max() - image.min())
    generator = torch.Generator().manual_seed(seed)
    draws = (torch.randn(image.shape, generator=generator).to(image) for _ in range(samples))
    total = image.new_zeros(len(classes), *image.shape[1:])
    for gradients in network.gradients((image + spread * draw for draw in draws), classes):
        total += gradients.abs().sum(1)
    return total / samples
