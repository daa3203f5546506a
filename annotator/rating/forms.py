"""Reads the design form, and refuses a question in the form's own words."""

from collections.abc import Iterator
from typing import Any

from annotator.core.errors import UserError
from annotator.core.validation import validate
from annotator.rating.designs import RatingDesign
from annotator.web.forms import FormRow, read_form
from assessment.language import gettext as _
from assessment.questions.choice import ChoiceQuestion


def read_design() -> dict[str, Any]:
    design = read_form(RatingDesign)
    design["background"] = list(_questions(design["background"]))
    if protocol := design.get("protocol"):
        protocol["questions"] = list(_questions(protocol["questions"]))
    return design


def _questions(rows: list[FormRow]) -> Iterator[FormRow]:
    for question in rows:
        if question.get("prompt") or question.get("choices"):
            question["name"] = question.get("name") or f"question {(question.number or 0) + 1}"
            try:
                _require_whole(question)
            except UserError as error:
                raise UserError(
                    f"“{question.get('prompt') or question['name']}”: {error}"
                ) from None
            yield question


def _require_whole(question: FormRow) -> None:
    """The form numbers its rows otherwise than the design does."""
    if not question.get("prompt"):
        raise UserError(_("Type the question, or empty its answers."))
    for row in question.get("choices", ()):
        if not row.get("value"):
            key = row.number + 1
            raise UserError(_("Fill in “Answer” in row %(key)d, or empty that row.", key=key))
    if "choices" in question and len(question["choices"]) < 2:
        raise UserError(_("Give at least two answers."))
    if "" in (question.get("only_if") or {}).values():
        raise UserError(_("Give both the earlier question and its answer, or neither."))
    validate(ChoiceQuestion, question)
