"""What judgments are compared by. A factor that is not listed here is compared under its name."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from assessment.language import N_
from assessment.language import gettext as _

#: The levels of `condition`.
WITH_EXPLANATION, WITHOUT_EXPLANATION = "explanation", "no explanation"
#: How yes, no and unknown are written, as in the levels of `correct`.
YES_NO = {True: "yes", False: "no", None: ""}


@dataclass(frozen=True)
class Factor:
    heading: str
    #: What people read in place of its levels, where those are fixed.
    levels: Mapping[str, str] = field(default_factory=dict)
    #: False where its levels describe the sample, and are no rivals.
    is_tested: bool = True
    #: The rater's own: never allowed for in another comparison, and no secret of a blind study.
    is_of_raters: bool = False
    #: The factors that change with it by design, and so are not allowed for.
    implies: tuple[str, ...] = ()
    #: False for what only a task's own figures read, and no comparison allows for.
    is_modelled: bool = True


_CONDITIONS = {
    WITH_EXPLANATION: N_("With explanation"),
    WITHOUT_EXPLANATION: N_("Without explanation"),
}
#: Those for which every raw export has a column.

FACTORS = {
    "method": Factor(N_("Method"), implies=("arm",)),
    "layer": Factor(N_("Layer")),
    "model": Factor(N_("Model")),
    "target": Factor(N_("Class or field"), is_tested=False),
    "condition": Factor(N_("Condition"), _CONDITIONS, implies=("method", "layer", "arm")),
    "correct": Factor(
        N_("Prediction"),
        {"yes": N_("Right prediction"), "no": N_("Wrong prediction")},
        is_tested=False,
    ),
    "group": Factor(N_("Rater group"), is_of_raters=True),
}
_KNOWN = {
    **FACTORS,
    "arm": Factor(N_("Arm"), _CONDITIONS, implies=("method", "layer", "condition")),
    "session": Factor(N_("Session"), is_tested=False),
    "candidates": Factor(N_("Candidates"), is_tested=False),
    **{
        name: Factor(name, is_tested=False, is_modelled=False)
        for name in ("left", "right", "sides", "options", "advice", "truth", "when")
    },
}
#: What sets one explanation apart from another on the same page.
OF_EXPLANATIONS = ("method", "layer", "model", "target")


def factor_of(name: str) -> Factor:
    return _KNOWN.get(name) or Factor(name)


def heading_of(name: str) -> str:
    return _(_KNOWN[name].heading) if name in _KNOWN else name


def word_for(name: str) -> str:
    """Within a sentence."""
    return heading_of(name).lower() if name in _KNOWN else name
