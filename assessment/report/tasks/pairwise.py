"""The report of a pairwise study: which of two explanations do people prefer?"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from assessment.factors import heading_of
from assessment.language import gettext as _
from assessment.records import RatingStudy, RegisteredPlan
from assessment.report.agreement import agreement_section
from assessment.report.charts import Bars, Dots
from assessment.report.claims import claim, summary
from assessment.report.comparison import level_names
from assessment.report.differences import differences_grid
from assessment.report.model import Cell, Grid, Report, Section
from assessment.report.r_script import pairwise_script
from assessment.report.ratings import TaskResults, rating_report
from assessment.report.tasks.accuracy import shares_note, shares_sentence
from assessment.report.tasks.preferred_metrics import metrics_section
from assessment.report.terms import Term
from assessment.statistics.figures import for_sorting
from assessment.statistics.inference.bradley_terry import LEFT, TIE
from assessment.statistics.inference.contrasts import Comparison
from assessment.statistics.inference.crossed import crossed_share
from assessment.statistics.inference.preferences import Preferences, Ranking, rank

_MAX_BARS = 28


def pairwise_report(study: RatingStudy) -> Report:
    return rating_report(study, task=_results)


def _results(study: RatingStudy) -> TaskResults | None:
    question = study.asked_for("preference")
    if question is None or not (given := Preferences.of(question, study.main)).rivals:
        return None
    plan = study.plan if study.plan and study.plan.question == question.key else None
    ranking = rank(given)
    sections = preference_sections(given, ranking, plan)
    findings, planned = sections[0].findings, _planned(given, ranking, plan) if plan else ""
    # The first finding sums up the differences, of which only the planned one opens the report.
    answer = " ".join(findings[1:] if study.plan else findings)
    if planned and len(given.rivals) == 2:
        del findings[0]
    elif study.plan:
        findings[0] = _("Exploratory: %(finding)s", finding=findings[0])
    agreement = agreement_section(given.oriented(), are_named=True)
    agreement.caution = _("Sides are undone first: each pair is read in one order for everyone.")
    contrast = [plan.first, plan.second] if plan else []
    script = partial(pairwise_script, question.key, _comparison(given, ranking), contrast)
    return TaskResults(
        sections=[*sections, metrics_section(given), agreement],
        evidence=evidence_of(sections[0]),
        answer=answer,
        methods=preference_methods(ranking),
        planned=planned,
        agreement=agreement.findings,
        script=script if all(each.se for each in ranking.contrasts) else None,
    )


def evidence_of(section: Section) -> Section:
    """The plot of strengths, or else of win shares, and the differences, for a report's opening."""
    blocks = section.blocks[:1] + section.grids[:1]
    return Section(_("Findings"), [replace(block, key="primary") for block in blocks])


def _names(given: Preferences) -> dict[str, str]:
    return level_names(_sides(given), given.rivals)


def _sides(given: Preferences) -> str:
    return max(given.answers["sides"].present) or "method"


def _comparison(given: Preferences, ranking: Ranking) -> Comparison:
    raters = len(given.answers.raters)
    return Comparison(
        model="paired", means=ranking.strengths, contrasts=ranking.contrasts, raters=raters
    )


def _planned(given: Preferences, ranking: Ranking, plan: RegisteredPlan) -> str:
    """Nothing if one of the two has met no rival yet, which the report then says."""
    if (contrast := _comparison(given, ranking).between(plan.first, plan.second)) is None:
        return ""
    names = _names(given)
    said = claim(contrast, names, planned=True, in_log_odds=True)
    first, second = map(given.rivals.index, (plan.first, plan.second))
    if (met := given.meeting(first, second)).any():
        values = {"a": names[plan.first], "b": names[plan.second]}
        share = given.record(first, met)[0]
        said += " " + _(
            "Against %(b)s, the win share of %(a)s is %(share)s.", share=share, **values
        )
    measure = f"“{given.answers.question.title}”"
    return _("Planned, on %(measure)s: %(claim)s", measure=measure, claim=said)


def preference_sections(
    given: Preferences, ranking: Ranking, plan: RegisteredPlan | None
) -> list[Section]:
    names, heading = _names(given), heading_of(_sides(given))
    section = Section(_("Preferences"), findings=_findings(given, ranking, names))
    records = {key: given.record(n, given.meeting(n)) for n, key in enumerate(given.rivals)}
    order = sorted(names, key=lambda key: -(records[key][0].value or 0))
    if not any(figure.value is None for figure in ranking.strengths.values()):
        order.sort(key=lambda key: -for_sorting(ranking.strengths[key].value))
    title = _("Bradley–Terry strengths")
    dots = [(names[key], ranking.strengths[key]) for key in order]
    section.add(Dots("strengths", title, _("Log strength"), dots, line=0))
    shares = [(names[key], records[key][0]) for key in order]
    section.add(Dots("win-shares", _("Win shares"), _("Win share"), shares, 0.5, (0, 1)))

    planned = [plan.first, plan.second] if plan else []
    ranked = _comparison(given, ranking).ranked(planned)
    named = _("Differences of strength, in log odds")
    section.add(differences_grid("differences", named, ranked, names, planned=planned or None))
    rows: list[list[Cell]] = [
        [names[key], ranking.strengths[key], records[key][0], *records[key][1]] for key in order
    ]
    outcomes = [_("Wins"), _("Ties"), _("Losses")]
    note = _("Log strengths are centred on 0. In a win share, a tie counts half.")
    section.add(
        Grid(
            "strengths", title, [heading, _("Log strength"), _("Win share"), *outcomes], rows, note
        )
    )
    return [section, _pairs_section(given, names, outcomes), _sides_section(given, ranking)]


def _findings(given: Preferences, ranking: Ranking, names: Mapping[str, str]) -> list[str]:
    comparison = _comparison(given, ranking)
    tested = [contrast for contrast in ranking.contrasts if contrast.p is not None]
    estimated = [contrast for contrast in ranking.contrasts if contrast.estimate is not None]
    if tested:
        findings = [summary(replace(comparison, contrasts=tested), names)]
    else:
        largest = max(estimated or ranking.contrasts, key=lambda c: abs(for_sorting(c.estimate)))
        findings = [claim(largest, names, in_log_odds=True)]
        shares = {names[key]: given.record(n, given.meeting(n))[0] for n, key in enumerate(names)}
        best = max(shares, key=lambda name: shares[name].value or 0)
        findings[0] += " " + _(
            "%(name)s has a win share of %(share)s.", name=best, share=shares[best]
        )
    if len(ranking.pieces) > 1:
        pieces = "; ".join(", ".join(names[key] for key in piece) for piece in ranking.pieces)
        said = _(
            "These groups never met, so their strengths have no common scale: %(groups)s.",
            groups=pieces,
        )
        findings.append(said)
    for key in given.rivals:
        if key in ranking.unbeaten:
            findings.append(
                _("%(name)s won every comparison, and so has no finite strength.", name=names[key])
            )
        elif key in ranking.winless:
            findings.append(
                _("%(name)s lost every comparison, and so has no finite strength.", name=names[key])
            )
    low, high = ranking.side_bias.interval or (0, 0)
    if low > 0 or high < 0:
        said = _(
            "The bias towards the left is %(bias)s in log odds; the strengths allow for it.",
            bias=ranking.side_bias,
        )
        findings.append(said)
    if ranking.is_confounded:
        findings.append(_("The sides never change, so any bias towards one counts as strength."))
    return findings


def _pairs_section(given: Preferences, names: Mapping[str, str], outcomes: list[str]) -> Section:
    section = Section(title := _("Each pair"))
    rows: list[list[Cell]] = []
    bars = []
    for a, b in combinations(range(len(given.rivals)), 2):
        if (met := given.meeting(a, b)).any():
            first, second = names[given.rivals[a]], names[given.rivals[b]]
            share, counts = given.record(a, met)
            rows.append([first, second, share, *counts])
            bars.append((f"{first} – {second}", counts))
    columns = [_("First"), _("Second"), _("Win share"), *outcomes]
    note = _("Counted for the first of the two.")
    section.add(Grid("pairs", title, columns, rows, f"{note} {shares_note()}", labels=2))
    if len(bars) <= _MAX_BARS:
        section.add(Bars("pairs", f"{title}. {note}", outcomes, bars))
    return section


def _sides_section(given: Preferences, ranking: Ranking) -> Section:
    section, code, units = Section(_("Sides and ties")), given.answers.code, given.units
    decided = np.asarray(code != TIE)
    rows: list[list[Cell]] = [
        [Term(_("Bias towards the left, in log odds"), "side bias"), ranking.side_bias],
        [
            Term(_("Left chosen, ties apart"), "left"),
            crossed_share(code[decided] == LEFT, units.where(decided)),
        ],
        [Term(_("Ties"), "ties"), crossed_share(~decided, units)],
        [Term(_("Davidson's ν"), "nu"), ranking.ties],
    ]
    section.add(Grid("sides", section.title, [_("Statistic"), _("Value")], rows))
    return section


def preference_methods(ranking: Ranking) -> list[str]:
    parts = [
        _("Strengths are those of a Bradley–Terry model, fitted by maximum likelihood."),
        ""
        if ranking.side_bias.value is None
        else _("It has a term for the bias towards the left."),
        "" if ranking.ties.value is None else _("Ties follow Davidson's model."),
        _(
            "Its intervals add the variance between raters and that between pages, each from a "
            "sandwich estimate corrected for leverage, to that of independent answers, and use "
            "Student's t with Satterthwaite's degrees of freedom. Holm's correction covers the "
            "differences of strength."
        ),
        shares_sentence(),
    ]
    return list(filter(None, parts))
