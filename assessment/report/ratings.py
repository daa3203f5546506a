"""The report of a rating study, or of anyone's table of ratings."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from assessment.blinding import disclosed
from assessment.files.rating_export import raw_csv
from assessment.judgments import Judgments
from assessment.language import gettext as _
from assessment.records import RatingStudy, RegisteredPlan, Scale
from assessment.report.agreement import add_pairs, agreement_section, answers_grid
from assessment.report.comparison import comparison_section, finding, planned_finding
from assessment.report.methods import rating_methods, rating_notices, rating_people
from assessment.report.model import Opening, Report, Section
from assessment.report.nominal import nominal_section
from assessment.report.opening import opening_of
from assessment.report.primary import Headline, evidence, primary_of
from assessment.report.r_script import r_script
from assessment.report.raters import raters_section
from assessment.report.verdicts import verdict_section
from assessment.statistics.alpha import alpha
from assessment.statistics.answers import Answers
from assessment.statistics.figures import JUDGMENTS, Figure
from assessment.statistics.inference.outcomes import Outcome
from assessment.statistics.intervals import share


def rating_report(
    study: RatingStudy, *, brief: bool = False, matrices: bool = True, are_named: bool = True
) -> Report:
    """`brief` gives agreement alone. Confusion matrices take a second, to import scikit-learn.

    Raters who are not named, as in a table of counts, get no figures by rater or pair.
    """
    shown = disclosed(study)
    main, plan = shown.main, shown.plan
    everything = (Answers.of(question, main) for question in shown.questions)
    by_question = [answers for answers in everything if len(answers.item)]
    outcomes: dict[tuple[str, bool], Outcome] = {}
    agreements: dict[str, Section] = {}
    sections = []
    for answers in by_question:
        agreement = agreement_section(answers, are_named=are_named)
        if are_named:
            add_pairs(agreement, answers, shown.facts, matrices=matrices and not brief)
        agreements[answers.question.key] = agreement
        sections.append(agreement)
        if not brief:
            inapplicable = _inapplicable(answers.question, main)
            agreement.add(answers_grid(answers, inapplicable, are_named=are_named))
            own = Outcome.every(answers)
            outcomes |= {(answers.question.key, each.is_accuracy): each for each in own}
            sections += _results(own, plan)
            sections += [] if answers.question.scores else [nominal_section(answers)]
    if are_named and not brief:
        sections.append(raters_section(shown, by_question))
    findings = [sentence for section in sections for sentence in section.findings]
    if plan and not brief:
        findings.insert(0, planned_finding(plan, outcomes.get((plan.question, plan.is_accuracy))))
    if not shown.judgments["role"].equals("main").any():
        findings.insert(0, _("No main item has been rated yet."))
    primary, people = primary_of(outcomes, plan), rating_people(shown)
    opening = _opening(primary, agreements, findings, is_planned=bool(plan) and not brief)
    has_fit = primary is not None and not primary.comparison.reason
    return Report(
        title=shown.facts.title,
        headcount=_("Raters: %(count)d.", count=main.count("rater")) if are_named else "",
        notices=rating_notices(shown),
        opening=replace(opening, people=" ".join(people)),
        findings=findings,
        sections=[section for section in sections if section.blocks or section.omissions],
        methods=rating_methods(shown, people, has_model=bool(outcomes)),
        raw=lambda: raw_csv(study),
        script=partial(r_script, primary) if primary and has_fit else None,
    )


def _opening(
    primary: Headline | None,
    agreements: dict[str, Section],
    findings: Sequence[str],
    *,
    is_planned: bool,
) -> Opening:
    """Where nothing is compared, agreement on the first question is the answer."""
    said = {key: section.findings[0] for key, section in agreements.items()}
    if primary is None:
        answer = findings[0] if findings else _("No main item has been rated yet.")
        others = [sentence for sentence in said.values() if sentence != answer]
        return opening_of(answer, next(iter(agreements.values()), None), agreement=others)
    outcome = primary.outcome
    if is_planned:
        answer = findings[0]
    else:
        answer = finding(outcome, primary.factor, primary.comparison, None)
    own = said.pop(outcome.answers.question.key)
    return opening_of(answer, evidence(primary), agreement=[own, *said.values()])


def _results(outcomes: Sequence[Outcome], plan: RegisteredPlan | None) -> list[Section]:
    sections = []
    for outcome in outcomes:
        if outcome.is_accuracy:
            sections.append(verdict_section(outcome, plan))
        else:
            sections += [comparison_section(outcome, plan), *_metrics(outcome.answers)]
    return sections


def _metrics(answers: Answers) -> list[Section]:
    # The baselines must rest on the same items as the metrics that they are to judge.
    is_measured = np.asarray(np.isfinite([*answers.source.metrics.values()]).any(axis=0))
    if not is_measured.any():
        return []
    measured = Answers.of(answers.question, answers.source.where(is_measured))
    # SciPy's rank statistics take most of a second to import.
    from assessment.report.metrics import metrics_section

    return [metrics_section(measured, alpha(answers, bootstrap=False))]


def _inapplicable(question: Scale, main: Judgments) -> Figure | None:
    asked = main["question"].equals(question.key)
    hits = main["value"].equals("")[asked]
    return share(hits, main.clusters[asked], JUDGMENTS) if hits.any() else None
