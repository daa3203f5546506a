"""Whether models can run here. An Intel Mac has no PyTorch, and does everything else."""

from collections.abc import Callable
from functools import wraps
from importlib.util import find_spec
from typing import ParamSpec, TypeVar

from annotator.core.errors import UserError
from assessment.language import gettext as _

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def has_torch() -> bool:
    return find_spec("torch") is not None


def require_torch() -> None:
    if not has_torch():
        raise UserError(
            _(
                "This needs PyTorch, which is not installed. "
                "Explanations that were made elsewhere can be imported without it."
            )
        )


def needs_torch(action: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a view or a command that trains, adds or runs a model."""

    @wraps(action)
    def checked(*args: Arguments.args, **options: Arguments.kwargs) -> Result:
        require_torch()
        return action(*args, **options)

    return checked
