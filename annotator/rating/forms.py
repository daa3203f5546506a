"""Reads the design form. Its fields are named by their paths, as in `exclusions.min_completed`."""

from collections.abc import Iterator
from itertools import count, takewhile
from typing import Any

from werkzeug.datastructures import MultiDict

from annotator.errors import UserError
from assessment.language import gettext as _

Form = MultiDict[str, str]

_LISTS = ("runs", "methods", "layers", "targets", "balance")
_SWITCHES = ("paired", "without_explanation", "once_per_prediction")


def read_study(form: Form) -> dict[str, Any]:
    """The title, seed and design, as a study file would give them."""
    design = _typed(form, "")
    design.pop("csrf_token", None)
    title, seed = design.pop("title", ""), design.pop("seed", None)
    if seed is not None and not (seed.isdecimal() and len(seed) < 20):
        raise UserError(_("The seed must be a whole number."))
    design |= {name: form.getlist(name) for name in _LISTS}
    design |= {name: name in form for name in _SWITCHES}
    design["exclusions"] = _typed(form, "exclusions.")
    design["background"] = list(_questions(form, "background"))
    questions = list(_questions(form, "protocol.questions"))
    design["protocol"] = {"instructions": "", **_typed(form, "protocol."), "questions": questions}
    return {"title": title, "seed": seed and int(seed), "design": design}


def _typed(form: Form, prefix: str) -> dict[str, Any]:
    """The fields directly under `prefix`. One that was left empty keeps its default."""
    fields = {key.removeprefix(prefix): form[key] for key in form if key.startswith(prefix)}
    texts = {name: text.replace("\r\n", "\n").strip() for name, text in fields.items()}
    return {name: text for name, text in texts.items() if text and "." not in name}


def _rows(form: Form, path: str, field: str) -> Iterator[str]:
    prefixes = (f"{path}.{number}." for number in count())
    return takewhile(lambda prefix: prefix + field in form, prefixes)


def _questions(form: Form, path: str) -> Iterator[dict[str, Any]]:
    for number, prefix in enumerate(_rows(form, path, "prompt"), start=1):
        question = _typed(form, prefix)
        rows = (_typed(form, row) for row in _rows(form, f"{prefix}choices", "value"))
        choices = [choice for choice in rows if choice]
        if "remove" not in question and (choices or "prompt" in question):
            yield {
                "name": f"question {number}",
                **question,
                "choices": choices,
                "about_explanation": "about_explanation" in question,
                "only_if": _typed(form, f"{prefix}only_if.") or None,
            }
