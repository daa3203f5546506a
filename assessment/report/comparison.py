"""The section that compares scores between methods, layers, conditions and so on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from assessment.factors import factor_of, heading_of, word_for
from assessment.language import gettext as _
from assessment.records import RegisteredPlan
from assessment.report.charts import Bars
from assessment.report.claims import claim, confounding, summary
from assessment.report.differences import differences_grid, mean_note
from assessment.report.model import MAX_LABELS, Cell, Grid, Number, Section, has_categories
from assessment.report.terms import Term, titled, with_scoring, worded
from assessment.statistics.figures import ITEMS
from assessment.statistics.inference.contrasts import Comparison
from assessment.statistics.inference.groupings import count_of
from assessment.statistics.inference.outcomes import Outcome
from assessment.statistics.shares import quantile

# The ordinal check takes a second for each ten thousand judgments or so.
MAX_CHECKED = 20_000
# So few raters say little about others, and a reader may ask what they found themselves.
_FEW_RATERS = 5


def comparison_section(outcome: Outcome, plan: RegisteredPlan | None) -> Section:
    title = outcome.answers.question.title
    section = Section(_("Scores compared: %(question)s", question=title), subject=title)
    for factor in outcome.answers.source.factors:
        add_comparison(section, outcome, factor, plan)
    return section


def level_names(factor: str, keys: Sequence[str]) -> dict[str, str]:
    """What the reader calls each level."""
    fixed = factor_of(factor).levels
    if factor == "arm":
        arms = zip(keys, titled(keys), strict=True)
        return {key: Term(_(fixed[key]), key) if key in fixed else name for key, name in arms}
    if fixed:
        return {key: _(fixed[key]) for key in keys if key}
    show = {"method": titled, "group": worded}.get(factor, list)
    return dict(zip(keys, show(keys), strict=True))


def is_the_arm(outcome: Outcome, factor: str) -> bool:
    """Whether each of the factor's levels is one arm, so that comparing the arms says it all."""
    arm, level = outcome.answers["arm"], outcome.answers[factor]
    if factor == "arm" or not any(arm.present):
        return False
    columns = [column[~level.equals("")].codes for column in (arm, level)]
    return count_of(*columns) == count_of(columns[0]) == count_of(columns[1])


def _is_told_otherwise(outcome: Outcome, factor: str, plan: RegisteredPlan | None) -> bool:
    """The arms are compared once: under the name that the plan has for them, or else as arms."""
    if plan and plan.is_about(outcome.answers.question.key, outcome.is_accuracy, plan.factor):
        if factor == plan.factor:
            return False
        if factor == "arm":
            return is_the_arm(outcome, plan.factor)
    return is_the_arm(outcome, factor)


def planned_finding(plan: RegisteredPlan, outcome: Outcome | None) -> str:
    """The answer to the primary question."""
    names = level_names(plan.factor, [plan.first, plan.second])
    comparison = outcome and outcome.by(plan.factor)
    contrast = comparison and comparison.between(plan.first, plan.second)
    if not (outcome and comparison and contrast):
        return _(
            "The planned comparison of %(a)s with %(b)s lacks the judgments that it needs.",
            a=names[plan.first],
            b=names[plan.second],
        )
    said = claim(contrast, names, percent=outcome.is_accuracy, planned=True)
    said = _("Planned, on %(measure)s: %(claim)s", measure=_measure(outcome), claim=said)
    return f"{said} {confounding(comparison)}".strip()


def add_comparison(
    section: Section, outcome: Outcome, factor: str, plan: RegisteredPlan | None
) -> None:
    """The levels' means and, unless they only describe the sample, their differences."""
    question, heading = outcome.answers.question, word_for(factor)
    is_planned = plan is not None and plan.is_about(question.key, outcome.is_accuracy, factor)
    if not factor_of(factor).is_modelled or _is_told_otherwise(outcome, factor, plan):
        return
    if (comparison := outcome.by(factor)) is None:
        return
    names = level_names(factor, list(comparison.means))
    _add_means(section, outcome, factor, comparison, names)
    if not factor_of(factor).is_tested:
        return
    is_leading = is_planned or factor in ("method", "condition", "arm")
    if len(names) <= MAX_LABELS:
        is_checked = is_leading and not comparison.reason and len(outcome.scores) <= MAX_CHECKED
        is_checked &= outcome.is_accuracy or question.level == "ordinal"
        has_few = is_leading and comparison.raters <= _FEW_RATERS
        planned = [plan.first, plan.second] if plan and is_planned else []
        grid = differences_grid(
            f"{'accuracy-' if outcome.is_accuracy else ''}differences-{factor}-{question.key}",
            _("Differences by %(factor)s", factor=heading),
            comparison,
            names,
            percent=outcome.is_accuracy,
            ordinal=outcome.by(factor, "ordinal") if is_checked else None,
            alone=outcome.by(factor, are_raters_fixed=True) if has_few else None,
            planned=planned if plan else None,
        )
        section.add(replace(grid, note=f"{grid.note} {confounding(comparison)}".strip()))
    is_told = is_planned and len(names) == 2
    if not is_told and (is_leading or any(c.is_clear() for c in comparison.contrasts)):
        section.findings.append(finding(outcome, factor, comparison, plan))


def finding(
    outcome: Outcome, factor: str, comparison: Comparison, plan: RegisteredPlan | None
) -> str:
    """What a comparison that was not planned shows."""
    heading, names = word_for(factor), level_names(factor, list(comparison.means))
    opening = _("%(measure)s, by %(factor)s:", measure=_measure(outcome), factor=heading)
    if plan:
        opening = _("Exploratory, on %(opening)s", opening=opening)
    said = summary(comparison, names, percent=outcome.is_accuracy)
    return f"{opening} {said} {confounding(comparison)}".strip()


def _measure(outcome: Outcome) -> str:
    question = outcome.answers.question
    if outcome.is_accuracy:
        return _("“%(question)s” (accuracy)", question=question.title)
    return with_scoring(question)


def _add_means(
    section: Section, outcome: Outcome, factor: str, comparison: Comparison, names: dict[str, str]
) -> None:
    question = outcome.answers.question
    has_bars = has_categories(question) and not outcome.is_accuracy
    labels = worded(question.labels) if has_bars else []
    level = outcome.answers[factor]
    rows: list[list[Cell]] = []
    bars = []
    for key, mean in comparison.means.items():
        part = outcome.where(level.equals(key))
        answers, plain = part.answers, float(part.scores.mean())
        mean, median = replace(mean, percent=outcome.is_accuracy), None
        if not outcome.is_accuracy:
            median = quantile(answers.item_means(), answers.page[answers.rated], ITEMS)
        counts = np.bincount(answers.code, minlength=len(labels)).tolist()[: len(labels)]
        rows.append([names[key], mean, Number(plain, mean.number(plain)), median, *counts])
        bars.append((names[key], counts))
    columns = [heading_of(factor), _("Mean"), _("Plain mean"), _("Median"), *labels]
    note = mean_note()
    if outcome.is_accuracy:
        key, title = "accuracy", _("Accuracy by %(factor)s", factor=word_for(factor))
    else:
        key, title = "scores", _("Scores by %(factor)s", factor=word_for(factor))
        note += " " + _("The median is of item means; the other columns count judgments.")
    key = f"{key}-{factor}-{question.key}"
    section.add(Grid(key, title, columns, rows, note))
    if has_bars:
        title = _("Distribution of answers by %(factor)s", factor=word_for(factor))
        section.add(Bars(key, title, labels, bars))
