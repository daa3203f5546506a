"""Reads the design form, and refuses a question in the form's own words."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from flask import g, request

from annotator.core.errors import USER_ERRORS, UserError
from annotator.core.validation import validate
from annotator.rating.designs import RatingDesign
from annotator.web.forms import FormRow, read_form
from assessment.language import gettext as _
from assessment.questions.choice import ChoiceQuestion
from assessment.questions.question import QUESTIONS
from assessment.questions.questionnaire import Questionnaire

_SPARE_ROWS, _MOST_ROWS = 2, 100


def read_design() -> dict[str, Any]:
    design = read_form(RatingDesign)
    design["background"] = list(_questions(design["background"]))
    design["questionnaires"] = list(map(_questionnaire, design["questionnaires"]))
    if protocol := design.get("protocol"):
        protocol["questions"] = list(_questions(protocol["questions"]))
    return design


def rows_of(path: str, saved: Sequence[object]) -> list[tuple[str, object]]:
    """The prefix of each row's inputs, with what is saved of it, and then some spare rows.

    A refused form gets back every row that it sent, since the page can add rows.
    """
    below = (name.removeprefix(f"{path}.") for name in request.form if name.startswith(f"{path}."))
    sent = len({name.partition(".")[0] for name in below}) if g.get("refused") else 0
    rows = [*saved, *[None] * max(_SPARE_ROWS, min(sent, _MOST_ROWS) - len(saved))]
    return [(f"{path}.{number}.", row) for number, row in enumerate(rows)]


@contextmanager
def _naming(subject: str) -> Iterator[None]:
    try:
        yield
    except USER_ERRORS as error:
        raise UserError(f"“{subject}”: {error}") from None


def _name(row: FormRow, stem: str) -> str:
    return row.get("name") or f"{stem} {(row.number or 0) + 1}"


def _questionnaire(row: FormRow) -> FormRow:
    row["name"] = _name(row, "questionnaire")
    row["questions"] = list(_questions(row["questions"], stem=f"{row['name']}, question"))
    with _naming(row.get("title") or row["name"]):
        if not row["questions"]:
            raise UserError(_("Add a question, or remove the questionnaire."))
        validate(Questionnaire, row)
    return row


def _questions(rows: list[FormRow], stem: str = "question") -> Iterator[dict[str, Any]]:
    for row in rows:
        if row.get("prompt") or row.get("choices"):
            # A setting that is left empty has its default.
            question = {key: value for key, value in row.items() if value != ""}
            question["name"] = _name(row, stem)
            with _naming(row.get("prompt") or question["name"]):
                _require_whole(question)
            yield question


def _require_whole(question: dict[str, Any]) -> None:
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
    whole = validate(QUESTIONS.load(question.get("kind", "choice")), question)
    if isinstance(whole, ChoiceQuestion):
        whole.require_verdicts()
