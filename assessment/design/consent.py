"""The default consent, and the default questions about the rater."""

from assessment.language import N_
from assessment.questions.choice import Choice, ChoiceQuestion

CONSENT = N_(
    "Taking part is voluntary. Your answers, and the time that you spend on each item, are stored "
    "and analysed under a pseudonym. You can stop at any time, and you can withdraw, which erases "
    "your answers."
)

BACKGROUND = (
    ChoiceQuestion(
        name="group",
        use="group",
        about_explanation=False,
        prompt=N_("Which describes you best?"),
        level="nominal",
        choices=(
            Choice(value="practitioner", label=N_("I work with such documents")),
            Choice(value="researcher", label=N_("I do research in AI")),
            Choice(value="other", label=N_("Neither")),
        ),
    ),
    ChoiceQuestion(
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
