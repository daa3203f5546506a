"""The section on how often raters gave the right answer, where an item has one."""

from dataclasses import replace

import numpy as np

from assessment.factors import WITH_EXPLANATION, WITHOUT_EXPLANATION, factor_of
from assessment.files.tables import natural_order
from assessment.language import gettext as _
from assessment.records import RegisteredPlan
from assessment.report.charts import Dots
from assessment.report.claims import p_value
from assessment.report.comparison import add_comparison, level_names
from assessment.report.differences import mean_note
from assessment.report.model import Cell, Grid, Section
from assessment.statistics.arrays import Mask
from assessment.statistics.figures import Figure
from assessment.statistics.inference.contrasts import Comparison, holm
from assessment.statistics.inference.outcomes import Outcome

_CONDITIONS = WITH_EXPLANATION, WITHOUT_EXPLANATION


def verdict_section(outcome: Outcome, plan: RegisteredPlan | None) -> Section:
    question = outcome.answers.question
    section = Section(_("Accuracy: %(question)s", question=question.title), subject=question.title)
    whole = {_("All predictions"): outcome}
    by_correctness = {
        name: outcome.where(keep) for name, keep in _split(outcome, "correct").items()
    }
    rows = [row for family in (whole, by_correctness, _methods(outcome)) for row in _rows(family)]
    columns = [_("Items"), _("With explanation"), _("Without explanation"), _("Difference")]
    title = _("Share of right verdicts")
    note = _("A verdict that leaves the question open counts as not right.")
    note += " " + mean_note()
    section.add(Grid(f"verdicts-{question.key}", title, [*columns, _("Holm's p")], rows, note))
    with_it, without = _shares(outcome)
    if with_it and without:
        dots = [(columns[1], with_it), (columns[2], without)]
        section.add(Dots(f"verdicts-{question.key}", title, title, dots, include=(0, 1)))
        finding = _(
            "Verdict accuracy is %(with)s with an explanation and %(without)s without.",
            **{"with": with_it, "without": without},
        )
    else:
        finding = _("Verdict accuracy is %(share)s.", share=with_it or without)
    section.findings.append(f"“{question.title}”: {finding}")
    for factor in dict.fromkeys(["condition", *outcome.answers.source.factors]):
        if factor_of(factor).is_tested:
            add_comparison(section, outcome, factor, plan)
    return section


def _split(outcome: Outcome, factor: str) -> dict[str, Mask]:
    level = outcome.answers[factor]
    names = level_names(factor, natural_order(level.present))
    return {name: level.equals(key) for key, name in names.items() if key}


def _methods(outcome: Outcome) -> dict[str, Outcome]:
    """A method's items are held against the same predictions alone, not against other ones."""
    answers = outcome.answers
    shown = ~answers["condition"].equals(WITHOUT_EXPLANATION)
    prediction = answers.source.kinds("page", "target")[answers.row]
    if shown.all():
        return {}
    own = {name: keep & shown for name, keep in _split(outcome, "method").items()}
    return {
        name: outcome.where(keep | (~shown & np.isin(prediction, prediction[keep])))
        for name, keep in own.items()
        if keep.any()
    }


def _rows(family: dict[str, Outcome]) -> list[list[Cell]]:
    """Holm's correction covers the rows of one family."""
    compared: dict[str, Comparison] = {
        name: found for name, part in family.items() if (found := part.by("condition"))
    }
    gains = dict(zip(compared, holm([c.contrasts[0] for c in compared.values()]), strict=True))
    rows: list[list[Cell]] = []
    for name, part in family.items():
        gain = gains.get(name)
        tested = [gain.figure(percent=True), p_value(gain.p_adjusted)] if gain else [None, None]
        rows.append([name, *_shares(part), *tested])
    return rows


def _shares(outcome: Outcome) -> list[Figure | None]:
    """With the explanation, and without it."""
    if comparison := outcome.by("condition"):
        return [replace(comparison.means[key], percent=True) for key in _CONDITIONS]
    is_shown = not outcome.answers["condition"].equals(WITHOUT_EXPLANATION).any()
    return [outcome.mean(), None] if is_shown else [None, outcome.mean()]
