"""What the parts of a design are made of."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, GetJsonSchemaHandler
from pydantic_core import core_schema

from assessment.kinds import Kinds
from assessment.language import gettext as _

Text = Annotated[
    str, Field(max_length=20_000), AfterValidator(lambda text: unicodedata.normalize("NFC", text))
]
Prompt = Annotated[Text, Field(min_length=1)]
Name = Annotated[Text, Field(min_length=1, max_length=200)]


class Frozen(BaseModel):
    """Part of a design: it cannot change, and a misspelt key is an error."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )


def require_distinct(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(_("“%(name)s” is used twice; give each its own name.", name=name))


@dataclass(eq=False)
class OfKind:
    """Annotates a table of settings whose `key` names its kind, by default the first."""

    kinds: Kinds[Any]
    key: str

    def read(self, given: object) -> Any:
        named = given.get(self.key) if isinstance(given, dict) else getattr(given, self.key, None)
        name = str(named or next(iter(self.kinds)))
        return self.kinds.load(name).model_validate(given)

    def __get_pydantic_core_schema__(self, *_source: object) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(self.read)

    def __get_pydantic_json_schema__(self, _schema: object, handler: GetJsonSchemaHandler) -> Any:
        """A form is read by the keys of its kind, and a file by those of every kind."""
        kinds = [handler(self.kinds.load(name).__pydantic_core_schema__) for name in self.kinds]
        tables = (handler.resolve_ref_schema(kind)["properties"] for kind in kinds)
        every = {key: field for table in tables for key, field in table.items()}
        choice = {"oneOf": kinds, "discriminator": {"propertyName": self.key}}
        return {"type": "object", "properties": every, **choice}
