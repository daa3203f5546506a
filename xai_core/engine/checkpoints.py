"""Running a model as if it had no activation checkpoints.

A checkpoint runs its part again on the way back, unwatched, and hands our steps the wrong tensors.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

import torch
from torch import Tensor
from torch.autograd.graph import saved_tensors_hooks
from torch.utils import checkpoint

_REENTRANT = checkpoint.CheckpointFunction
#: The forward passes that are under way, in all threads.
_passes, _COUNTING = 0, Lock()


def is_checkpointed() -> bool:
    """Whether this is inside a checkpoint with `use_reentrant=False`. No public call tells."""
    hooks = torch._C._autograd._top_saved_tensors_default_hooks(False)
    return bool(hooks) and getattr(hooks[0], "__module__", "") == checkpoint.__name__


def keeping_activations() -> saved_tensors_hooks:
    """Inside such a checkpoint, autograd keeps what it would keep outside."""
    return saved_tensors_hooks(Tensor.detach, lambda kept: kept)


class _PlainCall:
    @staticmethod
    def apply(function: Callable[..., Any], _preserve_rng_state: bool, *args: Any) -> Any:
        return function(*args)


@contextmanager
def without_reentrant_checkpoints() -> Iterator[None]:
    """They record no graph, and no function mode sees them begin, so their class is replaced.

    Another thread's checkpoints meanwhile give the same results, and save no memory.
    """
    _count_passes(1)
    try:
        yield
    finally:
        _count_passes(-1)


def _count_passes(change: int) -> None:
    global _passes
    with _COUNTING:
        _passes += change
        vars(checkpoint)["CheckpointFunction"] = _PlainCall if _passes else _REENTRANT
