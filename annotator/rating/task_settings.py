"""A task's own settings as inputs, and the posted form laid over the design that it showed."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from annotator.core.validation import Schema, resolved
from annotator.rating.designs import RatingDesign
from annotator.rating.sizing import SIZES
from assessment.tasks.task import Task

_TYPABLE = ("boolean", "integer", "number", "string")


@cache
def own_settings(task: type[Task]) -> dict[str, Schema]:
    """The JSON schema of each field that the task adds, if one input can hold it."""
    schema = task.model_json_schema()
    fields = {name: resolved(field, schema) for name, field in schema["properties"].items()}
    own = {name: field for name, field in fields.items() if name not in Task.model_fields}
    return {name: field for name, field in own.items() if field.get("type") in _TYPABLE}


def changed_by(posted: dict[str, Any], design: RatingDesign) -> dict[str, Any]:
    """What the form has no input for stays as it was."""
    shown = {*Task.model_fields, *own_settings(type(design.protocol))}
    protocol = {name: value for name, value in posted.get("protocol", {}).items() if name in shown}
    changed = _laid_over(design.model_dump(mode="json"), posted | {"protocol": protocol})
    # What is emptied is left to the plan.
    emptied = {name for name in SIZES if design.protocol.primary and changed[name] == ""}
    return {name: value for name, value in changed.items() if name not in emptied}


def _laid_over(earlier: Mapping[str, Any], posted: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(earlier)
    for name, value in posted.items():
        are_tables = isinstance(value, Mapping) and isinstance(earlier.get(name), Mapping)
        merged[name] = _laid_over(earlier[name], value) if are_tables else value
    return merged
