"""Running somebody else's model: its device, its kinds of output, and leaving it as it was."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.models import frozen
from xai_core.segmentation.auditing import align_norm_gradients

T = TypeVar("T")
_LOGIT_KEYS = ("logits", "out")


class ModelError(XaiError, RuntimeError):
    """The model itself failed on its input."""


@contextmanager
def borrowed(model: nn.Module) -> Iterator[None]:
    """Hold the model in eval mode, with frozen weights and full precision, and then restore it."""
    with ExitStack() as undo:
        undo.enter_context(torch.inference_mode(False))
        undo.enter_context(torch.enable_grad())
        if "torch._dynamo" in sys.modules:  # Otherwise nothing is compiled, and it loads slowly.
            undo.enter_context(torch.compiler.set_stance("force_eager"))
        # On a GPU, convolutions otherwise round their inputs to ten bits.
        for backend in (torch.backends.cudnn.conv, torch.backends.cuda.matmul):  # type: ignore[attr-defined]
            undo.callback(setattr, backend, "fp32_precision", backend.fp32_precision)
            backend.fp32_precision = "ieee"
        undo.enter_context(frozen(model))
        yield


def as_batch(model: nn.Module, image: Tensor) -> Tensor:
    """Check a `(C, H, W)` image and copy it, as a batch of one, to the model's device."""
    if not isinstance(image, Tensor) or image.dim() != 3 or not image.numel():
        found = tuple(image.shape) if isinstance(image, Tensor) else type(image).__name__
        raise XaiError(f"The image must be a (channels, height, width) tensor, not {found}.")
    weight = next((p for p in model.parameters() if p.is_floating_point()), image)
    if image.dtype != weight.dtype:
        raise XaiError(f"The image is {image.dtype} and the model {weight.dtype}; convert one.")
    if not image.isfinite().all():
        raise XaiError("The image holds NaN or infinite values.")
    with torch.inference_mode(False):
        return image.detach()[None].to(weight.device, copy=True)


def in_fastest_layout(attempt: Callable[[Tensor], T], batch: Tensor) -> T:
    """Call `attempt` on a channels-last copy, or on a plain one if the model's views need that."""
    try:
        return attempt(batch.clone(memory_format=torch.channels_last))
    except ModelError as error:
        if "view size is not compatible" not in str(error):
            raise
    return attempt(batch.clone(memory_format=torch.contiguous_format))


def call(model: nn.Module, batch: Tensor) -> Tensor:
    """Return `(N, classes, h, w)` logits, whatever the model wraps them in."""
    try:
        output = model(batch)
    except (RuntimeError, ValueError, TypeError, AssertionError) as error:
        raise ModelError(
            _(
                "The model failed on an image of shape %(shape)s: %(error)s",
                shape=tuple(batch.shape[1:]),
                error=error,
            )
        ) from error
    logits = _unwrap(output)
    if logits.dim() != 4 or len(logits) != len(batch) or not logits.is_floating_point():
        raise XaiError(
            f"The model returns {logits.dtype} of shape {tuple(logits.shape)}, "
            "not (images, classes, height, width) logits."
        )
    if logits.grad_fn is not None:
        align_norm_gradients(logits.grad_fn)
    # A binary model has one logit, which speaks for class 1 and against class 0.
    return torch.cat([-logits, logits], dim=1) if logits.shape[1] == 1 else logits


def _unwrap(output: object) -> Tensor:
    if isinstance(output, Tensor):
        return output
    if isinstance(output, Mapping):
        keys = [key for key in _LOGIT_KEYS if key in output] or list(output)
        if len(keys) != 1:
            raise XaiError(
                f"The model returns {', '.join(map(str, output))}. "
                "Name the logits, and only those, 'logits' or 'out'."
            )
        return _unwrap(output[keys[0]])
    if hasattr(output, "logits"):
        return _unwrap(output.logits)
    if isinstance(output, tuple | list) and output:
        return _unwrap(output[0])
    raise XaiError(f"The model returns {type(output).__name__}, which holds no logits.")


def at_size(logits: Tensor, size: torch.Size) -> Tensor:
    """Resize logits bilinearly, as the makers of models with small outputs do."""
    if logits.shape[2:] == size:
        return logits
    resized: Tensor = functional.interpolate(logits, size=size, mode="bilinear")
    return resized


def image_logits(model: nn.Module, batch: Tensor) -> Tensor:
    """Logits at the images' own size. They carry a gradient only if the batch asks for one."""
    with borrowed(model):
        return at_size(in_fastest_layout(lambda copy: call(model, copy), batch), batch.shape[2:])


def predict(model: nn.Module, image: Tensor) -> Tensor:
    """The `(H, W)` predicted classes of a `(C, H, W)` image, on the CPU."""
    return image_logits(model, as_batch(model, image))[0].argmax(0).cpu()
