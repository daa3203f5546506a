"""The comparison with which a report opens: the planned one, or else the first that there is."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from assessment.factors import word_for
from assessment.language import gettext as _
from assessment.records import RegisteredPlan
from assessment.report.charts import Dots
from assessment.report.comparison import level_names
from assessment.report.differences import differences_grid
from assessment.report.model import Section
from assessment.statistics.figures import for_sorting
from assessment.statistics.inference.contrasts import Comparison
from assessment.statistics.inference.outcomes import Outcome, ends_of

#: By the question's key, and whether it is the question's accuracy.
Outcomes = Mapping[tuple[str, bool], Outcome]


@dataclass(frozen=True)
class Headline:
    outcome: Outcome
    factor: str
    comparison: Comparison
    plan: RegisteredPlan | None

    @property
    def planned(self) -> tuple[str, ...]:
        """The two levels of the planned contrast."""
        return (self.plan.first, self.plan.second) if self.plan else ()


def primary_of(outcomes: Outcomes, plan: RegisteredPlan | None) -> Headline | None:
    """With a plan, nothing else may stand in. Without, scores come before accuracies."""
    if plan:
        planned = outcomes.get((plan.question, plan.is_accuracy))
        candidates = [(planned, plan.factor)] if planned else []
    else:
        ordered = sorted(outcomes.values(), key=lambda outcome: outcome.is_accuracy)
        candidates = [(outcome, "arm") for outcome in ordered]
        candidates += [(outcome, "condition") for outcome in ordered if outcome.is_accuracy]
        candidates += [(each, by) for by in ("method", "layer", "model") for each in ordered]
    for outcome, factor in candidates:
        if comparison := outcome.by(factor):
            return Headline(outcome, factor, comparison, plan)
    return None


def evidence(primary: Headline) -> Section:
    """The levels' means as a plot, and their differences: the planned, the clear, the largest."""
    outcome, comparison, planned = primary.outcome, primary.comparison, primary.planned
    question, percent = outcome.answers.question, outcome.is_accuracy
    heading = word_for(primary.factor)
    names = level_names(primary.factor, list(comparison.means))
    section = Section(_("Findings"), subject=question.title)

    means = {key: replace(mean, percent=percent) for key, mean in comparison.means.items()}
    levels = sorted(means, key=lambda key: (key not in planned, -for_sorting(means[key].value)))
    if percent:
        title = _("Accuracy by %(factor)s", factor=heading)
    else:
        title = _("Scores by %(factor)s", factor=heading)
    ends = (0.0, 1.0) if percent else ends_of(question) or ()
    rows = [(names[key], means[key]) for key in levels]
    section.add(Dots("primary", title, _("Mean"), rows, include=ends))

    title = _("Differences by %(factor)s", factor=heading)
    ranked = comparison.ranked(planned)
    section.add(
        differences_grid("primary", title, ranked, names, percent=percent, planned=planned or None)
    )
    return section
