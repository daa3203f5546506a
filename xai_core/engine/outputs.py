"""Finding the logits in what a model returns, even behind a final sigmoid or softmax."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from xai_core.engine.steps import Function, Interceptor
from xai_core.errors import XaiError
from xai_core.language import gettext as _

_LOGIT_KEYS = ("logits", "out")
_SIGMOIDS = {"sigmoid", "special_expit", "log_sigmoid"}
_SOFTMAXES = {"softmax", "log_softmax", "special_softmax", "special_log_softmax"}


def unwrap(output: object) -> Tensor:
    if isinstance(output, Tensor):
        return output
    if isinstance(output, Mapping):
        keys = [key for key in _LOGIT_KEYS if key in output] or list(output)
        if len(keys) != 1:
            raise XaiError(
                _(
                    "The model returns %(keys)s. Name the logits, and only those, 'logits' or "
                    "'out'.",
                    keys=", ".join(map(str, output)),
                )
            )
        return unwrap(output[keys[0]])
    if hasattr(output, "logits"):
        return unwrap(output.logits)
    if isinstance(output, tuple | list) and output:
        return unwrap(output[0])
    raise XaiError(
        _("The model returns %(kind)s, which holds no logits.", kind=type(output).__name__)
    )


class _Squashing(NamedTuple):
    logits: Tensor
    state: tuple[object, ...]
    is_sigmoid: bool


class Squashings(Interceptor):
    """Remembers what went into each sigmoid and softmax, for as long as its result is in use."""

    def __init__(self) -> None:
        super().__init__()
        # By storage, since a tapped layer passes on an alias of its output.
        self._made = WeakIdKeyDictionary()
        #: Whether the logits that `behind` last found went into a sigmoid, or else a softmax.
        self.found_sigmoid: bool | None = None

    def run(self, func: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        result = func(*args, **kwargs)
        name = func.__name__
        if name in _SIGMOIDS or name in _SOFTMAXES:
            axis = args[1] if len(args) > 1 else kwargs.get("dim")
            # With no axis given, torch takes the classes' axis of a 2-D or 4-D tensor.
            if args and axis in (1, 1 - result.dim(), None) and not result.is_inference():
                made = _Squashing(args[0], _state(args[0], result), name in _SIGMOIDS)
                self._made[result.untyped_storage()] = made
        return result

    def behind(self, output: Tensor) -> Tensor:
        """The logits from which `output` was made in one step, or else `output` itself."""
        while made := self._made.pop(output.untyped_storage(), None):
            if made.state != _state(made.logits, output):
                break
            output, self.found_sigmoid = made.logits, made.is_sigmoid
        return output


def _state(logits: Tensor, result: Tensor) -> tuple[object, ...]:
    """Differs once either has been written to, and for a part or another view of the result."""
    return logits._version, result._version, result.shape, result.stride()
