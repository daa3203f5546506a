"""The report of a rating study, or of anyone's table of ratings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from assessment.blinding import disclosed
from assessment.files.rating_export import raw_csv
from assessment.judgments import Judgments
from assessment.language import gettext as _
from assessment.records import RatingStudy, RegisteredPlan, Scale
from assessment.report import counts
from assessment.report.agreement import Agreement, answers_grid
from assessment.report.arms import arms_section, arms_sentences
from assessment.report.comparison import comparison_section, finding, planned_finding
from assessment.report.differences import model_sentence
from assessment.report.free_text import text_section
from assessment.report.methods import rating_methods, rating_notices, rating_people
from assessment.report.metrics import metrics_section
from assessment.report.model import Opening, Report, Section
from assessment.report.nominal import nominal_sections
from assessment.report.opening import opening_of
from assessment.report.primary import Headline, evidence, primary_of
from assessment.report.questionnaires import questionnaire_methods, questionnaire_section
from assessment.report.r_script import r_script
from assessment.report.raters import raters_section
from assessment.report.verdicts import verdict_section
from assessment.statistics.alpha import alpha
from assessment.statistics.answers import Answers
from assessment.statistics.figures import JUDGMENTS, Figure
from assessment.statistics.inference.outcomes import Outcome
from assessment.statistics.shares import share


@dataclass(frozen=True, kw_only=True)
class TaskResults:
    """What a task makes of the answers to its own questions."""

    sections: Sequence[Section]
    #: The opening's plot and table, unless it has a comparison of `outcome`.
    evidence: Section
    #: What the opening says after any such comparison.
    answer: str
    methods: Sequence[str]
    #: The accuracy that a plan may be about.
    outcome: Outcome | None = None
    #: The answer to the plan, where the task has tested it itself.
    planned: str = ""
    agreement: Sequence[str] = ()
    #: Writes the R script of the task's own model, if it has one.
    script: Callable[[], bytes] | None = None


@dataclass
class _Questions:
    """What the questions that belong to no task give."""

    answers: list[Answers] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    agreements: dict[str, Section] = field(default_factory=dict)
    outcomes: dict[tuple[str, bool], Outcome] = field(default_factory=dict)


def rating_report(
    study: RatingStudy,
    *,
    brief: bool = False,
    are_named: bool = True,
    task: Callable[[RatingStudy], TaskResults | None] | None = None,
    agreed: dict[str, Agreement] | None = None,
) -> Report:
    """`brief` gives agreement alone. `agreed` keeps that for this study's next report.

    Raters who are not named, as in a table of counts, get no figures by rater or pair.
    """
    shown = disclosed(study)
    plan = None if brief else shown.plan
    results = task(shown) if task else None
    asked = _questions(shown, {} if agreed is None else agreed, brief=brief, are_named=are_named)
    sections = [*(results.sections if results else ()), *asked.sections]
    questionnaires = questionnaire_section(shown)
    if are_named and not brief:
        sections += [questionnaires, text_section(shown), arms_section(shown)]
        sections.append(raters_section(shown, asked.answers))
    findings = [sentence for section in sections for sentence in section.findings]
    own = {(o.answers.question.key, True): o for o in [results and results.outcome] if o}
    outcomes = own | asked.outcomes
    if results and results.planned:
        findings.insert(0, results.planned)
    elif plan:
        findings.insert(0, planned_finding(plan, outcomes.get((plan.question, plan.is_accuracy))))
    findings[:0] = _progress(shown)
    primary = primary_of(own if results and not plan else outcomes, plan)
    opening = _opening(primary, results, asked.agreements, findings, is_planned=bool(plan))
    people = [*rating_people(shown), *arms_sentences(shown)]
    analyses = [*(results.methods if results else ()), model_sentence() if outcomes else ""]
    analyses += questionnaire_methods(questionnaires)
    has_agreement = bool(asked.agreements) or not (task or shown.asked_for("withheld"))
    script = results.script if results else None
    if primary and not primary.comparison.reason:
        script = partial(r_script, primary)
    return Report(
        title=shown.facts.title,
        headcount=_("Raters: %(count)d.", count=shown.main.count("rater")) if are_named else "",
        notices=rating_notices(shown),
        opening=replace(opening, people=" ".join(people)),
        findings=findings,
        sections=[section for section in sections if section.blocks or section.omissions],
        methods=rating_methods(shown, people, analyses, has_agreement=has_agreement),
        raw=lambda: raw_csv(study),
        script=script,
    )


def _questions(
    shown: RatingStudy, agreed: dict[str, Agreement], *, brief: bool, are_named: bool
) -> _Questions:
    asked, main = _Questions(), shown.main
    if shown.asked_for("preference"):
        main = replace(main, metrics={})  # They are those of the two sides.
    for question in shown.questions:
        if question.kind == "text" or question.purpose not in ("", "confidence"):
            continue
        answers = agreed[question.key].answers if question.key in agreed else None
        if not len((answers := answers or Answers.of(question, main)).item):
            continue
        if question.purpose == "confidence":
            # It is about one's own choice: people need not agree on it, and no metric measures it.
            asked.outcomes[question.key, False] = outcome = Outcome(answers)
            asked.sections.append(comparison_section(outcome, shown.plan))
            continue
        if question.key not in agreed:
            agreed[question.key] = Agreement(answers, shown.facts, are_named=are_named)
        asked.answers.append(answers)
        grids, results = [], []
        if not brief:
            grids.append(answers_grid(answers, _unanswered(question, main), are_named=are_named))
            own = Outcome.every(answers)
            asked.outcomes |= {(question.key, each.is_accuracy): each for each in own}
            results = _results(own, shown.plan)
            if not answers.question.scores:
                results += nominal_sections(question, answers)
        asked.agreements[question.key] = agreement = agreed[question.key].section(brief=brief)
        for grid in grids:
            agreement.add(grid)
        asked.sections += [agreement, *results]
    return asked


def _progress(shown: RatingStudy) -> list[str]:
    """What stands first where there are no answers to report."""
    if not shown.judgments["role"].equals("main").any():
        return [_("No main item has been rated yet.")]
    if not shown.asked_for("withheld"):
        return []
    said = _(
        "%(raters)s gave %(judgments)s so far. While the study is blind their answers and times "
        "are withheld, since those would tell arms, sides or accuracy.",
        raters=counts.raters(shown.main.count("rater")),
        judgments=counts.judgments(len(shown.main)),
    )
    return [said]


def _opening(
    primary: Headline | None,
    results: TaskResults | None,
    agreements: dict[str, Section],
    findings: Sequence[str],
    *,
    is_planned: bool,
) -> Opening:
    """Where nothing is compared, the task's figures or agreement on the first question answer."""
    said = {key: section.findings[0] for key, section in agreements.items()}
    answer, shown = "", results.evidence if results else next(iter(agreements.values()), None)
    if is_planned or not (primary or results):
        answer = findings[0] if findings else _("No main item has been rated yet.")
    elif primary:
        answer = finding(primary.outcome, primary.factor, primary.comparison, None)
    first = list(results.agreement) if results else []
    if primary:
        shown = evidence(primary)
        first.insert(0, said.pop(primary.outcome.answers.question.key, ""))
    others = [each for each in [*first, *said.values()] if each and each != answer]
    return opening_of(
        f"{answer} {results.answer if results else ''}".strip(), shown, agreement=others
    )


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
    is_measured = np.asarray(np.any([*map(np.isfinite, answers.source.metrics.values())], axis=0))
    if not is_measured.any():
        return []
    measured = answers
    if not is_measured.all():
        measured = Answers.of(answers.question, answers.source.where(is_measured))
    return [metrics_section(measured, alpha(answers, bootstrap=False))]


def _unanswered(question: Scale, main: Judgments) -> dict[str, Figure]:
    asked = main["question"].equals(question.key)
    is_empty, is_blank = main["value"].equals("")[asked], main["blank"].equals("yes")[asked]
    kinds = {_("Not applicable"): is_empty & ~is_blank, _("Left blank"): is_blank}
    return {
        name: share(hits, main.clusters[asked], JUDGMENTS)
        for name, hits in kinds.items()
        if hits.any()
    }
