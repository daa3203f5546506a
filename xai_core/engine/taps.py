"""A tapped layer: it keeps its activation, and turns each passing gradient into maps at once."""

from collections.abc import Collection, Sequence

import torch
from torch import Tensor

from xai_core.engine.recording import Baseline
from xai_core.engine.steps import notes, step
from xai_core.language import gettext as _


def _rows(x: Tensor) -> Tensor:
    """`(1, C, H, W)` as `(H·W, C)`, which in channels-last layout is no copy."""
    return x[0].flatten(1).T


def _dot(a: Tensor, b: Tensor) -> Tensor:
    """The product summed over channels, with no temporary of the full size."""
    return torch.einsum("pc,pc->p", _rows(a), _rows(b))


def _fits(size: Sequence[int], image: Sequence[int]) -> bool:
    """Whether `size` is the image's, shrunk by a power of two and rounded either way."""
    return any(
        all(abs(small - large / 2**level) < 1 for small, large in zip(size, image, strict=True))
        for level in range(6)
    )


class Tap:
    """One layer during one forward pass."""

    def __init__(self, layer: str, image: Tensor) -> None:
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
        self._calls = 0
        self._activation = self._fall = image.new_empty(0)

    def attach(self, output: object, baseline: Baseline, *, keep: bool) -> object:
        """Take the layer's output, and return what the model should go on with."""
        self._calls += 1
        self.problem = self._find_problem(output)
        if self.problem or not isinstance(output, Tensor):
            return output
        self.shape = tuple(output.shape[1:])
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
        shape = tuple(output.shape)
        if len(shape) != 4 or shape[0] != 1 or not output.is_floating_point():
            return _("returns the shape %(shape)s, not (1, channels, height, width)", shape=shape)
        if _fits(shape[1:3], self._image_size) and not _fits(shape[2:], self._image_size):
            return _("returns the shape %(shape)s, with its channels last", shape=shape)
        return None

    def _pull(self, gradient: Tensor, _owns: bool) -> list[Tensor | None]:
        seen = sum(self.corrections, gradient)
        self.corrections.clear()
        self.maps = {name: self._map(name, seen).view(self.shape[1:]) for name in self.wanted}
        return [gradient, None]

    def _map(self, method: str, gradient: Tensor) -> Tensor:
        if method == "gradcam":
            return _rows(self._activation) @ _rows(gradient).mean(0)
        if method == "deeplift":
            return _dot(self._fall, gradient).neg_()
        if method == "lrp" and self.is_output:
            # logit × (1 ÷ logit), exactly: rounding would invent a maximum for the pointing game.
            return _rows(gradient).any(1).to(gradient.dtype)
        return _dot(self._activation, gradient)
