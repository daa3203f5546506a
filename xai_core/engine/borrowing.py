"""Holding somebody else's model so that it computes exactly, and leaving it as it was."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import Any

import torch
from torch import nn

from xai_core.engine.precision import HALVES, without_autocast
from xai_core.models import frozen


@contextmanager
def borrowed(model: nn.Module) -> Iterator[None]:
    """Hold the model in eval mode, with frozen weights and full precision, and then restore it."""
    with ExitStack() as undo:
        undo.enter_context(torch.inference_mode(False))
        undo.enter_context(torch.enable_grad())
        if "torch._dynamo" in sys.modules:  # Otherwise nothing is compiled, and it loads slowly.
            undo.enter_context(torch.compiler.set_stance("force_eager"))
        undo.enter_context(_full_precision())
        undo.enter_context(_same_algorithms())
        undo.enter_context(without_autocast())
        undo.enter_context(frozen(model))
        undo.enter_context(_as_on_cpu(model))
        for tensor in chain(model.parameters(), model.buffers()):
            if tensor.dtype in HALVES:
                undo.callback(setattr, tensor, "data", tensor.data)
                tensor.data = tensor.data.float()
        yield


@contextmanager
def _full_precision() -> Iterator[None]:
    """On a GPU, convolutions otherwise round their inputs to ten bits.

    torch has two sets of switches for this, and `cudnn.flags()` raises unless they agree.
    """
    cudnn: Any = torch.backends.cudnn
    backends = (cudnn.conv, cudnn.rnn, torch.backends.cuda.matmul)
    before = [backend.fp32_precision for backend in backends]
    # torch 2.9.0 warns against the older set, once.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        cudnn.allow_tf32 = False
    for backend in backends:
        backend.fp32_precision = "ieee"
    try:
        yield
    finally:
        cudnn.allow_tf32 = before[0] == "tf32"
        for backend, precision in zip(backends, before, strict=True):
            backend.fp32_precision = precision


@contextmanager
def _same_algorithms() -> Iterator[None]:
    """cuDNN otherwise picks ones that round differently each time, so a run would not repeat."""
    cudnn = torch.backends.cudnn
    before = cudnn.deterministic, cudnn.benchmark
    cudnn.deterministic, cudnn.benchmark = True, False
    try:
        yield
    finally:
        cudnn.deterministic, cudnn.benchmark = before


@contextmanager
def _as_on_cpu(model: nn.Module) -> Iterator[None]:
    """Leave out what only a GPU adds to a model, since no rule can see through it."""
    with ExitStack() as undo:
        for module in model.modules():
            if isinstance(module, nn.DataParallel):
                undo.callback(setattr, module, "device_ids", module.device_ids)
                module.device_ids = []
            # transformers swaps activations for kernels from its hub, which need pass no gradient.
            if hasattr(type(module), "kernel_layer_name") and "forward" in vars(module):
                undo.callback(setattr, module, "forward", vars(module).pop("forward"))
        yield
