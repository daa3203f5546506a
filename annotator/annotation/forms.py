"""The study form: from what the browser posts to a design, and from a design to what it shows."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from annotator.annotation.design import AnnotationDesign, FieldSpec
from annotator.core.errors import UserError
from annotator.drafts.rules import LabelRule
from assessment.language import gettext as _

Values = dict[str, Any]
Number = TypeVar("Number", int, float)

_PHRASES = ("labels", "stops", "unless", "endings", "patterns")
_SHARES = ("double_share", "withheld_share", "top", "bottom")
_SETTINGS = (
    *("collection", "sample", "double_share", "double_annotators"),
    *("drafts", "labels", "withheld_share", "claim_minutes", "pages_each"),
    *("completion_code", "completion_url", "completion_share"),
)
_OPTIONAL = ("sample", "labels", "pages_each", "completion_url")


def defaults(model: type[AnnotationDesign] | type[LabelRule]) -> Values:
    return {name: f.default for name, f in model.model_fields.items() if not f.is_required()}


def shown(design: Mapping[str, Any]) -> Values:
    """A design, or part of one, as the form's inputs hold it."""
    values = {
        key: _text(key, value) for key, value in (defaults(AnnotationDesign) | dict(design)).items()
    }
    return values | {"fields": [shown_field(field) for field in design.get("fields", [{}])]}


def shown_field(field: Mapping[str, Any]) -> Values:
    rule = defaults(LabelRule) | (field.get("rule") or {})
    return dict(field) | {"rule": {key: _text(key, value) for key, value in rule.items()}}


def _text(key: str, value: Any) -> Any:
    if key in _SHARES:
        return f"{100 * value:.6g}"
    if isinstance(value, list | tuple) and key in _PHRASES:
        return " | ".join(value)
    return "" if value is None else value


def typed(form: Mapping[str, str], strata: list[str]) -> Values:
    """What was posted, in the shape of `shown`, so that a refused form comes back as it was."""
    rows = dict.fromkeys(found[1] for key in form if (found := re.fullmatch(r"(\d+)\.name", key)))
    fields = [
        {
            "row": row,
            "name": form[f"{row}.name"],
            "help": form.get(f"{row}.help", ""),
            "multiple": f"{row}.multiple" in form,
            "keep_full_stop": f"{row}.keep_full_stop" in form,
            "rule": {key: form.get(f"{row}.rule.{key}", "") for key in LabelRule.model_fields},
        }
        for row in rows
    ]
    blank = shown({"collection": "", "title": "", "seed": ""})
    keys = (*_SETTINGS, "guideline", "consent", "title", "seed")
    texts = {key: form.get(key, str(blank[key])) for key in keys}
    return texts | {"fields": fields, "strata": strata, "evidence": "evidence" in form}


def restarted(values: Values, *, old: Values, new: Values) -> Values:
    """What was typed, with the fields and guideline of the start `new` in place of `old`'s.

    A field or a guideline that the person has written or changed stays.
    """
    untouched = [_gist(field) for field in old["fields"]]
    own = [field for field in values["fields"] if _gist(field) not in untouched]
    names = {"", *(field["name"] for field in own)}
    fields = own + [field for field in new["fields"] if field.get("name", "") not in names]
    changes = {key: new[key] for key in ("guideline", "drafts", "labels")}
    if values["guideline"].split() not in ([], old["guideline"].split()):
        del changes["guideline"]
    rows = [field | {"row": row} for row, field in enumerate(fields or [shown_field({})])]
    return values | changes | {"fields": rows}


def _gist(field: Values) -> tuple[object, ...]:
    rule = {key: str(text) for key, text in field["rule"].items()}
    switches = [bool(field.get(key)) for key in ("multiple", "keep_full_stop")]
    return field.get("name", ""), field.get("help", ""), switches, rule


def design_from(values: Values) -> Values:
    """The design that the inputs describe. An emptied number is refused, never given a default."""
    given = (key for key in _SETTINGS if values[key].strip() or key not in _OPTIONAL)
    design = {key: _value(key, values[key]) for key in given}
    if design.get("drafts") != "labels":
        design.pop("labels", None)
    fields = [
        {key: field[key] for key in FieldSpec.model_fields} | {"rule": _rule(field["rule"])}
        for field in values["fields"]
    ]
    return design | {
        "fields": [field for field in fields if any(field.values())],
        "guideline": "\n".join(values["guideline"].splitlines()),
        "consent": "\n".join(values["consent"].splitlines()),
        "strata": values["strata"],
        "evidence": values["evidence"],
    }


def _rule(inputs: Mapping[str, str]) -> Values | None:
    phrases = {key: [p for p in inputs[key].split("|") if p.strip()] for key in _PHRASES}
    if not any(phrases.values()):
        return None
    return {key: _value(key, text) for key, text in inputs.items() if text.strip()} | phrases


def _value(key: str, text: str) -> object:
    return number(text, float) / 100 if key in _SHARES and text.strip() else text


def number(text: str, kind: type[Number]) -> Number:
    try:
        return kind(text)
    except ValueError:
        raise UserError(_("“%(text)s” is not a number that can be used here.", text=text)) from None
