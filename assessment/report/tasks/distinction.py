"""The report of a distinction study: can people tell the true answer by its explanation?"""

from dataclasses import replace

import numpy as np

from assessment.files.tables import to_number
from assessment.language import gettext as _
from assessment.records import RatingStudy
from assessment.report.charts import Dots
from assessment.report.differences import mean_note
from assessment.report.model import Cell, Grid, Number, Report, Section, has_categories
from assessment.report.ratings import TaskResults, rating_report
from assessment.report.tasks.accuracy import (
    accuracy_of,
    accuracy_section,
    shares_note,
    shares_sentence,
    shown_to,
    with_all,
)
from assessment.report.terms import Term, worded
from assessment.statistics.answers import Answers
from assessment.statistics.arrays import Mask
from assessment.statistics.figures import Figure
from assessment.statistics.inference.crossed import CrossedUnits, crossed_share
from assessment.statistics.inference.outcomes import Outcome


def distinction_report(study: RatingStudy) -> Report:
    return rating_report(study, task=_results)


def _results(study: RatingStudy) -> TaskResults | None:
    if (outcome := accuracy_of(study, "choice")) is None:
        return None
    chance = _chance_section(outcome)
    sections = [chance, accuracy_section(outcome, study.plan)]
    if question := study.asked_for("confidence"):
        sections.append(_confidence_section(outcome, Answers.of(question, study.main)))
    said = _("Chance is one over the number of candidates, averaged over the trials.")
    answer, methods = " ".join(chance.findings), [said, shares_sentence()]
    return TaskResults(
        sections=sections, evidence=chance, answer=answer, methods=methods, outcome=outcome
    )


def _chance_section(outcome: Outcome) -> Section:
    answers, units = outcome.answers, CrossedUnits.of(outcome.answers)
    section = Section(_("Accuracy against chance"))
    chances = 1 / answers["candidates"].each(lambda count: to_number(count) or np.nan)
    kinds = {Term(_("All predictions"), "all"): np.ones(len(chances), dtype=bool)}
    kinds[Term(_("Where the model is right"), "right")] = answers["correct"].equals("yes")
    kinds[Term(_("Where the model is wrong"), "wrong")] = answers["correct"].equals("no")
    rows: list[list[Cell]] = []
    dots, groups = [], with_all(shown_to(answers))
    for name, own in groups.items():
        for kind, keep in ((kind, own & keep) for kind, keep in kinds.items()):
            if not keep.any():
                continue
            share = crossed_share(outcome.scores[keep], units.where(keep))
            chance = float(chances[keep].mean())
            above = None if np.isnan(chance) else _minus(share, chance)
            rows.append([name, kind, share, above and Number(chance, f"{chance:.1%}"), above])
            dots += [(f"{name} · {kind}", above)] if above else []
            if above and name == list(groups)[-1]:
                section.findings.append(_finding(kind, share, chance))
    columns = [_("Shown"), _("Predictions"), _("Accuracy"), _("Chance"), _("Above chance")]
    title = _("Accuracy against chance")
    section.add(Dots("chance", title, columns[-1], dots, line=0))
    section.add(Grid("chance", title, columns, rows, shares_note(), labels=2))
    return section


def _minus(share: Figure, chance: float) -> Figure:
    interval = share.interval and (share.interval[0] - chance, share.interval[1] - chance)
    return replace(share, value=(share.value or 0) - chance, interval=interval, points=True)


def _finding(kind: str, share: Figure, chance: float) -> str:
    said = {"kind": kind, "share": share, "chance": f"{chance:.1%}"}
    low, high = share.interval or (0, 1)
    if low > chance:
        return _("%(kind)s: accuracy is %(share)s, above chance (%(chance)s).", **said)
    if high < chance:
        return _("%(kind)s: accuracy is %(share)s, below chance (%(chance)s).", **said)
    return _("%(kind)s: accuracy is %(share)s, not clearly apart from chance (%(chance)s).", **said)


def _confidence_section(outcome: Outcome, confidence: Answers) -> Section:
    section = Section(_("Confidence and accuracy"))
    choice = confidence.partners(outcome.answers)
    confidence, is_right = confidence.where(choice >= 0), outcome.scores[choice[choice >= 0]] == 1
    if not len(is_right) or not confidence.question.scores:
        return section

    def mean(keep: Mask) -> Figure | None:
        return Outcome(confidence.where(keep)).mean() if keep.any() else None

    rows: list[list[Cell]] = [
        [name, mean(own & is_right), mean(own & ~is_right)]
        for name, own in with_all(shown_to(confidence)).items()
    ]
    columns = [_("Shown"), _("When they chose rightly"), _("When they chose wrongly")]
    section.add(Grid("confidence", _("Mean confidence"), columns, rows, mean_note()))
    if has_categories(confidence.question):
        units, title = CrossedUnits.of(confidence), _("Accuracy at each level of confidence")
        shares = [
            (label, crossed_share(is_right[keep], units.where(keep)))
            for code, label in enumerate(worded(confidence.question.labels))
            if (keep := confidence.code == code).any()
        ]
        columns = [_("Confidence"), _("Accuracy")]
        section.add(Grid("calibration", title, columns, shares, shares_note()))
        section.add(Dots("calibration", title, _("Accuracy"), shares, include=(0, 1)))
    return section
