"""JSON columns, each of which is read and written as a pydantic type."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, Self, TypeVar

from pydantic import RootModel, TypeAdapter
from sqlalchemy import JSON, Dialect, TypeDecorator
from sqlalchemy.orm import MappedColumn, mapped_column

Value = TypeVar("Value")

_adapter_of: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


class Variant(RootModel[dict[str, Any]]):
    """A value whose type depends on its row's kind. Only that kind's model can read it."""

    @classmethod
    def of(cls, value: object) -> Self:
        """From a pydantic model or a dataclass."""
        return cls.model_construct(_adapter_of(type(value)).dump_python(value, mode="json"))

    def read(self, model: type[Value]) -> Value:
        value: Value = _adapter_of(model).validate_python(self.root)
        return value


class TypedJson(TypeDecorator[Any]):
    impl = JSON(none_as_null=True)
    cache_ok = True

    def __init__(self, holds: Any) -> None:
        super().__init__()
        self.holds = holds

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.holds)

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        if value is None:
            return None
        return self._adapter.dump_python(value, mode="json", warnings="error")

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return None if value is None else self._adapter.validate_python(value)


def json_column(holds: Any, **options: Any) -> MappedColumn[Any]:
    """Assign a new value to change it: a change in place is not stored."""
    return mapped_column(TypedJson(holds), **options)
