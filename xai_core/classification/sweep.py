"""`explain`: every method × class of one image, from passes that the classes share."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from torch import Tensor, nn

from xai_core.classification.catalogue import (
    METHODS,
    RANDOMISED,
    USUAL_METHODS,
    Key,
    MethodSettings,
)
from xai_core.classification.gradients import integrated_gradients, smoothgrad
from xai_core.classification.layers import gradcam_layer
from xai_core.classification.network import CPU_PIXELS, Network, output_for
from xai_core.classification.occlusion import occlusion
from xai_core.engine.choices import class_index, known
from xai_core.engine.controls import NoiseControl, randomised
from xai_core.engine.inference import as_batch
from xai_core.engine.rise import rise_maps
from xai_core.engine.settings import INPUT, RiseSettings
from xai_core.engine.tracing import Trace
from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.timing import Stopwatch


class ClassSweep:
    """Iterate over `((method, class), map)` for a `(C, H, W)` image.

    The classes are the model's `top` few and then `truth`, unless `classes` names others. A map is
    a raw 2-D CPU tensor, summed over channels, that explains the class's logit. It has the input's
    size, except that Grad-CAM's has that of its `layer`, which `gradcam_layer` finds by default.
    The work is done on the model's device, and the model is unchanged whenever the caller has it.
    """

    classes: list[int]
    """Those that are explained."""
    stopwatch: Stopwatch
    """The seconds spent so far on each method, and on the "forward" pass that they share."""

    def __init__(
        self,
        model: nn.Module,
        image: Tensor,
        *,
        methods: Iterable[str] = USUAL_METHODS,
        top: int = 4,
        truth: int | None = None,
        classes: Iterable[int] | None = None,
        layer: str | None = None,
        seed: int = 0,
        settings: MethodSettings | None = None,
        multi_label: bool | None = None,
    ) -> None:
        self._model, self._batch, self._seed = model, as_batch(model, image), seed % 2**63
        self._methods = known("method", methods, METHODS)
        self._settings, self._layer = settings or MethodSettings(), layer
        self._multi_label = multi_label
        if layer is not None:
            known("layer", [layer], filter(None, dict(model.named_modules())))
        self.stopwatch = Stopwatch()
        with self.stopwatch.timing("forward"):
            self._output = output_for(model, image, multi_label)
        [logits] = self._output.logits
        if classes is None:
            ranking = logits.argsort(descending=True, stable=True)
            classes = ranking[: max(top, 0)].tolist()
        asked = [*classes, truth] if truth is not None else classes
        self.classes = list(dict.fromkeys(class_index(i, len(logits)) for i in asked))
        if not self.classes:
            raise XaiError(_("Give at least one class to explain."))

    def __iter__(self) -> Iterator[tuple[Key, Tensor]]:
        for method in self._methods:
            with self.stopwatch.timing(method):
                maps = [values.cpu() for values in self._maps(method)]
            yield from zip([(method, index) for index in self.classes], maps, strict=True)

    @property
    def probabilities(self) -> Tensor:
        """Of every class, as `predict` gives them with `multi_label`."""
        return self._output.probabilities()[0]

    @cached_property
    def layer(self) -> str:
        """Where Grad-CAM is taken."""
        return self._layer or gradcam_layer(self._model, self._batch[0])

    @cached_property
    def network(self) -> Network:
        """The model, set up for many variations of this image."""
        return Network(self._model, self._batch, self._multi_label)

    def _maps(self, method: str) -> Iterable[Tensor]:
        classes, settings, seed = self.classes, self._settings, self._seed
        if method.endswith(RANDOMISED):
            return self._control._maps(method.removesuffix(RANDOMISED))
        if method in ("gradcam", "gradient_x_input"):
            return self._traced(method, self.layer if method == "gradcam" else INPUT)
        if method == "integrated_gradients":
            return integrated_gradients(self.network, classes, steps=settings.integration_steps)
        if method == "smoothgrad":
            samples, noise = settings.smoothgrad_samples, settings.smoothgrad_noise
            return smoothgrad(self.network, classes, samples=samples, noise=noise, seed=seed)
        if method == "occlusion":
            window, stride = settings.occlusion_window, settings.occlusion_stride
            return occlusion(self.network, classes, window=window, stride=stride)
        if method == "rise":
            # A cell as large as the image is cut down to the paper's grid of seven.
            rise = RiseSettings(masks=settings.rise_masks, cell=min(self._batch.shape[2:]))
            return rise_maps(
                self._class_probabilities,
                self._batch,
                len(classes),
                rise,
                seed=seed,
                cpu_pixels=CPU_PIXELS,
            )
        noise_control = NoiseControl(self._batch, seed)
        return [noise_control.map(self._batch.shape[2:], INPUT, index) for index in classes]

    def _class_probabilities(self, images: Tensor) -> Tensor:
        return self.network.probabilities(images)[:, self.classes]

    def _traced(self, method: str, layer: str) -> list[Tensor]:
        trace = Trace(self._model, self._batch, layers=[layer], methods=[method], dims=2)
        if refusal := trace.refusal(method, layer):
            raise XaiError(refusal)
        pair, whole = (method, layer), self._batch.new_ones(())
        return [trace.maps([pair], index, whole, 1)[pair] for index in self.classes]

    @cached_property
    def _control(self) -> "ClassSweep":
        """The same classes and layer, in a copy of the model with random weights."""
        return ClassSweep(
            randomised(self._model, self._seed),
            self._batch[0],
            classes=self.classes,
            layer=self.layer if "gradcam" + RANDOMISED in self._methods else None,
            seed=self._seed,
            settings=self._settings,
            multi_label=self._multi_label,
        )


explain = ClassSweep
