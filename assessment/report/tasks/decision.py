"""The report of a decision study: do people follow the model when, and only when, it is right?"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from assessment.factors import word_for
from assessment.judgments import Column
from assessment.language import gettext as _
from assessment.records import RatingStudy
from assessment.report.charts import Dots, Panels
from assessment.report.claims import p_value
from assessment.report.comparison import level_names
from assessment.report.differences import differences_grid
from assessment.report.model import MAX_LABELS, Cell, Grid, Number, Report, Section
from assessment.report.ratings import TaskResults, rating_report
from assessment.report.tasks.accuracy import (
    accuracy_of,
    accuracy_section,
    shares_note,
    shares_sentence,
    shown_to,
    with_all,
)
from assessment.report.terms import Term
from assessment.statistics.answers import Answers
from assessment.statistics.arrays import Mask
from assessment.statistics.figures import Figure
from assessment.statistics.inference.contrasts import compare
from assessment.statistics.inference.crossed import CrossedUnits, crossed_median, crossed_share
from assessment.statistics.inference.groupings import numbered
from assessment.statistics.inference.outcomes import Outcome


class _Rate(NamedTuple):
    """The share of `hits` among the judgments that are `counted`."""

    name: Term
    hits: Mask
    counted: Mask

    def figure(self, units: CrossedUnits, own: Mask) -> Figure:
        return crossed_share(self.hits[own & self.counted], units.where(own & self.counted))


def decision_report(study: RatingStudy) -> Report:
    return rating_report(study, task=_results)


def _results(study: RatingStudy) -> TaskResults | None:
    if (final := accuracy_of(study, "final")) is None:
        return None
    answers, is_right = final.answers, final.scores == 1
    follows, is_good = (_alike(answers, "advice", other) for other in ("value", "expected"))
    rates = [
        _Rate(Term(_("Accuracy"), "accuracy"), is_right, np.ones(len(is_right), dtype=bool)),
        _Rate(Term(_("Over-reliance"), "over-reliance"), follows, ~is_good),
        _Rate(Term(_("Under-reliance"), "under-reliance"), ~follows, is_good),
    ]
    definitions = [
        _(
            "Over-reliance is the share of final answers that follow the model, among the trials "
            "in which it is wrong. Under-reliance is the share that do not, among those in which "
            "it is right."
        )
    ]
    factor = next((name for name in ("arm", "condition", "method") if final.by(name)), "")
    reliance = _reliance_section(final, rates, f"{definitions[0]} {shares_note()}")
    if first := accuracy_of(study, "first"):
        earlier = answers.partners(first.answers)
        was_asked, was_right = earlier >= 0, first.scores[earlier] == 1
        later = [
            _Rate(Term(_("Accuracy before the advice"), "first"), was_right, was_asked),
            _Rate(Term("RAIR", "rair"), is_right, was_asked & ~was_right & is_good),
            _Rate(Term("RSR", "rsr"), is_right, was_asked & was_right & ~is_good),
        ]
        definitions.append(
            _(
                "RAIR is the share of right final answers among the trials with a wrong first "
                "answer and right advice. RSR is that share among those with a right first answer "
                "and wrong advice."
            )
        )
        title, note = _("Changes of mind"), f"{definitions[1]} {shares_note()}"
        reliance.add(_rates_grid("changes", title, answers, later, note))
        rates += later[1:]
        definitions.append(_("A decision's time leaves out the first answer."))
    for rate in rates[1:] if factor else ():
        _add_differences(reliance, answers, rate, factor)
    sections = [reliance, accuracy_section(final, study.plan), _time_section(final, factor)]
    timing = _("Times are compared by the mixed model of their logarithms.")
    return TaskResults(
        sections=sections,
        evidence=reliance,
        answer=reliance.findings[0],
        methods=[*definitions, shares_sentence(), timing],
        outcome=final,
    )


def _alike(answers: Answers, first: str, second: str) -> Mask:
    return Column.derived(lambda a, b: str(a == b), answers[first], answers[second]).equals("True")


def _rates_grid(key: str, title: str, answers: Answers, rates: list[_Rate], note: str) -> Grid:
    units = CrossedUnits.of(answers)
    rows: list[list[Cell]] = [
        [name, *(rate.figure(units, own) for rate in rates)]
        for name, own in with_all(shown_to(answers)).items()
    ]
    return Grid(key, title, [_("Shown"), *(rate.name for rate in rates)], rows, note)


def _reliance_section(final: Outcome, rates: list[_Rate], note: str) -> Section:
    answers, title = final.answers, _("Accuracy and reliance")
    section, grid = Section(title), _rates_grid("reliance", title, answers, rates, note)
    groups, units = shown_to(answers), CrossedUnits.of(answers)
    bars = [(name, [rate.figure(units, own) for rate in rates]) for name, own in groups.items()]
    section.add(Panels("reliance", title, _("Share"), grid.columns[1:], {"": bars}))
    spreads = (_by_rater(final, own) for own in with_all(groups).values())
    rows = [[*row, spread] for row, spread in zip(grid.rows, spreads, strict=True)]
    column = Term(_("Each rater's accuracy, mean ± SD"), "raters' accuracy")
    section.add(replace(grid, columns=[*grid.columns, column], rows=rows))
    accuracy, over, under = grid.rows[-1][1:]
    section.findings.append(
        _(
            "In all, accuracy is %(accuracy)s. People followed %(over)s of the wrong advice, and "
            "rejected %(under)s of the right advice.",
            accuracy=accuracy,
            over=over,
            under=under,
        )
    )
    return section


def _by_rater(final: Outcome, own: Mask) -> Number | None:
    rater = numbered(final.answers.rater[own])
    shares = np.bincount(rater, final.scores[own]) / np.bincount(rater)
    if len(shares) < 2:
        return None
    mean, sd = float(shares.mean()), float(shares.std(ddof=1))
    return Number(mean, f"{mean:.1%} ± {sd:.1%}", sd)


def _add_differences(section: Section, answers: Answers, rate: _Rate, factor: str) -> None:
    comparison = Outcome.of_hits(answers, rate.hits).where(rate.counted).by(factor)
    if comparison and len(comparison.means) <= MAX_LABELS:
        title = f"{rate.name}: " + _("Differences by %(factor)s", factor=word_for(factor))
        names = level_names(factor, list(comparison.means))
        key = f"{rate.name.key}-differences-{factor}"
        section.add(
            replace(differences_grid(key, title, comparison, names, percent=True), detail=True)
        )


def _time_section(final: Outcome, factor: str) -> Section:
    section = Section(_("Time"))
    timed = final.where(final.answers.source.seconds[final.answers.row] > 0)
    answers, units = timed.answers, CrossedUnits.of(timed.answers)
    if not len(seconds := answers.source.seconds[answers.row]):
        return section
    medians = [
        (name, replace(crossed_median(seconds[own], units.where(own)), decimals=1))
        for name, own in with_all(shown_to(answers)).items()
    ]
    title = _("Seconds a decision")
    section.add(Grid("time", title, [_("Shown"), _("Median")], medians))
    section.add(Dots("time", title, _("Median seconds"), medians))
    if factor and (seen := timed.observations(factor)) and len(seen.levels) <= MAX_LABELS:
        logarithms = np.log(seconds[~answers[factor].equals("")])
        names = level_names(factor, seen.levels)
        rows: list[list[Cell]] = [
            [
                names[c.a],
                names[c.b],
                c.figure().from_logarithm(),
                *map(p_value, (c.p, c.p_adjusted)),
            ]
            for c in compare(replace(seen, scores=logarithms, bounds=None)).contrasts
        ]
        columns = [_("First"), _("Second"), _("Ratio"), "p", _("Holm's p")]
        note = _("How many times as long the first took as the second.")
        section.add(Grid("time-ratios", _("Ratios of times"), columns, rows, note, labels=2))
    return section
