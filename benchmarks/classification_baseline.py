"""The classifier's maps as Captum makes them: what the tests and the benchmark compare with."""

from collections.abc import Sequence

import torch
from captum import attr
from torch import Tensor, nn

from xai_core.classification.catalogue import MethodSettings
from xai_core.engine.outputs import unwrap


class Captum:
    """Each method gives `(classes, height, width)`. Passes are batched and channels-last."""

    def __init__(
        self, model: nn.Module, image: Tensor, classes: Sequence[int], settings: MethodSettings
    ) -> None:
        self.batch_size = 8
        self._model, self._image = model, image[None]
        self._classes, self._settings = list(classes), settings

    def forward(self, batch: Tensor) -> Tensor:
        return unwrap(self._model(batch.contiguous(memory_format=torch.channels_last)))

    def _copies(self) -> Tensor:
        return self._image.repeat(len(self._classes), 1, 1, 1).requires_grad_()

    def gradcam(self, layer: str) -> Tensor:
        method = attr.LayerGradCam(self.forward, self._model.get_submodule(layer))
        return _summed([method.attribute(self._copies(), self._classes)])

    def gradient_x_input(self) -> Tensor:
        return _summed([attr.InputXGradient(self.forward).attribute(self._copies(), self._classes)])

    def integrated_gradients(self) -> Tensor:
        method, steps = attr.IntegratedGradients(self.forward), self._settings.integration_steps
        options = {"n_steps": steps, "internal_batch_size": self.batch_size}
        return _summed([method.attribute(self._image, target=i, **options) for i in self._classes])

    def occlusion(self) -> Tensor:
        method = attr.Occlusion(self.forward)
        return torch.cat([self._occluded(method, index) for index in self._classes])

    def occlusion_of_all_classes(self) -> Tensor:
        """With no target and a model cut down to these classes, Captum too shares its passes."""
        method = attr.Occlusion(lambda batch: self.forward(batch)[:, self._classes])
        return self._occluded(method, None)

    def _occluded(self, method: attr.Occlusion, target: int | None) -> Tensor:
        channels = self._image.shape[1]
        window, stride = self._settings.occlusion_window, self._settings.occlusion_stride
        maps: Tensor = method.attribute(
            self._image,
            (channels, window, window),
            (channels, stride, stride),
            target=target,
            perturbations_per_eval=self.batch_size,
        )
        return maps[:, 0]  # Captum repeats the fall in each channel.


def _summed(maps: list[Tensor]) -> Tensor:
    return torch.cat(maps).detach().sum(1)
