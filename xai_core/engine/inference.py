"""Running somebody else's model: its device, its batches and its kinds of output."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import TypeVar

import torch
from torch import Tensor, nn

from xai_core.engine.auditing import align_norm_gradients
from xai_core.engine.borrowing import borrowed
from xai_core.engine.checkpoints import without_reentrant_checkpoints
from xai_core.engine.outputs import Squashings, unwrap
from xai_core.engine.precision import HALVES, Widening, names_half
from xai_core.errors import XaiError
from xai_core.language import gettext as _

T = TypeVar("T")
_ROUNDING, _CERTAIN, _MOVES = 1e-4, 0.01, 0.1
_SHAPES = {2: "(images, classes)", 4: "(images, classes, height, width)"}
# Twenty images with gradients: a base-size transformer keeps up to 140 MB of each.
_GPU_BATCHES = 4


class ModelError(XaiError, RuntimeError):
    """The model itself failed on its input."""


def as_batch(model: nn.Module, image: Tensor) -> Tensor:
    """Check a `(C, H, W)` image and copy it, as a batch of one, to the model's device."""
    if not isinstance(image, Tensor) or image.dim() != 3 or not image.numel():
        found = tuple(image.shape) if isinstance(image, Tensor) else type(image).__name__
        raise XaiError(
            _("The image must be a (channels, height, width) tensor, not %(found)s.", found=found)
        )
    weight = next((p for p in model.parameters() if p.is_floating_point()), image)
    given, needed = (torch.float32 if x.dtype in HALVES else x.dtype for x in (image, weight))
    if given != needed:
        raise XaiError(
            _(
                "The image is %(image)s and the model %(model)s; convert one.",
                image=image.dtype,
                model=weight.dtype,
            )
        )
    if not image.isfinite().all():
        raise XaiError(_("The image holds NaN or infinite values."))
    with torch.inference_mode(False):
        return image.detach()[None].to(weight.device, needed, copy=True)


def chunks(items: Iterable[Tensor], batch: Tensor, cpu_pixels: int) -> Iterator[Tensor]:
    """Stack as many items at a time as suit images of this size on this device."""
    pixels = cpu_pixels if batch.is_cpu else _GPU_BATCHES * cpu_pixels
    stream, size = iter(items), max(1, pixels // batch.shape[2:].numel())
    while chunk := list(islice(stream, size)):
        yield torch.stack(chunk)


def in_fastest_layout(attempt: Callable[[Tensor], T], batch: Tensor) -> T:
    """Call `attempt` on a channels-last copy, or on a plain one if the model's views need that."""
    try:
        return attempt(batch.clone(memory_format=torch.channels_last))
    except ModelError as error:
        if "view size is not compatible" not in str(error):
            raise
    return attempt(batch.clone(memory_format=torch.contiguous_format))


def call(model: nn.Module, batch: Tensor, *, dims: int = 4) -> Tensor:
    """Return `(N, classes, h, w)` logits, or with two `dims` a classifier's, however wrapped."""
    logits = own_logits(model, batch, dims=dims)
    if logits.grad_fn is not None:
        align_norm_gradients(logits.grad_fn)
    # A binary model has one logit, which speaks for class 1 and against class 0.
    return torch.cat([-logits, logits], dim=1) if logits.shape[1] == 1 else logits


def own_logits(
    model: nn.Module, batch: Tensor, *, dims: int | None, squashings: Squashings | None = None
) -> Tensor:
    """The logits as the model makes them. Without `dims`, they may be of either kind."""
    squashings = squashings or Squashings()
    try:
        # Watching costs a little for each operation, so a class may vouch for its own output.
        if "ends_in_logits" in vars(type(model)):
            output = model(batch)
        else:
            with without_reentrant_checkpoints(), squashings, Widening():
                output = model(batch)
    except (RuntimeError, ValueError, TypeError, AssertionError) as error:
        raise _failure(batch, error) from error
    logits: Tensor = squashings.behind(unwrap(output))
    shapes = {count: shape for count, shape in _SHAPES.items() if dims in (count, None)}
    if logits.dim() not in shapes or len(logits) != len(batch) or not logits.is_floating_point():
        raise XaiError(
            _(
                "The model returns %(kind)s of shape %(shape)s, not %(expected)s logits.",
                kind=logits.dtype,
                shape=tuple(logits.shape),
                expected=_(" or ").join(shapes.values()),
            )
        )
    return logits


def _failure(batch: Tensor, error: Exception) -> ModelError:
    if names_half(str(error)):
        return ModelError(
            _(
                "The model is explained in float32, and has a cast to half precision that cannot "
                "be left out, as in TorchScript. Take the cast out, or use the Python module. "
                "torch says: %(error)s",
                error=error,
            )
        )
    return ModelError(
        _(
            "The model failed on an image of shape %(shape)s: %(error)s",
            shape=tuple(batch.shape[1:]),
            error=error,
        )
    )


@contextmanager
def repeatable(model: nn.Module, batch: Tensor) -> Iterator[None]:
    """Around a pass of a `borrowed` model: refuse it if its logits depend on chance."""
    before = _random_state(batch)
    yield
    if _random_state(batch) == before:
        return
    # Some models draw a number that only training uses.
    if not _agree(_plain_logits(model, batch), _plain_logits(model, batch)):
        raise XaiError(
            _(
                "The model gives other logits each time, even in eval mode. Give any F.dropout "
                "training=self.training, keep layers in an nn.ModuleList and not in a list, and "
                "call eval() before tracing."
            )
        )


def _random_state(batch: Tensor) -> bytes:
    states = [torch.get_rng_state()]
    if batch.is_cuda:
        states.append(torch.cuda.get_rng_state(batch.device))
    return b"".join(state.numpy().tobytes() for state in states)


def takes_batches(model: nn.Module, batch: Tensor) -> bool:
    """Whether an image's logits stay the same beside another image.

    They do not if the model normalises by the batch's statistics, or is written for one image.
    """
    noise = torch.randn(batch.shape, generator=torch.Generator().manual_seed(0)).to(batch)
    pair = torch.cat([batch, (1 + noise) * (1 + batch.abs().max())])
    with borrowed(model):
        try:
            return _agree(_plain_logits(model, batch), _plain_logits(model, pair)[:1])
        except XaiError:
            return False


def _plain_logits(model: nn.Module, batch: Tensor) -> Tensor:
    return in_fastest_layout(partial(own_logits, model, dims=None), batch.detach())


def _agree(first: Tensor, second: Tensor) -> bool:
    rounding = _ROUNDING * float(first.nan_to_num().abs().max())
    return first.shape == second.shape and first.allclose(second, 0, rounding, equal_nan=True)


def check_logits(model: nn.Module, batch: Tensor, logits: Tensor) -> None:
    """Refuse probabilities, or their logarithms, where `call` found no logits behind them.

    Logits too may stay in such a range on one image. On wildly large inputs they leave it, or
    else they hardly move at all, as an untrained model's may not.
    """
    # The last channel is the model's own even where `call` has made two of one.
    if not _may_be_probabilities(logits[:, -1] if logits.shape[1] == 2 else logits):
        return
    noise = torch.randn(batch.shape, generator=torch.Generator().manual_seed(0)).to(batch)
    inputs = (batch.detach().clone(), 1000 * noise, 1000 * noise.abs(), -1000 * noise.abs())
    with borrowed(model):
        outputs = torch.cat([own_logits(model, each, dims=logits.dim()) for each in inputs])
    by_class = outputs.transpose(0, 1).flatten(1)
    moves = (by_class.amax(1) - by_class.amin(1)).max() > _MOVES
    # Somewhere, log-probabilities add up to a certainty.
    if moves and _may_be_probabilities(outputs) and outputs.logsumexp(1).max() > -_CERTAIN:
        raise XaiError(
            _(
                "The model's output is a probability or a log-probability, and the logits "
                "behind it cannot be reached. Return the logits, from before any sigmoid or "
                "softmax."
            )
        )


def _may_be_probabilities(values: Tensor) -> bool:
    """Or their logarithms."""
    most = float(values.max())
    return most <= _ROUNDING or (most <= 1 + _ROUNDING and float(values.min()) >= 0)
