"""How often each method or arm got each answer, where answers have no order or are sets."""

import json
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from assessment.factors import heading_of, word_for
from assessment.language import gettext as _
from assessment.records import Scale
from assessment.report.charts import Bars, Dots
from assessment.report.comparison import is_the_arm, level_names
from assessment.report.model import MAX_LABELS, Cell, Grid, Section
from assessment.report.terms import worded
from assessment.statistics.alpha import alpha
from assessment.statistics.answers import Answers
from assessment.statistics.arrays import Mask
from assessment.statistics.inference.crossed import CrossedUnits, crossed_share
from assessment.statistics.inference.outcomes import Outcome


def hits_by_label(question: Scale, answers: Answers) -> dict[str, Mask]:
    """The judgments that hold each label: all that a set may hold, or else those given."""
    given = answers.question.labels
    if question.kind != "set":
        names = worded(given)
        return {names[code]: answers.code == code for code in np.unique(answers.code)}
    sets = list(map(json.loads, given))
    labels = dict.fromkeys([*question.labels, *(label for members in sets for label in members)])
    return {
        label: np.array([label in members for members in sets], dtype=bool)[answers.code]
        for label in labels
    }


def nominal_sections(question: Scale, answers: Answers) -> list[Section]:
    if question.kind != "set" and len(np.unique(answers.code)) > MAX_LABELS:
        return []
    hits = hits_by_label(question, answers)
    sections = [_labels(answers, hits)] if question.kind == "set" else []
    factors = [factor for factor in ("arm", "method") if not is_the_arm(Outcome(answers), factor)]
    return sections + [_by(factor, answers, hits) for factor in factors if len(hits) <= MAX_LABELS]


def _labels(answers: Answers, hits: Mapping[str, Mask]) -> Section:
    question, units = answers.question, CrossedUnits.of(answers)
    section = Section(_("Labels: %(question)s", question=question.title), subject=question.title)
    shares = {label: crossed_share(own, units) for label, own in hits.items()}
    rows: list[list[Cell]] = [
        [label, shares[label], alpha(Outcome.of_hits(answers, own).answers, "nominal")]
        for label, own in hits.items()
    ]
    key, title = f"labels-{question.key}", _("How often each label was chosen")
    note = _("An answer may hold several labels. α is on whether it holds this one.")
    section.add(Grid(key, title, [_("Label"), _("Share"), "α"], rows, note))
    section.add(Dots(key, title, _("Share"), list(shares.items()), include=(0, 1)))
    return section


def _by(factor: str, answers: Answers, hits: Mapping[str, Mask]) -> Section:
    question, title = answers.question, _("Answers by %(factor)s", factor=word_for(factor))
    section = Section(f"{title}: {question.title}", subject=question.title)
    found = (Outcome.of_hits(answers, own).by(factor) for own in hits.values())
    if not (means := [comparison.means for comparison in found if comparison]):
        return section
    names = level_names(factor, list(means[0]))
    rows: list[list[Cell]] = [
        [name, *(replace(each[key], percent=True) for each in means)] for key, name in names.items()
    ]
    note = _(
        "The share of judgments with each answer. Each is the mixed model's, which evens out "
        "raters, pages and the other factors, so a row need not add up exactly."
    )
    key = f"answers-{factor}-{question.key}"
    section.add(Grid(key, title, [heading_of(factor), *hits], rows, note))
    if question.kind != "set":
        own = {name: answers[factor].equals(level) for level, name in names.items()}
        bars = [
            (name, [int(each[keep].sum()) for each in hits.values()]) for name, keep in own.items()
        ]
        title = _("Distribution of answers by %(factor)s", factor=word_for(factor))
        section.add(Bars(key, title, list(hits), bars))
    return section
