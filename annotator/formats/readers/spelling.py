"""REST services write keys in camelCase, and their Python clients in snake_case."""

from functools import cache
from typing import Any

from pydantic.alias_generators import to_snake

_snake = cache(to_snake)


def first(message: Any, *names: str, default: Any = ()) -> Any:
    """The value of the first of `names` that is set. Empty values may be null or left out."""
    for name in names:
        if value := message.get(name) or message.get(_snake(name)):
            return value
    return default
