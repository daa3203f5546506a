"""Reads a form against a pydantic model. Each input is named by its path: `fields.0.rule.gap`.

A switch is a checkbox, so every switch of the model belongs on its form. A list of texts is inputs
of one name, or of numbered names. The model's JSON schema can ask for two spellings: a `separator`
for a list that is typed into one input, and `percent` for a share.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from flask import request

from annotator.core.errors import UserError
from annotator.core.validation import Schema, resolved
from assessment.files.tables import to_number
from assessment.language import gettext as _

if TYPE_CHECKING:
    from pydantic import BaseModel


class FormRow(dict[str, Any]):
    """A table of settings. One of a list has the number under which it was posted."""

    number: int | None = None
    #: Whether anything was put into an input that starts empty.
    is_typed = False


def read_form(model: type["BaseModel"], *, blank_is_default: bool = False) -> dict[str, Any]:
    """The posted settings, for the model to validate. An emptied number stays, to be refused.

    A row in which nothing is typed, or whose `remove` is ticked, is left out. A list that the
    input `offered` names needs a tick.
    """
    for name in request.form.getlist("offered"):
        if name not in request.form:
            raise UserError(_("%(name)s: tick at least one.", name=name))
    schema = model.model_json_schema()
    return _FormReader(schema, blank_is_default).table(schema, "")


def _type_of(field: Schema) -> str | None:
    return "object" if "discriminator" in field else field.get("type")


class _FormReader:
    def __init__(self, root: Schema, blank_is_default: bool) -> None:
        self.root, self.blank_is_default, self.form = root, blank_is_default, request.form

    def table(self, schema: Schema, prefix: str) -> FormRow:
        table = FormRow()
        for name, declared in self._of_its_kind(schema, prefix)["properties"].items():
            field = resolved(declared, self.root)
            value = self._value(field, prefix + name)
            is_empty = value == "" or (isinstance(value, FormRow) and not value.is_typed)
            if value is None or (is_empty and self.blank_is_default):
                continue
            is_nullable = {"type": "null"} in field.get("anyOf", ())
            table[name] = None if is_empty and is_nullable else value
            starts_empty = field.get("default") in (None, "", [])
            if value and starts_empty and not is_empty and value is not True:
                table.is_typed = True
        return table

    def _of_its_kind(self, schema: Schema, prefix: str) -> Schema:
        """Of a table that has kinds, only the keys of the one that was chosen are read."""
        if "discriminator" not in schema:
            return schema
        key = schema["discriminator"]["propertyName"]
        kinds = [resolved(kind, self.root) for kind in schema["oneOf"]]
        named = {kind["properties"][key]["default"]: kind for kind in kinds}
        return named.get(self.form.get(prefix + key), kinds[0])

    def _value(self, field: Schema, path: str) -> Any:
        """None if the form has no such input."""
        item = resolved(field.get("items", {}), self.root)
        match _type_of(field), _type_of(item):
            case "boolean", _:
                return path in self.form
            case "object", _:
                return self.table(field, f"{path}.") if self._parts(path) else None
            case "array", "object":
                return self._rows(item, path)
            case "array", "string":
                return self._texts(path, field.get("separator"))
        if path not in self.form:
            return None
        text = self.form[path].replace("\r\n", "\n").strip()
        number = to_number(text) if field.get("percent") else None
        return text if number is None else number / 100

    def _parts(self, path: str) -> list[str]:
        below = (name.removeprefix(f"{path}.") for name in self.form if name.startswith(f"{path}."))
        return list(dict.fromkeys(name.partition(".")[0] for name in below))

    def _rows(self, schema: Schema, path: str) -> list[FormRow]:
        rows = []
        for number in self._parts(path):
            row = self.table(schema, f"{path}.{number}.")
            if row.is_typed and f"{path}.{number}.remove" not in self.form:
                row.number = int(number) if number.isdecimal() and len(number) < 9 else None
                rows.append(row)
        return rows

    def _texts(self, path: str, separator: str | None) -> list[str]:
        if separator:
            parts = self.form.get(path, "").split(separator)
            return [part.strip() for part in parts if part.strip()]
        numbered = (self.form.get(f"{path}.{number}") for number in self._parts(path))
        return [*self.form.getlist(path), *filter(None, numbered)]


def form_values(model: type["BaseModel"], settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings, which need be neither whole nor valid, as the inputs hold them."""
    schema = model.model_json_schema()
    values: dict[str, Any] = _shown(settings, schema, schema)
    return values


def _shown(value: Any, declared: Schema, root: Schema) -> Any:
    field = resolved(declared, root)
    if value is None:
        value = field.get("default")
    if "properties" in field:
        given, row = value or {}, FormRow()
        row.number = getattr(value, "number", None)
        for name, part in field["properties"].items():
            row[name] = _shown(given.get(name), part, root)
        return row
    if "separator" in field:
        return f" {field['separator']} ".join(value)
    if "items" in field:
        return [_shown(each, field["items"], root) for each in value or ()]
    if field.get("percent") and isinstance(value, int | float):
        return f"{100 * value:.6g}"
    return value if isinstance(value, bool) else "" if value is None else str(value)
