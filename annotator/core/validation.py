"""Checks what people type or save against a pydantic model, in words that they can act on."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from annotator.core.errors import UserError
from assessment.language import N_
from assessment.language import gettext as _

if TYPE_CHECKING:
    from pydantic import BaseModel
    from pydantic_core import ErrorDetails

Model = TypeVar("Model", bound="BaseModel")
Schema = Mapping[str, Any]

# By pydantic's type of error. Its own messages are in English only.
_CAUSES = {
    "missing": N_("this is required"),
    "extra_forbidden": N_("there is no such setting"),
    "greater_than": N_("this should be greater than %(gt)s"),
    "greater_than_equal": N_("this should be greater than or equal to %(ge)s"),
    "less_than": N_("this should be less than %(lt)s"),
    "less_than_equal": N_("this should be less than or equal to %(le)s"),
    "literal_error": N_("this should be %(expected)s"),
    "string_type": N_("this should be text"),
    "string_too_short": N_("this is too short (characters: at least %(min_length)d)"),
    "string_too_long": N_("this is too long (characters: at most %(max_length)d)"),
    "too_short": N_("there should be at least %(min_length)d"),
    "too_long": N_("there should be at most %(max_length)d"),
    **dict.fromkeys(
        ("int_type", "int_parsing", "int_from_float"), N_("this should be a whole number")
    ),
    **dict.fromkeys(
        ("float_type", "float_parsing", "finite_number"), N_("this should be a finite number")
    ),
    **dict.fromkeys(("bool_type", "bool_parsing"), N_("this should be true or false")),
    **dict.fromkeys(("list_type", "tuple_type"), N_("this should be a list")),
    **dict.fromkeys(("dict_type", "model_type"), N_("this should be a table of settings")),
    **dict.fromkeys(
        ("url_type", "url_parsing", "url_scheme"), N_("this should be a link like https://…")
    ),
}


def resolved(field: Schema, root: Schema) -> Schema:
    """A field of the JSON schema `root`, joined with its first alternative and what that names."""
    field = {**field.get("anyOf", [{}])[0], **field}
    if "$ref" in field:
        return {**root["$defs"][field["$ref"].rpartition("/")[2]], **field}
    return field


def validate(model: type[Model], data: object) -> Model:
    from pydantic import ValidationError

    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise UserError(" ".join(map(_explain, error.errors()[:5]))) from None


def _explain(error: "ErrorDetails") -> str:
    place = ".".join(str(part + 1) if isinstance(part, int) else part for part in error["loc"])
    if error["type"] in _CAUSES:
        values = dict(error.get("ctx", {}))
        if "expected" in values:
            values["expected"] = _(" or ").join(values["expected"].rsplit(" or ", 1))
        cause = _(_CAUSES[error["type"]], **values)
    else:
        cause = error["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{place}: {cause}." if place else f"{cause}."
