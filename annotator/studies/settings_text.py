"""A study file's text as settings. What the rules here leave is for validation to refuse."""

import json
import re
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from annotator.core.errors import UserError
from annotator.core.names import spelled
from annotator.core.validation import Schema, resolved
from assessment.files.tables import to_number
from assessment.language import gettext as _

# In a Windows path, a backslash is no escape.
_PATH = re.compile(r"""(?im)^(collection *= *)"([a-z]:\\[^"'\n]*)\"""")
# TOML's own strings and comments come first, so that nothing inside them changes.
_TOKENS = re.compile(
    r"""
      \#.* | '''[\s\S]*?''' | '[^'\n]*' | "{3}[\s\S]*?"{3} | "(?:\\.|[^"\\\n])*"
    | [“”]{3} (?P<block> [\s\S]*? ) [“”"]{3}
    | [“”„«‘] (?P<text> [^“”„«‘"\n]*? ) [“”»’"] (?!\w)
    | (?<==) [^\S\n]* (?: (?P<number> [\d.]+[ ]?% | 0,\d+ ) | (?P<truth> (?i:true|false) \b ) )
    | (?P<space> [\u00a0\u3000] )
    """,
    re.VERBOSE,
)


def read_toml(text: str, *, name: str) -> dict[str, Any]:
    """TOML, in which curly quotation marks also enclose text, and `20%` or `0,2` needs none."""

    def plain(found: re.Match[str]) -> str:
        if found.lastgroup is None:
            return found[0]
        if found.lastgroup in ("truth", "space"):
            return " " + found[0].strip().lower()
        return json.dumps(found[found.lastgroup].strip(), ensure_ascii=False)

    text = _PATH.sub(r"\1'\2'", re.sub(r"\r\n?", "\n", text))
    try:
        return tomllib.loads(_TOKENS.sub(plain, text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        message = _("%(name)s is not valid TOML: %(cause)s.", name=name, cause=error)
        advice = _(
            'Write each setting once, as in: title = "Text", sample = 30, runs = ["a", "b"].'
        )
        if "\\" in str(error):
            advice = _("Put text with backslashes in single quotation marks.")
        raise UserError(f"{message} {advice}") from None


def typed(settings: Mapping[str, Any], schema: Schema) -> dict[str, Any]:
    """The settings with the keys and the types of a design's JSON schema."""
    return _table(settings, schema, schema, "")


def _table(given: Mapping[str, Any], schema: Schema, root: Schema, place: str) -> dict[str, Any]:
    # A design expands its preset before validation, so no schema lists that key.
    known = {"preset": {}, **schema["properties"]}
    table = {}
    for written, value in given.items():
        key = spelled(written, known)
        if key not in known:
            raise UserError(f"{place}{written}: {_unknown(written, list(known), root)}")
        if key in table:
            raise UserError(_("%(key)s is given twice.", key=place + key))
        table[key] = _value(value, known[key], root, place + key)
    return table


def _unknown(key: str, known: list[str], root: Schema) -> str:
    if spelled(key, root["properties"]) in root["properties"]:
        return _("this belongs above the first line in [brackets].")
    nearest = get_close_matches(key.lower(), known, n=1, cutoff=0.7) or known[1:]
    return _("there is no such setting. Try: %(names)s.", names=", ".join(nearest))


def _value(value: Any, schema: Schema, root: Schema, key: str) -> Any:
    schema = resolved(schema, root)
    match schema.get("type"), value:
        case "object", dict():
            return _table(value, schema, root, f"{key}.")
        # A rule's phrase may hold a comma, so there only a real list says where each one ends.
        case "array", str() | int() if not (".rule." in key and "," in str(value)):
            parts = [str(value)] if ".rule." in key else re.split("[,;，、\n]", str(value))
            return _value(list(filter(None, map(str.strip, parts))), schema, root, key)
        case "array", list():
            return [_value(v, schema["items"], root, f"{key}.{n}") for n, v in enumerate(value, 1)]
        case "integer" | "number", bool():
            return str(value)  # Validation would count it as 1 or 0.
        case "integer", float() | str() if not str(value).strip().lstrip("-").isdecimal():
            raise UserError(
                _("%(key)s: write a whole number in digits alone, as in 1000.", key=key)
            )
        case "number", _ if schema.get("maximum") == 1:
            return _share(value, key)
        case "number", str() if value.strip().startswith("0,"):
            return value.replace(",", ".")
        case "string", str() | int() if not isinstance(value, bool):
            return spelled(str(value), schema.get("enum", ()))
    return value


def _share(value: object, key: str) -> float:
    number = to_number(str(value))
    if number is None or not 0 <= number <= 1:
        raise UserError(
            _(
                "%(key)s: a share lies between 0 and 1, or has a sign: 0.2 or %(percent)s.",
                key=key,
                percent="20%",
            )
        )
    return number
