"""A finding says which end of its scale is high, since the report cannot know which is good."""

import re
from dataclasses import replace

import numpy as np
import pytest

from assessment.judgments import Judgments
from assessment.questions.choice import ChoiceQuestion
from assessment.questions.slider import SliderQuestion
from assessment.records import Facts, RatingStudy
from assessment.report.ratings import rating_report


def asking(choices, name="q"):
    return ChoiceQuestion(name=name, prompt="Good?", choices=choices).scale()


def report_of(questions, usual):
    """Simulated raters give each method its usual answer nine times in ten."""
    rng = np.random.default_rng(0)
    rows = [
        {"rater": f"P{rater}", "role": "main", "item": f"{page}{method}", "page": str(page)}
        | {"method": method, "question": "q", "metrics": {"acs": 0.9 - 0.8 * place}}
        | {"value": usual[place if rng.random() < 0.9 else 1 - place]}
        for rater in range(8)
        for page in range(10)
        for place, method in enumerate(["gradcam", "occlusion"])
    ]
    judgments = Judgments.of(rows)
    return rating_report(
        RatingStudy(facts=Facts(title="T"), questions=questions, judgments=judgments)
    )


@pytest.mark.parametrize(
    ("choices", "said", "above", "best"),
    [
        (["yes", "no"], " (yes = 1, no = 2)", "Occlusion", "no"),
        (["good", "fair", "poor"], " (good = 1, fair = 2, poor = 3)", "Occlusion", "poor"),
        ([5, 4, 3, 2, 1], "", "Grad-CAM", "5"),
    ],
)
def test_choices_typed_from_best_to_worst(choices, said, above, best):
    report = report_of([asking(choices)], [str(choices[0]), str(choices[-1])])
    assert report.opening.answer.startswith(f"“Good?”{said}, by method: {above} is above")
    [of_metric] = [finding for finding in report.findings if "MSE" in finding]
    assert of_metric.endswith(f"MSE takes “{best}” for the best answer.")


def test_a_sliders_best_answer_is_its_end_though_nobody_gave_it():
    report = report_of([SliderQuestion(name="q", prompt="How noisy?").scale()], ["10", "80"])
    assert any("MSE takes “100” for the best" in finding for finding in report.findings)


def test_the_methods_give_the_scores_of_late_questions_once():
    early = [asking([1, 2], name) for name in "qrstu"]
    late = [asking(["agree", "disagree"], name) for name in "vw"]
    assert len(re.findall("agree = 1, disagree = 2", report_of(early + late, "12").methods)) == 1


@pytest.mark.parametrize("summed", ["", "Trust"])
def test_a_questionnaires_finding_gives_its_scores(summed):
    question = replace(asking(["agree", "unsure", "disagree"]), summed=summed)
    asked = {"question": "q", "role": "questionnaire", "item": "form", "when": "after"}
    rows = [
        asked | {"rater": f"{arm}{n}", "arm": arm, "value": usual if n else "unsure"}
        for arm, usual in (("a", "agree"), ("b", "disagree"))
        for n in range(8)
    ]
    study = RatingStudy(facts=Facts(title="T"), questions=[question], judgments=Judgments.of(rows))
    said = f"“{summed or 'Good?'}” (agree = 1, unsure = 2, disagree = 3), After: b is above a"
    assert any(finding.startswith(said) for finding in rating_report(study).findings)
