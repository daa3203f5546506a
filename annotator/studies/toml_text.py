"""Reads TOML, also as word processors and people spell it."""

import json
import re
import tomllib
from contextlib import suppress
from typing import Any

from annotator.errors import UserError
from assessment.language import gettext as _
from assessment.tables import GROUPED

# Strings and comments come first, so that nothing inside them is taken for a slip.
_TOKENS = re.compile(
    r"""
      (?P<sound> \#.* | '''[\s\S]*?''' | '[^'\n]*' )
    | (?P<string> "{3}[\s\S]*?"{3} | "(?:\\.|[^"\\\n])*" )
    | [“”]{3} (?P<block>[\s\S]*?) (?:[“”"]{3}|\Z)
    | [“”„] (?P<curly>[^“”„"\n]*) [“”"]
    | « \s* (?P<angled>[^«»\n]*?) \s* »
    | ‘ (?P<single>[^‘\n]*?) ’ (?!\w)
    | (?<![\d.]) (?P<share>[\d.]+[ ]?% | 0,\d+(?=[ ]*(?:[\n\#}]|\Z)))
    | \b (?P<truth>(?i:true|false)) \b
    | (?P<space>[\u00a0\u3000\u200b])
    """,
    re.VERBOSE,
)


def read_toml(text: str, *, name: str) -> dict[str, Any]:
    """Valid TOML is taken as it is. Otherwise slips with only one meaning are mended first."""
    text = re.sub(r"\r\n?", "\n", text)
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        return tomllib.loads(text, parse_float=_number)
    try:
        return tomllib.loads(_TOKENS.sub(_mended, text), parse_float=_number)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        message = _("%(name)s is not valid TOML: %(cause)s.", name=name, cause=error)
        advice = _(
            'Write each setting once, as in: title = "Text", sample = 30, runs = ["a", "b"].'
        )
        raise UserError(f"{message} {advice}") from None


def _number(text: str) -> float | str:
    """Only the setting can tell whether 1.000 is a thousand."""
    return text if GROUPED.fullmatch(text) else float(text)


def _mended(found: re.Match[str]) -> str:
    token = found[0]
    match found.lastgroup:
        case "string":
            return token if _is_valid(token) else token.replace("\\", "\\\\")
        case "block":
            return f"'''{found['block']}'''" if token != token.rstrip('“”"') else token
        case "curly" | "angled" | "single" | "share":
            return json.dumps(found[found.lastgroup], ensure_ascii=False)
        case "truth":
            return token.lower()
        case "space":
            return " "
    return token


def _is_valid(string: str) -> bool:
    """A Windows path is not: TOML takes its backslashes for escapes."""
    try:
        tomllib.loads(f"key = {string}")
    except tomllib.TOMLDecodeError:
        return False
    return True
