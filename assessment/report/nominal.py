"""How often each method got each answer, for a question whose answers have no order."""

from dataclasses import replace

import numpy as np

from assessment.factors import word_for
from assessment.language import gettext as _
from assessment.report.charts import Bars
from assessment.report.comparison import level_names
from assessment.report.model import MAX_LABELS, Cell, Grid, Section
from assessment.report.terms import worded
from assessment.statistics.answers import Answers
from assessment.statistics.figures import Figure
from assessment.statistics.inference.outcomes import Outcome


def nominal_section(answers: Answers) -> Section:
    question = answers.question
    title = _("Answers by %(factor)s", factor=word_for("method"))
    section = Section(f"{title}: {question.title}", subject=question.title)
    given = np.unique(answers.code).tolist()
    if len(given) > MAX_LABELS:
        return section
    shares = [_shares(answers, code) for code in given]
    if not shares[0]:
        return section
    every_label, names = worded(question.labels), level_names("method", list(shares[0]))
    labels = [every_label[code] for code in given]
    rows: list[list[Cell]] = [[names[key], *(each[key] for each in shares)] for key in names]
    note = _(
        "The share of judgments with each answer. Each is the mixed model's, which evens out "
        "raters, pages and the other factors, so a row need not add up exactly."
    )
    key = f"answers-method-{question.key}"
    section.add(Grid(key, title, [_("Method"), *labels], rows, note))
    given_by = {name: answers.code[answers["method"].equals(key)] for key, name in names.items()}
    bars = [(name, [int((own == code).sum()) for code in given]) for name, own in given_by.items()]
    title = _("Distribution of answers by %(factor)s", factor=word_for("method"))
    section.add(Bars(key, title, labels, bars))
    return section


def _shares(answers: Answers, code: int) -> dict[str, Figure]:
    """Of one answer, by method: the means of a score that is 1 for it and 0 for the others."""
    scores = tuple(float(other == code) for other in range(len(answers.question.labels)))
    question = replace(answers.question, scores=scores, declared=True)
    comparison = Outcome(replace(answers, question=question)).by("method")
    means = comparison.means if comparison else {}
    return {method: replace(mean, percent=True) for method, mean in means.items()}
