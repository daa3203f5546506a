"""`explain`: every method × layer × class of one image, from shared passes."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property, partial
from itertools import product

import torch
from torch import Tensor, nn

from xai_core.engine.baselines import LastBaseline
from xai_core.engine.choices import class_index, known
from xai_core.engine.controls import NoiseControl
from xai_core.engine.inference import as_batch, check_logits, takes_batches
from xai_core.engine.partition import Partition
from xai_core.engine.rise import rise_maps
from xai_core.engine.settings import INPUT, RiseSettings
from xai_core.engine.tracing import Trace
from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.segmentation.catalogue import INPUT_ONLY, LAYER_METHODS, METHODS, Key, MisureSettings
from xai_core.segmentation.predictions import at_size, dice, image_logits
from xai_core.timing import Stopwatch

_GUIDED = ("gradcam", INPUT)


def _head(model: nn.Module, batch: Tensor) -> str:
    if "head" in dict(model.named_children()):
        return "head"
    head = Trace(model, batch, layers=[INPUT], methods=[]).audit.head()
    if head is None:
        raise XaiError(_("gradcam at 'input' finds no head in this model. Name a guided_layer."))
    return head


class Sweep(Iterator[tuple[Key, Tensor]]):
    """Iterate over `((method, layer, class), map)` for a `(C, H, W)` image.

    A map is a raw 2-D CPU tensor at its layer's resolution, summed over channels. It explains the
    sum of the class's logits over the pixels predicted as that class. Layers are `named_modules()`
    names, or "input", where Grad-CAM is Guided Grad-CAM on `guided_layer` (the head by default).
    The work is done on the model's device, and the model is unchanged whenever the caller has it.

    A map that would not be right raises `XaiError`, or with `skip_refused` is only listed in the
    result's `refused`. Sweeps of an unchanging model that are given the same `last_baseline` share
    DeepLIFT's pass of the all-zero image, for as long as their images have one size.
    """

    class_count: int
    targets: dict[int, float]
    """For each predicted class asked for, the sum of its logits over its pixels."""
    skipped: list[int]
    """Classes that are not predicted anywhere, and so have no map."""
    flagged: list[int]
    """Classes whose target is not positive, so that their maps' signs may be inverted."""
    refused: dict[tuple[str, str], str]
    """Why each (method, layer) that is left out would not have been right."""
    prediction: Tensor
    """The `(H, W)` predicted classes, at the image's size."""
    total: int
    """The number of maps."""
    stopwatch: Stopwatch
    """The seconds spent so far on each method, and on the "forward" pass that they share."""

    def __init__(
        self,
        model: nn.Module,
        image: Tensor,
        *,
        methods: Iterable[str] = LAYER_METHODS,
        layers: Iterable[str] = (INPUT,),
        classes: Iterable[int] | None = None,
        seed: int = 0,
        guided_layer: str | None = None,
        skip_refused: bool = False,
        rise: RiseSettings | None = None,
        misure: MisureSettings | None = None,
        last_baseline: LastBaseline | None = None,
    ) -> None:
        names = [INPUT, *dict(model.named_modules())]
        methods, layers = known("method", methods, METHODS), known("layer", layers, names)
        if INPUT not in layers and (alone := [name for name in methods if name in INPUT_ONLY]):
            raise XaiError(
                _("%(method)s explains only the input. Add 'input' to the layers.", method=alone[0])
            )
        self._model, self._batch, self._seed = model, as_batch(model, image), seed % 2**63
        self._control = NoiseControl(self._batch, self._seed)
        self._rise, self._misure = rise or RiseSettings(), misure or MisureSettings()
        pairs = [
            (m, at) for m, at in product(methods, layers) if at == INPUT or m not in INPUT_ONLY
        ]
        # Which tapped layer each map is read from.
        self._read = {(m, at): at for m, at in pairs if m in LAYER_METHODS or at != INPUT}
        if _GUIDED in pairs:
            chosen = _head(model, self._batch) if guided_layer is None else guided_layer
            [self._read[_GUIDED]] = known("layer", [chosen], names)
        tapped = set(self._read.values())
        self._trace = Trace(model, self._batch, layers=tapped, methods=methods, last=last_baseline)
        self.stopwatch = self._trace.stopwatch
        refusals = {pair: self._trace.refusal(pair[0], at) for pair, at in self._read.items()}
        self.refused = {pair: reason for pair, reason in refusals.items() if reason}
        if self.refused and not skip_refused:
            raise XaiError(next(iter(self.refused.values())))
        check_logits(model, self._batch, self._trace.logits)
        self._pairs = [pair for pair in pairs if pair not in self.refused]
        self._find_targets(classes)
        wanted = {(m, self._read[m, at]) for m, at in self._pairs if m in LAYER_METHODS}
        self._partition = Partition(self._trace, self._labels, wanted, classes=self.targets)
        self.total = len(self._pairs) * len(self.targets)
        self._classes = iter(self.targets)
        self._ready: Iterator[tuple[Key, Tensor]] = iter(())

    def _find_targets(self, classes: Iterable[int] | None) -> None:
        logits = self._trace.logits
        self.class_count = logits.shape[1]
        classes = range(self.class_count) if classes is None else classes
        asked = dict.fromkeys(class_index(value, self.class_count) for value in classes)
        winning, self._labels = logits[0].max(0)
        labels = self._labels.flatten().cpu()
        present = labels.bincount(minlength=self.class_count)
        sums = labels.bincount(winning.flatten().cpu().double(), minlength=self.class_count)
        self.targets = {index: float(sums[index]) for index in asked if present[index]}
        self.skipped = [index for index in asked if index not in self.targets]
        self.flagged = [index for index, target in self.targets.items() if target <= 0]
        size = self._batch.shape[2:]
        full = self._labels if logits.shape[2:] == size else at_size(logits, size)[0].argmax(0)
        self.prediction = full.cpu()

    def __next__(self) -> tuple[Key, Tensor]:
        while (found := next(self._ready, None)) is None:
            self._ready = iter(self._class_maps(next(self._classes)))
        return found

    def _class_maps(self, index: int) -> list[tuple[Key, Tensor]]:
        shared = self._partition.maps(index, self.targets[index])
        return [
            ((method, layer, index), self._map(method, layer, index, shared).cpu())
            for method, layer in self._pairs
        ]

    def _map(
        self, method: str, layer: str, index: int, shared: dict[tuple[str, str], Tensor]
    ) -> Tensor:
        if method in LAYER_METHODS and (method, layer) != _GUIDED:
            return shared[method, layer]
        if method == "gradcam":
            from xai_core.segmentation.guided import guided_gradcam  # Captum is slow to import.

            gradcam, region = shared[method, self._read[_GUIDED]], self._labels == index
            with self.stopwatch.timing(method):
                return guided_gradcam(self._model, self._batch, gradcam, index=index, region=region)
        if method == "misure":
            from xai_core.segmentation.misure import misure_map  # So is SciPy.

            region = self.prediction.to(self._batch.device) == index
            with self.stopwatch.timing(method):
                return misure_map(self._model, self._batch, region, index, settings=self._misure)
        with self.stopwatch.timing(method):
            return self._rise_maps[index] if method == "rise" else self._noise(layer, index)

    @cached_property
    def _rise_maps(self) -> dict[int, Tensor]:
        prediction, classes = self.prediction.to(self._batch.device), list(self.targets)
        together = cache(partial(takes_batches, self._model, self._batch))

        def score(masked: Tensor) -> Tensor:
            parts = [masked] if len(masked) == 1 or together() else masked.split(1)
            found = torch.cat([image_logits(self._model, part).argmax(1) for part in parts])
            return torch.stack([dice(one, prediction, self.class_count)[classes] for one in found])

        maps = rise_maps(score, self._batch, len(classes), self._rise, seed=self._seed)
        return dict(zip(classes, maps, strict=True))

    def _noise(self, layer: str, index: int) -> Tensor:
        shape = self._batch.shape[2:] if layer == INPUT else self._trace.taps[layer].shape[1:]
        return self._control.map(shape, layer, index)


explain = Sweep
