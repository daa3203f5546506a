"""A tapped layer: it keeps its activation, and turns each passing gradient into maps at once."""

from collections.abc import Collection, Sequence

import torch
from torch import Tensor

from xai_core.engine.baselines import Baseline
from xai_core.engine.steps import notes, step
from xai_core.language import gettext as _

GRADIENT = "gradient"
"""Wanted in place of a method, it gives the passing gradient itself."""
_MOST_EXTRA_TOKENS = 8


def _token_grid(tokens: int, image: Sequence[int]) -> tuple[int, int] | None:
    """The patches' rows and columns, where only a few class or register tokens come before them."""
    grids = ((image[0] // patch, image[1] // patch) for patch in range(1, min(image) + 1))
    rows, columns = next((grid for grid in grids if grid[0] * grid[1] <= tokens), (0, 0))
    return (rows, columns) if rows and tokens - rows * columns <= _MOST_EXTRA_TOKENS else None


def _fits(size: Sequence[int], image: Sequence[int]) -> bool:
    """Whether `size` is the image's, shrunk by a power of two and rounded either way."""
    return any(
        all(abs(small - large / 2**level) < 1 for small, large in zip(size, image, strict=True))
        for level in range(6)
    )


class Tap:
    """One layer during one forward pass.

    With `patches`, its output may also be a transformer's tokens, or have its channels last.
    """

    def __init__(self, layer: str, image: Tensor, *, patches: bool = False) -> None:
        self.layer = layer
        self.problem: str | None = _("does not run")
        self.shape: tuple[int, ...] = ()
        self.is_output = False
        self.anchor = image.new_zeros((), requires_grad=True)
        """Asking autograd for this leaf's gradient makes it go back as far as this layer."""
        self.wanted: Collection[str] = ()
        self.maps: dict[str, Tensor] = {}
        self.corrections: list[Tensor] = []
        self._image_size = image.shape[2:]
        self._patches = patches
        self.is_patches = False
        self.tokens: int | None = None
        self._calls = 0
        self._activation = self._fall = image.new_empty(0)

    def attach(self, output: object, baseline: Baseline, *, keep: bool) -> object:
        """Take the layer's output, and return what the model should go on with."""
        self._calls += 1
        if isinstance(output, Tensor) and output.dim() == 3:
            self.tokens = output.shape[1]
        self.problem = self._find_problem(output)
        if self.problem or not isinstance(output, Tensor):
            return output
        grid = self._patch_grid(output)
        self.is_patches = grid is not None
        self.shape = (output.shape[-1], *grid) if grid else tuple(output.shape[1:])
        reference = baseline.pair(self.layer, output)
        if keep:
            self._activation = output.detach().clone()
        if reference is not None:
            self._fall = reference.sub_(self._activation)
        before = notes(output)
        result = step(output.detach, self._pull, output, self.anchor)
        taps = [*before.get("taps", []), self]
        notes(result).update(tap=self.layer, taps=taps, activated=before.get("activated"))
        return result

    def _find_problem(self, output: object) -> str | None:
        if self._calls > 1:
            return _("runs more than once, so it has no single output")
        if not isinstance(output, Tensor):
            return _("returns a %(kind)s, not one tensor", kind=type(output).__name__)
        if self._patch_grid(output):
            return None
        shape = tuple(output.shape)
        if len(shape) != 4 or shape[0] != 1 or not output.is_floating_point():
            return _("returns the shape %(shape)s, not (1, channels, height, width)", shape=shape)
        if self._has_channels_last(shape):
            return _("returns the shape %(shape)s, with its channels last", shape=shape)
        return None

    def _has_channels_last(self, shape: Sequence[int]) -> bool:
        return _fits(shape[1:3], self._image_size) and not _fits(shape[2:], self._image_size)

    def _patch_grid(self, output: Tensor) -> tuple[int, ...] | None:
        if not self._patches or output.shape[:1] != (1,) or not output.is_floating_point():
            return None
        if output.dim() == 4 and self._has_channels_last(output.shape):
            return tuple(output.shape[1:3])
        return _token_grid(output.shape[1], self._image_size) if output.dim() == 3 else None

    def _rows(self, x: Tensor) -> Tensor:
        """The output or its gradient as `(H·W, C)`, which in channels-last layout is no copy."""
        if self.is_patches:
            return x[0].flatten(0, -2)[-self.shape[1] * self.shape[2] :]
        return x[0].flatten(1).T

    def _dot(self, a: Tensor, b: Tensor) -> Tensor:
        """The product summed over channels, with no temporary of the full size."""
        return torch.einsum("pc,pc->p", self._rows(a), self._rows(b)).view(self.shape[1:])

    def _pull(self, gradient: Tensor, _owns: bool) -> list[Tensor | None]:
        seen = sum(self.corrections, gradient)
        self.corrections.clear()
        self.maps = {name: self._map(name, seen) for name in self.wanted}
        return [gradient, None]

    def weighted(self, weights: Tensor) -> Tensor:
        """Grad-CAM's sum of the channels, for each row of weights."""
        return torch.unflatten(weights @ self._rows(self._activation).T, -1, self.shape[1:])

    def _map(self, method: str, gradient: Tensor) -> Tensor:
        if method == GRADIENT:
            return gradient.clone()
        if method == "gradcam":
            return self.weighted(self._rows(gradient).mean(0))
        if method == "deeplift":
            return self._dot(self._fall, gradient).neg_()
        if method == "lrp" and self.is_output:
            # logit × (1 ÷ logit), exactly: rounding would invent a maximum for the pointing game.
            return self._rows(gradient).any(1).to(gradient.dtype).view(self.shape[1:])
        return self._dot(self._activation, gradient)
