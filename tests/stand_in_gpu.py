"""A pytest plugin: a stand-in for a GPU, which computes on the CPU and refuses what CUDA refuses.

It shows that tensors are where they must be, and nothing of CUDA's kernels, rounding or memory.
torch cannot unregister a device, so it needs a process of its own: `pytest -p tests.stand_in_gpu`.
"""

from functools import partial

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

import xai_core.models

_setup_privateuseone_for_python_backend("standin")
DEVICE, CPU = torch.device("standin", 0), torch.device("cpu")
xai_core.models.best_device = lambda: DEVICE

aten = torch.ops.aten
_ON_CPU = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
_SET = aten.set_.source_Storage_storage_offset
_INDEXING = ("aten::index", "aten::_index_put_impl_")
# These would be taken apart into operations that only a real backend has.
_WHOLE = ("convolution", "convolution_backward", "copy_", "native_group_norm", "native_layer_norm")


def _storage_over(host):
    storage = torch._C._construct_storage_from_data_pointer(host.data_ptr(), DEVICE, host.nbytes())
    storage.host = host
    return storage


def _clone(storage, clone=torch.UntypedStorage.clone):
    """For `deepcopy`. A backend written in Python has no allocator."""
    return _storage_over(clone(storage.host)) if storage.device == DEVICE else clone(storage)


def _point(tensor, host):
    """Make a tensor of the device read a CPU tensor's memory."""
    storage = _storage_over(host.untyped_storage())
    _SET.redispatch(_ON_CPU, tensor, storage, host.storage_offset(), host.shape, host.stride())
    return tensor


def _to_device(value):
    if not isinstance(value, Tensor):
        return value
    return _point(torch._C._acc.create_empty_tensor((0,), value.dtype), value)


def _to_host(value):
    if isinstance(value, torch.device):
        return CPU
    if not isinstance(value, Tensor) or value.is_cpu:
        return value
    place = value.untyped_storage().host, value.storage_offset(), value.shape, value.stride()
    return torch.empty(0, dtype=value.dtype).set_(*place)


def _check(operator, args, kwargs):
    name = operator._schema.name
    if "mkldnn" in name or name.endswith("_for_cpu"):
        raise NotImplementedError(f"{name} runs only on the CPU")
    if kwargs.get("generator") is not None:
        raise RuntimeError("Expected a 'cuda' device type for generator but found 'cpu'")
    if name == "aten::copy_":
        return
    checked = [args[0], args[2:]] if name in _INDEXING else [args, kwargs]
    written = kwargs.get("out", args[0]) if operator._schema.is_mutable else None
    for value in tree_leaves(checked):
        if isinstance(value, Tensor) and value.is_cpu and (value.dim() or value is written):
            raise RuntimeError(f"Expected all tensors to be on the same device in {name}")


def _run(operator, *args, **kwargs):
    _check(operator, args, kwargs)
    given = {}

    def lower(value):
        host = _to_host(value)
        given[id(host)] = value, host
        return host

    def lift(host):
        if not isinstance(host, Tensor) or id(host) not in given:
            return _to_device(host)
        value = given[id(host)][0]
        return value if value.shape == host.shape else _point(value, host)

    return tree_map(lift, operator(*tree_map(lower, args), **tree_map(lower, kwargs)))


def _register(library):
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    for qualified in torch._C._dispatch_get_all_op_names():
        space, _, full = qualified.partition("::")
        name, _, overload = full.partition(".")
        if space != "aten" or not (has_kernel(qualified, "CPU") or full in _WHOLE):
            continue
        if has_kernel(qualified, "CompositeImplicitAutograd") or name == "_fused_sdp_choice":
            continue
        operator = getattr(getattr(aten, name), overload or "default")
        only_points = operator.is_view or name == "set_"
        kernel = partial(operator.redispatch, _ON_CPU) if only_points else partial(_run, operator)
        library.impl(operator, kernel, "PrivateUse1")


_LIBRARY = torch.library.Library("aten", "IMPL")
_register(_LIBRARY)
torch.UntypedStorage.clone = _clone
