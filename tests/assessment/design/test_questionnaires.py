"""What a design may say of each kind of question, and of questionnaires."""

import pytest
from pydantic import ValidationError

from assessment.design.plans import Design
from assessment.questions.choice import ChoiceQuestion
from assessment.questions.number import NumberQuestion
from tests.factories.questions import NUMBER, SEVERAL, SLIDER, TEXT, TRUST

FREE = TEXT | {"only_if": None}


def asking(*questions, **settings):
    return {"questionnaires": [{"name": "own", "questions": questions, **settings}]}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (asking(NUMBER | {"min": 2000}), "greater than the minimum"),
        (asking(SLIDER | {"step": 3}), "Whole steps"),
        (asking(SLIDER | {"step": 1e-7}), "at most 6 decimals"),
        (asking(SEVERAL | {"choices": ["a\nb", "c"]}), "on one line"),
        (asking(SLIDER, TEXT | {"only_if": {"question": "cover", "value": 1}}), "no earlier"),
        (asking(FREE | {"summed": "S"}), "gives no number"),
        (asking(SLIDER | {"reversed": True}), "name its summed scale"),
        (asking(SLIDER | {"name": "score"}), "“score” is used twice"),
        ({"questionnaires": [TRUST, TRUST | {"questions": [FREE]}]}, "“trust” is used twice"),
        (
            {"questionnaires": [TRUST, {"name": "b", "questions": [SLIDER | {"summed": "Trust"}]}]},
            "at the same time",
        ),
        ({"protocol": {"preset": "heatmap", "questions": [SLIDER | {"summed": "S"}]}}, "only a q"),
    ],
)
def test_what_could_not_be_asked_or_summed_is_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        Design.model_validate({"protocol": "heatmap"} | settings)


def test_steps_are_counted_exactly():
    question = NumberQuestion(name="n", prompt="?", min=-0.3, max=0.9, step=0.1)
    assert all(question.accepts(f"{tenths / 10}", ()) for tenths in range(-3, 10))
    assert not any(question.accepts(text, ()) for text in ("-0.4", "0.15", "1.0"))


@pytest.mark.parametrize(
    ("points", "keys"),
    [(range(11), "0123456789X"), (range(1, 12), "1234567890X"), (range(5), "12345")],
)
def test_each_point_has_one_key(points, keys):
    question = ChoiceQuestion(name="n", prompt="?", choices=list(points))
    assert question.by_key() == dict(zip(keys, map(str, points), strict=True))
