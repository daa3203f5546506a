"""Brings a study file's keys and values to the spelling that its design's JSON schema asks for.

What cannot be mended is passed on unchanged, for validation to refuse.
"""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from annotator.errors import UserError
from annotator.names import spelled
from assessment.language import gettext as _
from assessment.tables import GROUPED, to_number

Schema = Mapping[str, Any]


def respelled(settings: Mapping[str, Any], schema: Schema) -> dict[str, Any]:
    return _table(settings, schema, schema, "")


def _table(given: Mapping[str, Any], schema: Schema, root: Schema, place: str) -> dict[str, Any]:
    # A design expands its preset before validation, so no schema lists that key.
    known = {"preset": {}, **schema["properties"]}
    table = {}
    for typed, value in given.items():
        key = spelled(typed, known)
        if key not in known:
            raise UserError(f"{place}{typed}: {_unknown(typed, list(known), root)}")
        if key in table:
            raise UserError(_("%(key)s is given twice.", key=place + key))
        table[key] = _value(value, known[key], root, f"{place}{key}.")
    return table


def _unknown(key: str, known: list[str], root: Schema) -> str:
    if spelled(key, root["properties"]) in root["properties"]:
        return _("this belongs above the first line in [brackets].")
    nearest = get_close_matches(key.lower(), known, n=1, cutoff=0.7) or known[1:]
    return _("there is no such setting. Try: %(names)s.", names=", ".join(nearest))


def _value(value: Any, schema: Schema, root: Schema, place: str) -> Any:
    schema = schema.get("anyOf", [schema])[0]
    if "$ref" in schema:
        schema = root["$defs"][schema["$ref"].rpartition("/")[2]]
    match schema.get("type"), value:
        case "object", dict():
            return _table(value, schema, root, place)
        case "array", _ if isinstance(items := _listed(value, place), list):
            return [
                _value(item, schema["items"], root, f"{place}{number}.")
                for number, item in enumerate(items, 1)
            ]
        case "integer" | "number", True:
            return "true"  # Validation would count it as 1.
        case "integer", str() if GROUPED.fullmatch(value):
            return re.sub("[.,]", "", value)
        case "string", str() if "enum" in schema:
            return spelled(value, schema["enum"])
        case "string", int() if not isinstance(value, bool):
            return str(value)
        case "number", str() | int() if schema.get("maximum") == 1:
            return _share(value)
    return value


def _listed(value: object, place: str) -> object:
    if isinstance(value, str) and ".rule." in place:
        # A comma may be part of a rule's phrase, so only a list can say where each one ends.
        return value if "," in value else [value]
    if isinstance(value, str):
        return [part.strip() for part in re.split("[,;，、\n]", value) if part.strip()]
    return [value] if type(value) is int else value


def _share(value: str | int) -> object:
    """0.2, from "20%", "0,2" or 20."""
    number = to_number(str(value))
    if number is None:
        return value
    return number / 100 if str(value).isdecimal() and number > 1 else number
