"""Keeping a model in float32, whatever its own code asks for.

Half precision rounds away the small differences of which maps are made.
"""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

HALVES = (torch.float16, torch.bfloat16)
_ACCELERATOR = torch.accelerator.current_accelerator()
_DEVICES = ["cpu", _ACCELERATOR.type] if _ACCELERATOR else ["cpu"]


def names_half(text: str) -> bool:
    """Whether it names a half type, as torch's classes and errors do."""
    return re.search(r"(Half|BFloat16)(Tensor|Type)?\b", text) is not None


def autocast_devices() -> list[str]:
    """The kinds of device on which autocast is on."""
    return [device for device in _DEVICES if torch.is_autocast_enabled(device)]


@contextmanager
def without_autocast() -> Iterator[None]:
    with ExitStack() as undo:
        for device in autocast_devices():
            undo.enter_context(torch.autocast(device, enabled=False))
        yield


class Widening(TorchFunctionMode):
    """While it is entered, a call that asks for half precision gets float32."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is Tensor.type and (kind := args[1] if len(args) > 1 else kwargs.get("dtype")):
            # It also takes a class such as `torch.HalfTensor`, or the name of one.
            is_cast = kind in HALVES or names_half(str(kind))
        else:
            is_cast = func is Tensor.half or func is Tensor.bfloat16
        if is_cast:
            return args[0].to(torch.float32, copy=True)
        # `view` reads the same bits as another type, and a half tensor may be written to.
        is_exempt = func is Tensor.view or "out" in kwargs or (args and _is_half_tensor(args[0]))
        if is_exempt or not any(map(_is_half, (*args, *kwargs.values()))):
            return func(*args, **kwargs)
        result = func(*map(_widened, args), **{key: _widened(x) for key, x in kwargs.items()})
        # The cast would have made a copy, to which the model may write.
        is_uncopied = func in (Tensor.to, Tensor.type_as) and result is args[0]
        return result.clone() if is_uncopied else result


def _is_half_tensor(value: object) -> bool:
    return isinstance(value, Tensor) and value.dtype in HALVES


def _is_half(value: object) -> bool:
    return value in HALVES if isinstance(value, torch.dtype) else _is_half_tensor(value)


def _widened(value: object) -> object:
    if not _is_half(value):
        return value
    return value.float() if isinstance(value, Tensor) else torch.float32
