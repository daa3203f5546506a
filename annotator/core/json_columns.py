"""JSON columns, each of which is read and written as a pydantic type.

Every command loads every table, and pydantic takes 40 ms to import. So no tables.py imports it,
and it is imported here only when a value is first read or written.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pydantic_core import CoreSchema, core_schema
from sqlalchemy import JSON, Dialect, TypeDecorator
from sqlalchemy.orm import MappedColumn, mapped_column

if TYPE_CHECKING:
    from pydantic import TypeAdapter

Value = TypeVar("Value")


def _adapter(holds: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(resolve_name(holds) if isinstance(holds, str) else holds)


_adapter_of: Callable[[Any], "TypeAdapter[Any]"] = cache(_adapter)


@dataclass(frozen=True)
class Variant:
    """A value whose type depends on its row's kind. Only that kind's model can read it."""

    root: dict[str, Any]

    @classmethod
    def of(cls, value: object) -> Self:
        """From a pydantic model or a dataclass."""
        return cls(_adapter_of(type(value)).dump_python(value, mode="json"))

    def read(self, model: type[Value]) -> Value:
        value: Value = _adapter_of(model).validate_python(self.root)
        return value

    @classmethod
    def __get_pydantic_core_schema__(cls, *_context: object) -> CoreSchema:
        """As the field of a model, it is stored as its root."""
        return core_schema.no_info_plain_validator_function(
            lambda value: value if isinstance(value, cls) else cls(value),
            serialization=core_schema.plain_serializer_function_ser_schema(lambda v: v.root),
        )


class TypedJson(TypeDecorator[Any]):
    impl = JSON(none_as_null=True)
    cache_ok = True

    def __init__(self, holds: Any) -> None:
        super().__init__()
        self.holds = holds

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        if value is None:
            return None
        return _adapter_of(self.holds).dump_python(value, mode="json", warnings="error")

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        if value is None:
            return None
        if self.holds is Variant:
            return Variant(value)
        return _adapter_of(self.holds).validate_python(value)


def json_column(holds: Any, **options: Any) -> MappedColumn[Any]:
    """`holds` is a type, or the "module:attribute" of one whose module imports pydantic.

    Assign a new value to change it: a change in place is not stored.
    """
    return mapped_column(TypedJson(holds), **options)
