"""Checks what people type or save against a pydantic model, in words that they can act on."""

import unicodedata
from typing import TYPE_CHECKING, TypeVar

from annotator import limits
from annotator.errors import UserError
from assessment.language import gettext as _

if TYPE_CHECKING:
    from pydantic import BaseModel
    from pydantic_core import ErrorDetails

Model = TypeVar("Model", bound="BaseModel")


def validate(model: type[Model], data: object) -> Model:
    from pydantic import ValidationError

    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise UserError(" ".join(map(_explain, error.errors()[:5]))) from None


def _explain(error: "ErrorDetails") -> str:
    place = ".".join(str(part + 1) if isinstance(part, int) else part for part in error["loc"])
    causes = {"missing": _("this is required"), "extra_forbidden": _("there is no such setting")}
    cause = causes.get(error["type"], error["msg"].removeprefix("Value error, ")).rstrip(".")
    return f"{place}: {cause}." if place else f"{cause}."


def clean_name(text: str) -> str:
    """A name as it is stored and compared: composed Hangul, single spaces, never blank."""
    name = " ".join(unicodedata.normalize("NFC", text).replace("\0", " ").split())
    if not 0 < len(name) <= limits.NAME_LENGTH:
        raise UserError(_("A name needs 1 to %(most)d characters.", most=limits.NAME_LENGTH))
    return name
