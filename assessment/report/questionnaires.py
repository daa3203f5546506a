"""Questionnaires: each question and each summed scale, between arms and before against after."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from assessment.errors import FitError
from assessment.files.tables import natural_order
from assessment.judgments import Judgments
from assessment.language import N_
from assessment.language import gettext as _
from assessment.records import RatingStudy, Scale
from assessment.report.claims import p_value, summary
from assessment.report.comparison import level_names
from assessment.report.differences import differences_grid
from assessment.report.model import Cell, Grid, Number, Section
from assessment.report.nominal import hits_by_label
from assessment.report.terms import Term, scoring, with_scoring
from assessment.statistics.answers import Answers
from assessment.statistics.arrays import Floats
from assessment.statistics.figures import RATERS, Figure
from assessment.statistics.gaffke import gaffke_interval
from assessment.statistics.inference.contrasts import compare
from assessment.statistics.inference.crossed import Uncertainty, no_interval
from assessment.statistics.inference.formula import Observations
from assessment.statistics.intervals import Bounds, clipped
from assessment.statistics.shares import share
from assessment.statistics.summed_scales import cronbach_alpha, keyed_scores

_TIMES = {"before": N_("Before"), "after": N_("After"), "change": N_("After minus before")}


class _Measure(NamedTuple):
    """A question with scores, or a summed scale."""

    key: str
    title: str
    #: By when it was asked: each rater's score, or NaN.
    scores: dict[str, Floats]
    bounds: Bounds | None
    is_typed: bool
    #: In a finding: with the scores of its words, which say which end is high.
    named: str
    #: A question that counts towards a scale is compared only for look-up.
    is_detail: bool = False


class _Raters:
    """Those who answered any questionnaire, each with an arm."""

    def __init__(self, given: Judgments) -> None:
        each = given.one_each("rater")
        self._place = {name: number for number, name in enumerate(each["rater"])}
        self.arm = each["arm"]
        arms = natural_order(filter(None, self.arm.present))
        self.arms = level_names("arm", arms) if len(arms) > 1 else {}

    def blank(self) -> Floats:
        return np.full(len(self._place), np.nan)

    def scores(self, answers: Answers) -> Floats:
        scores = self.blank()
        scores[answers["rater"].each(self._place.get).astype(np.intp)] = answers.scores
        return scores


def questionnaire_section(study: RatingStudy) -> Section:
    section = Section(_("Questionnaires"))
    given = study.counted(study.judgments.having(role="questionnaire"))
    given = given.one_each("question", "when", "rater")
    raters, times = _Raters(given), dict(given.by("when"))
    times = {when: times[when] for when in sorted(times, key=_in_time)}
    measures, summed = [], defaultdict(list)
    for question in (question for question in study.questions if question.kind != "text"):
        found = ((when, Answers.of(question, own)) for when, own in times.items())
        answered = {when: answers for when, answers in found if len(answers.item)}
        if answered and question.kind != "number":
            section.add(_shares(question, answered, raters))
        if question.scores or question.kind == "number":
            # One that nobody answered is still a part of its scale.
            scores = {when: raters.scores(answers) for when, answers in answered.items()}
            title, is_part = Term(question.title, question.key), bool(question.summed)
            said = question.bounds, question.is_typed, with_scoring(question)
            measures.append(_Measure(question.key, title, scores, *said, is_part))
            summed[question.summed].append((question, scores))
    scales = [_summed(name, parts, raters) for name, parts in summed.items() if name]
    measures = [*(measure for measure, _alphas in scales), *measures]
    by_label, section.blocks = section.blocks, []
    section.add(_means(measures, raters))
    rows = [row for _measure, alphas in scales for row in alphas]
    columns = [_("Scale"), _("When"), _("Questions"), _("Cronbach's α")]
    note = _("Reversed questions are turned round. A sum needs all of its questions answered.")
    section.add(Grid("questionnaire-scales", _("Summed scales"), columns, rows, note, labels=2))
    section.add(_changes(measures))
    for measure in measures:
        _add_arms(section, measure, raters)
    section.blocks += by_label
    return section


def questionnaire_methods(section: Section) -> list[str]:
    """Only of the analyses that the section holds."""
    sentences = {
        "questionnaire-means": _(
            "A questionnaire's mean has Gaffke's bound in a beta approximation or, for a typed "
            "number, Student's t interval."
        ),
        "questionnaire-arms": _(
            "In questionnaires, arms are compared by a linear model with Holm's correction."
        ),
        "questionnaire-changes": _(
            "Answers before and after the items are compared by the paired t test, uncorrected."
        ),
        "questionnaire-scales": _("Cronbach's α has Feldt's interval."),
    }
    keys = [grid.key for grid in section.grids]
    return [said for start, said in sentences.items() if any(k.startswith(start) for k in keys)]


def _in_time(when: str) -> tuple[bool, str]:
    return when != "before", when


def _when(key: str) -> str | None:
    return Term(_(_TIMES[key]), key) if key in _TIMES else key or None


def _summed(
    name: str, parts: Sequence[tuple[Scale, dict[str, Floats]]], raters: _Raters
) -> tuple[_Measure, list[list[Cell]]]:
    """With a row on its reliability for each time at which any of its questions was answered."""
    questions = [question for question, _scores in parts]
    times = sorted({when for _q, scores in parts for when in scores}, key=_in_time)
    tables = {
        when: keyed_scores(
            questions, np.column_stack([scores.get(when, raters.blank()) for _q, scores in parts])
        )
        for when in times
    }
    ends = [question.bounds for question in questions if question.bounds]
    low, high = sum(end[0] for end in ends), sum(end[1] for end in ends)
    sums = {when: table.sum(axis=1) for when, table in tables.items()}
    bounds = (low, high) if len(ends) == len(parts) else None
    scored = "; ".join(dict.fromkeys(filter(None, map(scoring, questions))))
    named = f"“{name}” ({scored})" if scored else f"“{name}”"
    measure = _Measure(f"sum-{name}", name, sums, bounds, any(q.is_typed for q in questions), named)
    return measure, [[name, _when(w), len(parts), cronbach_alpha(t)] for w, t in tables.items()]


def _mean(scores: Floats, bounds: Bounds | None, *, is_typed: bool = False) -> Figure:
    known = scores[~np.isnan(scores)]
    if not len(known):
        return Figure(None, 0, RATERS, reason=_("there is nothing to measure"), decimals=2)
    figure = Figure(value := float(known.mean()), len(known), RATERS, decimals=2)
    if bounds and bounds[0] < bounds[1] and not is_typed:
        # Where most raters give the top answer, a few often lack the rare one far below it.
        return replace(figure, interval=gaffke_interval(known, bounds))
    try:
        figure = replace(figure, interval=_uncertainty(known).around(value))
    except FitError as error:
        return no_interval(figure, error)
    return clipped(figure, bounds) if bounds else figure


def _uncertainty(scores: Floats) -> Uncertainty:
    """Of their mean, by Student's t."""
    if len(scores) < 2:
        raise FitError(_("there are too few raters to show how raters differ"))
    # Equal sums of decimals can differ in their last digits.
    if not np.ptp(scores).round(9):
        raise FitError(_("its raters never disagree"))
    return Uncertainty(float(scores.std(ddof=1)) / len(scores) ** 0.5, len(scores) - 1)


def _means(measures: Sequence[_Measure], raters: _Raters) -> Grid:
    rows: list[list[Cell]] = []
    for measure in measures:
        for when, scores in measure.scores.items():
            known = scores[~np.isnan(scores)]
            sd = Number.of(float(known.std(ddof=1)), decimals=2) if len(known) > 1 else None
            groups = scores, *(scores[raters.arm.equals(arm)] for arm in raters.arms)
            mean, *by_arm = (
                _mean(own, measure.bounds, is_typed=measure.is_typed) for own in groups
            )
            rows.append([measure.title, _when(when), mean, sd, *by_arm])
    columns = [_("Question or scale"), _("When"), _("Mean"), _("Standard deviation")]
    columns += raters.arms.values()
    return Grid("questionnaire-means", _("Scores in questionnaires"), columns, rows, labels=2)


def _change(measure: _Measure) -> Floats | None:
    scores = measure.scores
    if not {"before", "after"} <= scores.keys():
        return None
    # 0.3 − 0.2 and 0.8 − 0.7 differ in their last digits, which a t test would take for spread.
    return (scores["after"] - scores["before"]).round(9)


def _changes(measures: Sequence[_Measure]) -> Grid:
    rows: list[list[Cell]] = []
    for measure in measures:
        if (change := _change(measure)) is None or np.isnan(change).all():
            continue
        both = np.flatnonzero(~np.isnan(change))
        rows.append([measure.title, _mean(change, None), p_value(_paired_p(change[both]))])
    columns = [_("Question or scale"), _(_TIMES["change"]), "p"]
    note = _("Of those who answered both times, by the paired t test. Each p stands alone.")
    return Grid("questionnaire-changes", _("Before against after"), columns, rows, note)


def _paired_p(change: Floats) -> float | None:
    try:
        return _uncertainty(change).p(float(change.mean()))
    except FitError:
        return None


def _add_arms(section: Section, measure: _Measure, raters: _Raters) -> None:
    change = _change(measure)
    for when, scores in (measure.scores | ({} if change is None else {"change": change})).items():
        known = ~np.isnan(scores) & raters.arm.among(raters.arms)
        levels, level = raters.arm[known].levels()
        if len(levels) < 2:
            continue
        seen = Observations(
            scores=scores[known], levels=levels, level=level, rater=np.arange(len(level))
        )
        comparison = compare(seen)
        about = ", ".join(filter(None, [f"“{measure.title}”", _when(when)]))
        title = _("Differences between arms: %(measure)s", measure=about)
        grid = differences_grid(
            f"questionnaire-arms-{measure.key}-{when}", title, comparison, raters.arms
        )
        note = _("The first minus the second, with one answer from each rater.")
        section.add(replace(grid, note=note, detail=measure.is_detail or when == "before"))
        if not measure.is_detail and any(c.is_clear() for c in comparison.contrasts):
            named = ", ".join(filter(None, [measure.named, _when(when)]))
            section.findings.append(f"{named}: {summary(comparison, raters.arms)}")


def _shares(question: Scale, answered: dict[str, Answers], raters: _Raters) -> Grid:
    rows: list[list[Cell]] = []
    for when, answers in answered.items():
        groups = [np.ones(len(answers.item), dtype=bool), *map(answers["arm"].equals, raters.arms)]
        for label, hits in hits_by_label(question, answers).items():
            shares = (share(hits[own], np.flatnonzero(own), RATERS) for own in groups)
            rows.append([_when(when), label, *shares])
    columns = [_("When"), _("Answer"), _("All"), *raters.arms.values()]
    key, is_detail = f"questionnaire-answers-{question.key}", bool(question.scores)
    return Grid(key, question.title, columns, rows, labels=2, detail=is_detail)
