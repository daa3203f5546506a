"""Checking the methods, layers and classes that a caller asks for."""

import operator
from collections.abc import Iterable
from difflib import get_close_matches

from xai_core.errors import XaiError
from xai_core.language import gettext as _

_SUGGESTIONS = 7


def known(kind: str, names: Iterable[str], choices: Iterable[str]) -> list[str]:
    """The names, each once, all among the choices."""
    if isinstance(names, str) or not (unique := list(dict.fromkeys(names))):
        raise XaiError(_("Give a list of at least one %(kind)s.", kind=kind))
    choices = list(choices)
    for name in unique:
        if name not in choices:
            near = get_close_matches(str(name), choices, n=_SUGGESTIONS, cutoff=0)
            raise XaiError(
                _(
                    "There is no %(kind)s %(name)r. Nearest: %(near)s.",
                    kind=kind,
                    name=name,
                    near=", ".join(map(repr, near)),
                )
            )
    return unique


def class_index(value: int, count: int) -> int:
    try:
        index = operator.index(value)
    except TypeError:
        raise XaiError(
            _("A class is given by its number, not as %(value)r.", value=value)
        ) from None
    if not 0 <= index < count:
        raise XaiError(
            _(
                "There is no class %(index)s: the model has 0 to %(last)s.",
                index=index,
                last=count - 1,
            )
        )
    return index
