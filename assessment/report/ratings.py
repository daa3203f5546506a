"""The report of a rating study, or of anyone's table of ratings."""

from collections.abc import Sequence
from dataclasses import replace

from assessment.alpha import THRESHOLD, alpha
from assessment.answers import Answers, encode
from assessment.figures import JUDGMENTS, Figure
from assessment.intervals import share
from assessment.language import gettext as _
from assessment.rating_export import disclosed, raw_csv
from assessment.records import Question, Rating, RatingStudy
from assessment.report.agreement import add_pairs, agreement_section, answers_grid
from assessment.report.comparison import comparison_section, verdict_section
from assessment.report.methods import rating_methods, rating_notices
from assessment.report.model import Report, Section
from assessment.report.raters import pages_of, raters_section


def rating_report(
    study: RatingStudy, *, brief: bool = False, matrices: bool = True, are_named: bool = True
) -> Report:
    """`brief` gives agreement alone. Confusion matrices take a second, to import scikit-learn.

    Raters who are not named, as in a table of counts, get no figures by rater or pair.
    """
    shown = disclosed(study)
    main = shown.main
    everything = (Answers.of(question, main) for question in shown.questions)
    by_question = [answers for answers in everything if len(answers.item)]
    sections = []
    for answers in by_question:
        agreement = agreement_section(answers)
        if are_named:
            add_pairs(agreement, answers, shown.facts, matrices=matrices and not brief)
        sections.append(agreement)
        if not brief:
            agreement.add(answers_grid(answers, _inapplicable(answers.question, main)))
            sections += _results(answers, main)
    if are_named and not brief:
        sections.append(raters_section(shown, by_question))
    findings = [finding for section in sections for finding in section.findings]
    if not any(rating.role == "main" for rating in shown.ratings):
        findings.insert(0, _("No main item has been rated yet."))
    return Report(
        title=shown.facts.title,
        notices=rating_notices(shown),
        findings=findings,
        sections=[section for section in sections if section.blocks],
        methods=rating_methods(shown, main),
        raw=lambda: raw_csv(study),
    )


def _results(answers: Answers, main: Sequence[Rating]) -> list[Section]:
    verdicts = verdict_section(answers.question, main)
    if not answers.question.scores:
        return [verdicts]
    agreement = alpha(answers, bootstrap=False)
    sections = [comparison_section(answers, main, agreement)]
    # The baselines must rest on the same items as the metrics that they are to judge.
    measured = Answers.of(answers.question, (rating for rating in main if rating.is_measured))
    if measured.about:
        # SciPy's rank statistics take most of a second to import.
        from assessment.report.metrics import metrics_section

        sections.append(metrics_section(measured, agreement))
    if agreement.value is not None and agreement.value < THRESHOLD:
        caution = _("α is below 0.667, so do not interpret these scores.")
        sections = [replace(section, caution=caution) for section in sections]
    return [verdicts, *sections]


def _inapplicable(question: Question, main: Sequence[Rating]) -> Figure | None:
    asked = [rating for rating in main if rating.question == question.key]
    hits = [rating.value is None for rating in asked]
    return share(hits, encode(pages_of(asked)), JUDGMENTS) if any(hits) else None
