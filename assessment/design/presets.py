"""The two published protocols, and the default consent and questions about the rater.

The heatmap scale is SegClarity's (§3.5.7) and the rubric is KoDocXAI's (§3.3.4).
"""

from collections.abc import Iterator
from itertools import chain

from assessment.design.protocols import Choice, Condition, Protocol, Question
from assessment.language import N_


def _five_points(*anchors: str) -> tuple[Choice, ...]:
    return tuple(
        Choice(value=str(point), anchor=anchor, score=point)
        for point, anchor in enumerate(anchors, start=1)
    )


HEATMAP = Protocol(
    title=N_("Rate heatmaps"),
    instructions=N_(
        "You will see an image, the name of a class and a heatmap. The heatmap shows which parts "
        "of the image a model took as evidence for that class (positive) or against it "
        "(negative). Judge whether the positive evidence lies on the class."
    ),
    questions=(
        Question(
            name="score",
            prompt=N_("Does the positive evidence lie on the class?"),
            choices=(
                Choice(value="×", score=0, anchor=N_("It misses the class or is scattered")),
                Choice(
                    value="✓",
                    score=0.6,
                    anchor=N_("It covers only part of the class, or spills onto one other"),
                ),
                Choice(value="✓✓", score=1, anchor=N_("It lies on the class")),
            ),
        ),
    ),
)

_VERDICT = Question(
    name="verdict",
    prompt=N_("Is the prediction right?"),
    level="nominal",
    about_explanation=False,
    choices=(
        Choice(value="right", label=N_("Right")),
        Choice(value="wrong", label=N_("Wrong")),
        Choice(value="unclear", label=N_("Unclear")),
    ),
)

RUBRIC = Protocol(
    title=N_("Rate explanations"),
    instructions=N_(
        "You will see a page, the name of a field and the value that a model read for it, in a "
        "dashed box. The words that the model relied on most are highlighted and numbered, "
        "strongest first. Decide whether the value is right, then judge the highlights. The "
        "value may be wrong, and some pages may come without highlights."
    ),
    region="prediction",
    questions=(
        _VERDICT,
        Question(
            name="several",
            prompt=N_("Does the page hold several values of this kind, such as several dates?"),
            level="nominal",
            choices=(Choice(value="yes", label=N_("Yes")), Choice(value="no", label=N_("No"))),
        ),
        Question(
            name="consistency",
            prompt=N_("Do the highlights tell this value from its look-alikes?"),
            only_if=Condition(question="several", value="yes"),
            choices=_five_points(
                N_("Unrelated to the value and its context"),
                N_("Centred elsewhere, though the value is included"),
                N_("Split about evenly between the right context and elsewhere"),
                N_("Mostly the right context, with some weight on look-alikes or neighbours"),
                N_("Marks this field's own label and value; look-alikes get next to nothing"),
            ),
        ),
        Question(
            name="verifiability",
            prompt=N_("How much do the highlights help you check the value?"),
            choices=_five_points(
                N_("They lead the reader astray"),
                N_("No better than reading the whole page"),
                N_("A clue, but other parts must be read too"),
                N_("They narrow the check to one place"),
                N_("They alone settle whether the value is right"),
            ),
        ),
    ),
)

PRESETS = {"heatmap": HEATMAP, "rubric": RUBRIC}

CONSENT = N_(
    "Taking part is voluntary. Your answers, and the time that you spend on each item, are stored "
    "and analysed under a pseudonym. You can stop at any time, and you can withdraw, which erases "
    "your answers."
)

BACKGROUND = (
    Question(
        name="group",
        about_explanation=False,
        prompt=N_("Which describes you best?"),
        level="nominal",
        choices=(
            Choice(value="practitioner", label=N_("I work with such documents")),
            Choice(value="researcher", label=N_("I do research in AI")),
            Choice(value="other", label=N_("Neither")),
        ),
    ),
    Question(
        name="experience",
        about_explanation=False,
        prompt=N_("For how long have you worked with such documents?"),
        choices=(
            Choice(value="none", label=N_("Not at all")),
            Choice(value="under 3 years", label=N_("Under 3 years")),
            Choice(value="3 years or more", label=N_("3 years or more")),
        ),
    ),
)


def preset_texts() -> Iterator[str]:
    """Everything above that a rater reads."""
    yield CONSENT
    for protocol in PRESETS.values():
        yield from (protocol.title, protocol.instructions)
    for question in chain(BACKGROUND, *(protocol.questions for protocol in PRESETS.values())):
        yield question.prompt
        for choice in question.choices:
            yield from (choice.label, choice.anchor)
