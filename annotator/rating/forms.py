"""Reads the design form. Its fields are named by their paths, as in `exclusions.min_completed`."""

from collections.abc import Collection, Iterator
from itertools import count, takewhile
from typing import Any

from werkzeug.datastructures import MultiDict

from annotator.core.errors import UserError
from annotator.core.validation import validate
from assessment.design.protocols import Question
from assessment.language import gettext as _

Form = MultiDict[str, str]

_LISTS = ("runs", "methods", "layers", "targets", "balance")
_OPTIONAL = ("seed", "raters_per_item", "completion_url")
_SWITCHES = ("paired", "without_explanation", "once_per_prediction")


def read_study(form: Form) -> dict[str, Any]:
    """The title, seed and design, as a study file would give them."""
    design = _typed(form, "", may_be_blank=_OPTIONAL)
    design.pop("csrf_token", None)
    design.pop("offered", None)
    for name in form.getlist("offered"):
        if name not in form:
            raise UserError(f"{name}: {_('tick at least one.')}")
    title, seed = design.pop("title", ""), design.pop("seed", None)
    if seed is not None and not (seed.isdecimal() and len(seed) < 20):
        raise UserError(_("The seed must be a whole number."))
    design |= {name: form.getlist(name) for name in _LISTS}
    design |= {name: name in form for name in _SWITCHES}
    design["exclusions"] = _typed(form, "exclusions.")
    contrast = list(_typed(form, "plan.contrast.").values())
    design["plan"] = _typed(form, "plan.") | {"contrast": contrast, "sd": _typed(form, "plan.sd.")}
    design["background"] = list(_questions(form, "background"))
    questions = list(_questions(form, "protocol.questions"))
    design["protocol"] = {**_typed(form, "protocol.", may_be_blank=()), "questions": questions}
    return {"title": title, "seed": seed and int(seed), "design": design}


def _typed(form: Form, prefix: str, may_be_blank: Collection[str] | None = None) -> dict[str, Any]:
    """The fields directly under `prefix`, without the blank ones among those that may be so.

    By default all may. Any other stays blank, to be refused, and never becomes a default.
    """
    fields = {key.removeprefix(prefix): form[key] for key in form if key.startswith(prefix)}
    texts = {name: text.replace("\r\n", "\n").strip() for name, text in fields.items()}
    optional = texts if may_be_blank is None else may_be_blank
    return {n: text for n, text in texts.items() if "." not in n and (text or n not in optional)}


def _rows(form: Form, path: str, field: str) -> Iterator[str]:
    prefixes = (f"{path}.{number}." for number in count())
    return takewhile(lambda prefix: prefix + field in form, prefixes)


def _questions(form: Form, path: str) -> Iterator[dict[str, Any]]:
    for number, prefix in enumerate(_rows(form, path, "prompt"), start=1):
        question = _typed(form, prefix)
        rows = [_typed(form, row) for row in _rows(form, f"{prefix}choices", "value")]
        if "remove" in question or not (any(rows) or "prompt" in question):
            continue
        question = {
            "name": f"question {number}",
            **question,
            "choices": [row for row in rows if row],
            "about_explanation": "about_explanation" in question,
            "only_if": _typed(form, f"{prefix}only_if.") or None,
        }
        try:
            _require_whole(question, rows)
        except UserError as error:
            name = question.get("prompt") or question["name"]
            raise UserError(f"“{name}”: {error}") from None
        yield question


def _require_whole(question: dict[str, Any], rows: list[dict[str, Any]]) -> None:
    """Refuse in the form's own words, since it numbers its rows otherwise than the design does."""
    if "prompt" not in question:
        raise UserError(_("Type the question, or empty its answers."))
    for key, row in enumerate(rows, start=1):
        if row and "value" not in row:
            raise UserError(_("Fill in “Answer” in row %(key)d, or empty that row.", key=key))
    if len(question["choices"]) < 2:
        raise UserError(_("Give at least two answers."))
    if len(question["only_if"] or ()) == 1:
        raise UserError(_("Give both the earlier question and its answer, or neither."))
    validate(Question, question)
