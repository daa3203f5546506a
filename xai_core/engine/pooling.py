"""DeepLIFT through max-pooling, as Captum computes it.

The rule gives a window's rise to the image's winner and its fall to the baseline's. Captum does
not apply it straight after an activation, where the image and the baseline each follow their own
winner; only a layer tapped between the two sees the rule. Upstream of such a pooling the
baseline's gradient differs from the image's, and a mirror pass finds it.
"""

from torch import Tensor

from xai_core.engine.steps import Operation, Switch, linearised, notes, secant


class MaxPool:
    """One pooling of one image, and its backward step."""

    def __init__(self, operation: Operation, x: Tensor, reference: Tensor, switch: Switch) -> None:
        self._activated, self._taps = notes(x).get("activated"), notes(x).get("taps", [])
        self._switch = switch
        y, self._back = linearised(operation, x)
        y_reference, self._back_reference = linearised(operation, reference)
        self.value, self._change, self._run = y, y - y_reference, x.detach() - reference
        self._mirrored: Tensor | None = None

    def _rescaled(self, gradient: Tensor) -> Tensor:
        mirrored = gradient if self._mirrored is None else self._mirrored
        rise = self._back(gradient * self._change.clamp(min=0))
        fall = self._back_reference(mirrored * self._change.clamp(max=0))
        return secant(rise + fall, self._run.clone(), lambda: self._back(gradient))

    def pull(self, gradient: Tensor, _: bool) -> list[Tensor]:
        if self._switch.rule != "deeplift":
            return [self._back(gradient)]
        if self._switch.mirror:
            self._mirrored = gradient
        if not self._activated:
            return [self._rescaled(gradient)]
        if self._switch.mirror:
            return [self._back_reference(gradient)]
        plain = self._back(gradient)
        for tap in self._taps:
            if tap.wanted:
                tap.corrections.append(self._rescaled(gradient) - plain)
        return [plain]
