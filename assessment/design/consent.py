"""The default consent, and the default questions about the rater."""

from assessment.language import N_
from assessment.questions.choice import Choice, ChoiceQuestion

CONSENT = N_(
    "Taking part is voluntary. Your answers, and the time that you spend on each item, are stored "
    "and analysed under a pseudonym. You can stop at any time, and you can withdraw, which erases "
    "your answers."
)

#: Stored studies ask these, and their raters get them in their own language too.
EARLIER_BACKGROUND = (
    N_("I work with such documents"),
    N_("For how long have you worked with such documents?"),
)

BACKGROUND = (
    ChoiceQuestion(
        name="group",
        use="group",
        about_explanation=False,
        prompt=N_("Which describes you best?"),
        level="nominal",
        choices=(
            Choice(value="practitioner", label=N_("I work with this kind of material")),
            Choice(value="researcher", label=N_("I do research in AI")),
            Choice(value="other", label=N_("Neither")),
        ),
    ),
    ChoiceQuestion(
        name="experience",
        about_explanation=False,
        prompt=N_("For how long have you worked with this kind of material?"),
        choices=(
            Choice(value="none", label=N_("Not at all")),
            Choice(value="under 3 years", label=N_("Under 3 years")),
            Choice(value="3 years or more", label=N_("3 years or more")),
        ),
    ),
)
