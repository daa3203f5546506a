import pytest
from pydantic import ValidationError

from assessment.design.exclusions import Exclusions
from assessment.design.plans import Design
from assessment.design.trials import Drawn
from assessment.errors import AssessmentError
from assessment.questions.question import check_answers
from assessment.tasks.rating import HEATMAP, RUBRIC

CLARITY = {"name": "clarity", "prompt": "Is it clear?", "choices": [1, 2, 3]}


def test_the_heatmap_scale_has_segclaritys_scores():
    [question] = HEATMAP.questions
    assert {c.value: c.score for c in question.choices} == {"×": 0, "✓": 0.6, "✓✓": 1}


def test_a_preset_takes_added_questions_and_survives_storage():
    design = Design(protocol={"preset": "Heatmap", "title": "Ours", "questions": [CLARITY]})
    assert [q.name for q in design.protocol.questions] == ["score", "clarity"]
    assert design.protocol.questions[1].numbered() == ["1", "2", "3"]
    assert design.protocol.title == "Ours"
    assert Design.model_validate(design.model_dump(mode="json")) == design


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"name": "score"}, "“score” is used twice"),
        ({"choices": ["a", "a"]}, "“a” is used twice"),
        ({"choices": ["a", {"value": "b", "score": 1}]}, "every choice a score"),
        ({"choices": list(range(12))}, "at most 11"),
        ({"only_if": {"question": "score", "value": "yes"}}, "no earlier question offers"),
    ],
)
def test_a_faulty_question_is_refused(question, message):
    with pytest.raises(ValidationError, match=message):
        Design(protocol={"preset": "heatmap", "questions": [CLARITY | question]})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"protocol": "likert"}, "Choose from: heatmap, rubric"),
        ({"protocol": "heatmap", "without_explanation": True}, "not about the explanation"),
        ({"without_explanation": True, "once_per_prediction": False}, "each prediction once"),
        ({"completion_url": "javascript:alert(1)"}, "scheme"),
    ],
)
def test_a_faulty_design_is_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        Design(**{"protocol": "rubric"} | keys)


def test_consistency_is_asked_only_where_several_values_occur():
    answers = {"verdict": "right", "several": "no", "verifiability": "4"}
    check_answers(RUBRIC.questions, answers)
    with pytest.raises(AssessmentError, match="not asked"):
        check_answers(RUBRIC.questions, answers | {"consistency": "5"})
    with pytest.raises(AssessmentError, match="look-alikes"):
        check_answers(RUBRIC.questions, answers | {"several": "yes"})


def test_only_the_verdict_is_asked_without_an_explanation():
    assert [
        question.name for question in RUBRIC.asked(Drawn(None, "main", 0, explained=False))
    ] == ["verdict"]


def test_exclusion_limits_are_inclusive_and_ignore_what_was_not_measured():
    rules = Exclusions(
        max_failed_checks=0, min_median_seconds=1.5, min_repeat_agreement=0.6, min_completed=0.8
    )
    at_limit = {
        "failed_checks": 0,
        "median_seconds": 1.5,
        "repeat_agreement": 0.6,
        "completed": 0.8,
    }
    past = {"failed_checks": 1, "median_seconds": 0, "repeat_agreement": 0, "completed": 0.79}
    assert rules.reasons(**at_limit) == rules.reasons() == Exclusions().reasons(**past) == []
    assert (
        rules.reasons(**past)
        == rules.describe()
        == [
            "failed more than 0 of the attention checks",
            "took a median of under 1.5 s an item",
            "gave the same answer on under 60% of the repeats",
            "finished under 80% of the items",
        ]
    )


def test_a_verdict_in_other_words_is_not_held_against_the_truth():
    own = RUBRIC.questions[1].model_copy(update={"use": "verdict"})
    assert [q.has_right_answer for q in (*RUBRIC.questions, own)] == [
        True,
        False,
        False,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("given", "level", "about_explanation"),
    [
        ({"name": "verdict"}, "nominal", False),
        ({"use": "verdict"}, "nominal", False),
        ({"use": "verdict", "level": "ordinal", "about_explanation": True}, "nominal", True),
        ({"use": "verdict", "choices": ["wrong", "unclear", "right"]}, "ordinal", False),
        ({"name": "verdict", "choices": ["poor", "fair", "good"]}, "ordinal", True),
        (
            {
                "use": "verdict",
                "choices": [{"value": "right", "score": 1}, {"value": "wrong", "score": 0}],
            },
            "ordinal",
            False,
        ),
        ({}, "ordinal", True),
    ],
)
def test_a_verdict_is_not_ranked_and_is_asked_without_an_explanation(
    given, level, about_explanation
):
    own = {"name": "own", "prompt": "Right?", "choices": ["right", "wrong", "unclear"]} | given
    design = Design.model_validate({"protocol": {"preset": "plausibility", "questions": [own]}})
    question = design.protocol.questions[-1]
    assert (question.scale().level, question.about_explanation) == (level, about_explanation)
    assert Design.model_validate(design.model_dump(mode="json")) == design
