"""The one blueprint that the rating views share."""

from flask import Blueprint

from annotator.rating.designs import translate_preset
from annotator.rating.forms import rows_of
from annotator.rating.questionnaires import TIMES
from annotator.stimuli.stimulus import STIMULI
from assessment.language import gettext as _
from assessment.questions.choice import MAX_CHOICES
from assessment.questions.question import QUESTIONS, Question

blueprint = Blueprint("rating", __name__)
blueprint.add_app_template_filter(translate_preset, "translated")
blueprint.add_app_template_global(lambda kind: STIMULI.load(kind).name, "stimulus_name")
blueprint.add_app_template_global(rows_of)
blueprint.add_app_template_global(lambda: range(MAX_CHOICES), "choice_places")

PICTURE = "<token>/<int:place>/<part>"


@blueprint.app_template_filter()
def translated_in(text: str, question: Question) -> str:
    """A word of one's own can read like a preset's, and mean something else on another scale."""
    prompt, *words = question.texts()
    is_preset = prompt in translate_preset or all(w in translate_preset for w in words if w)
    return translate_preset(text) if is_preset else text


@blueprint.app_template_global()
def question_kinds() -> dict[str, str]:
    return {name: _(QUESTIONS.load(name).kind_title or name) for name in QUESTIONS}


@blueprint.app_template_global()
def questionnaire_times() -> list[tuple[str, str]]:
    return [(when, _(title)) for when, title in TIMES.items()]
