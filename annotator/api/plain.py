"""A caller's names, settings and records as plain values."""

import json
import os
from collections.abc import KeysView, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from annotator.api.runs import Run
from annotator.classification.batches import naming
from annotator.core.errors import UserError
from annotator.core.names import clean_name
from annotator.studies.settings_text import read_toml
from assessment.files.text import read_text
from assessment.language import gettext as _

#: The settings of a study file, or its path.
Design: TypeAlias = Mapping[str, Any] | str | os.PathLike[str]
#: Something with an item for each input: a list, an array, a tensor or a pandas Series.
Each: TypeAlias = Any


def name_from(given: object, argument: str) -> str:
    with naming(argument):
        return clean_name(given if isinstance(given, str) else "")


def as_json(value: object, name: str) -> str:
    def simpler(part: Any) -> Any:
        if isinstance(part, Run):
            return part.name
        if isinstance(part, Mapping):
            return dict(part)
        if isinstance(part, KeysView | range):
            return list(part)
        if isinstance(part, os.PathLike):
            return os.fspath(part)
        if hasattr(part, "tolist"):
            return part.tolist()
        raise TypeError(
            _("a %(kind)s is not text, a number, a list or a dict", kind=type(part).__name__)
        )

    try:
        return json.dumps(value, default=simpler, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise UserError(f"{name}: {error}.") from None


def settings_from(design: Design) -> dict[str, Any]:
    """A setting of None is left at its default."""
    if isinstance(design, str | os.PathLike):
        return read_toml(read_text(Path(design).expanduser()), name=os.fspath(design))
    if not isinstance(design, Mapping):
        raise UserError(
            _('design should be a dict, such as {"kind": "rating", "title": "Pilot", …}.')
        )
    text = as_json(design, "design")
    settings: dict[str, Any] = json.loads(text, object_hook=_without_none)
    return settings


def _without_none(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value is not None}
