"""The section on each rater and on the controls, which enter no main figure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from assessment.factors import WITHOUT_EXPLANATION
from assessment.files.tables import natural_order
from assessment.judgments import Judgments
from assessment.language import N_
from assessment.language import gettext as _
from assessment.records import RatingStudy, Scale
from assessment.report.methods import exclusion_count, participant
from assessment.report.model import Cell, Grid, Section
from assessment.report.terms import titled, worded
from assessment.statistics.alpha import alpha
from assessment.statistics.answers import Answers
from assessment.statistics.arrays import Floats, Ints
from assessment.statistics.conduct import conduct_of
from assessment.statistics.estimates import mean
from assessment.statistics.figures import ANSWERS, ITEMS, Figure
from assessment.statistics.inference.groupings import members
from assessment.statistics.inference.outcomes import ends_of
from assessment.statistics.influence import Influence
from assessment.statistics.intervals import clipped
from assessment.statistics.shares import quantile, share

_ROLES = (N_("main"), N_("practice"), N_("repeat"), N_("check"), N_("decoy"))


def raters_section(study: RatingStudy, by_question: Sequence[Answers]) -> Section:
    section = Section(_("Raters and controls"))
    columns = [_("Rater"), _("Group"), _("Main items"), _("Same answer on repeats")]
    columns += [_("Checks passed"), _("Median seconds"), _("Excluded")]
    section.add(Grid("raters", _("Each rater"), columns, list(_conducts(study))))
    controls = study.judgments.where(~study.judgments["role"].among({"main", "questionnaire"}))
    # An arm without explanations meets the decoys' predictions, but is shown no noise.
    is_plain = controls["role"].equals("decoy") & controls["condition"].equals(WITHOUT_EXPLANATION)
    controls = controls.where(~is_plain)
    for answers in by_question:
        section.add(_influence(answers, controls, study))
        section.add(_controls(answers.question, study.counted(controls)))
    section.add(_kept_out(study))
    if study.excluded:
        section.findings.append(exclusion_count(study))
    return section


def _kept_out(study: RatingStudy) -> Grid:
    keys = natural_order(row.method for row in study.kept_out)
    names = dict(zip(keys, titled(keys), strict=True))
    rows: list[list[Cell]] = [[names[key], why, count] for key, why, count in study.kept_out]
    columns = [_("Method"), _("Reason"), _("Explanations")]
    return Grid("kept-out", _("Kept out of the draw"), columns, rows, labels=2)


def _conducts(study: RatingStudy) -> Iterator[list[Cell]]:
    every = study.judgments
    # Someone can be excluded for having answered nothing.
    raters = natural_order([*every["rater"].present, *study.excluded])
    pairs = every.one_each("rater", "group")
    # A rater has one group. Where a table gives several, the last in order stands.
    groups = dict(zip(pairs["rater"], worded(list(pairs["group"])), strict=True))
    for rater, own in zip(raters, conduct_of(every, raters, study.questions), strict=True):
        timed, seconds = ~np.isnan(own.seconds), None
        if timed.any():
            seconds = replace(quantile(own.seconds[timed], own.clusters[timed], ITEMS), decimals=1)
        yield [
            participant(rater, study.facts),
            groups.get(rater) or None,
            len(own.seconds),
            share(own.same, own.repeat_clusters, ANSWERS) if len(own.same) else None,
            share(own.checks, range(len(own.checks)), ITEMS) if len(own.checks) else None,
            seconds,
            study.excluded.get(rater),
        ]


def _influence(answers: Answers, controls: Judgments, study: RatingStudy) -> Grid:
    question, pairable = answers.question, answers.pairable
    decoys = Answers.of(question, controls.having(role="decoy"))
    of_raters = dict(zip(answers.raters, members(pairable.rater, len(answers.raters)), strict=True))
    sums = np.bincount(pairable.item, pairable.scores).astype(float) if question.scores else None
    influence, rows = Influence(pairable), list[list[Cell]]()
    for rater in natural_order([*answers.raters, *decoys.raters]):
        own, bias, without = of_raters.get(rater), None, None
        if own is not None and sums is not None:
            bias = _bias(pairable, own, sums)
        if own is not None and len(of_raters) > 2:
            without = influence.alpha_without(own)
        of_decoys = None
        if rater in decoys.raters:
            of_decoys = _mean_score(decoys.where(decoys.rater == decoys.raters.index(rater)))
        rows.append([participant(rater, study.facts), bias, of_decoys, without])
    note = _("Bias is the rater's score minus the others' mean on the same item.")
    return Grid(
        f"influence-{question.key}",
        _("Each rater on “%(question)s”", question=question.title),
        [_("Rater"), _("Bias"), _("Mean score of decoys"), _("α without them")],
        [row for row in rows if any(row[1:])],
        note if question.scores else "",
    )


def _bias(answers: Answers, own: Ints, sums: Floats) -> Figure:
    """`own` are the rater's judgments, and `sums` those of each item's scores."""
    items, scores = answers.item[own], np.take(answers.question.scores or (), answers.code[own])
    others = (sums[items] - scores) / (answers.sizes[items] - 1)
    bias, ends = mean(scores - others, answers.page[items], ITEMS), ends_of(answers.question)
    return clipped(bias, (ends[0] - ends[1], ends[1] - ends[0])) if ends else bias


def _mean_score(answers: Answers) -> Figure | None:
    if not answers.question.scores or not len(answers.item):
        return None
    pages = answers.page[answers.rated]
    return mean(answers.item_means(), pages, ITEMS, bounds=ends_of(answers.question))


def _controls(question: Scale, controls: Judgments) -> Grid:
    by_role = dict(controls.having(question=question.key).by("role"))
    rows: list[list[Cell]] = []
    for role in filter(by_role.__contains__, dict.fromkeys([*_ROLES, *by_role])):
        answers = Answers.of(question, by_role[role].one_each("item", "rater"))
        rows.append([_(role), len(answers.item), _mean_score(answers), alpha(answers)])
    note = _("Decoys are random explanations, and should score well below the main items.")
    return Grid(
        f"controls-{question.key}",
        _("Controls on “%(question)s”", question=question.title),
        [_("Role"), _("Judgments"), _("Mean score"), "α"],
        rows,
        note if "decoy" in by_role else "",
    )
