"""The section on each rater and on the controls, which enter no main figure."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from assessment.files.tables import natural_order
from assessment.language import N_
from assessment.language import gettext as _
from assessment.records import Rating, RatingStudy, Scale
from assessment.report.methods import exclusion_count, participant
from assessment.report.model import Cell, Grid, Section
from assessment.report.terms import titled, worded
from assessment.statistics.alpha import alpha
from assessment.statistics.answers import Answers, encode
from assessment.statistics.conduct import conduct_of
from assessment.statistics.figures import ITEMS, JUDGMENTS, Figure
from assessment.statistics.inference.outcomes import ends_of
from assessment.statistics.intervals import clipped, mean, quantile, share

_ROLES = (N_("main"), N_("practice"), N_("repeat"), N_("check"), N_("decoy"))


def pages_of(ratings: Sequence[Rating]) -> list[str]:
    return [rating.page or rating.item for rating in ratings]


def raters_section(study: RatingStudy, by_question: Sequence[Answers]) -> Section:
    section = Section(_("Raters and controls"))
    own = defaultdict(list)
    for rating in study.ratings:
        own[rating.rater].append(rating)
    own_ratings = {rater: own[rater] for rater in natural_order(own)}
    columns = [_("Rater"), _("Group"), _("Main items"), _("Same answer on repeats")]
    columns += [_("Checks passed"), _("Median seconds"), _("Excluded")]
    rows = [_conduct(rater, ratings, study) for rater, ratings in own_ratings.items()]
    section.add(Grid("raters", _("Each rater"), columns, rows))
    for answers in by_question:
        section.add(_influence(answers, own_ratings, study))
        section.add(_controls(answers.question, study))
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


def _conduct(rater: str, ratings: list[Rating], study: RatingStudy) -> list[Cell]:
    main, repeats, checks = conduct_of(ratings)
    same, again = [same for _r, same in repeats], [r for r, _same in repeats]
    timed = [r for r in main if r.seconds is not None]
    seconds = quantile([r.seconds or 0 for r in timed], encode(pages_of(timed)), ITEMS)
    return [
        participant(rater, study.facts),
        worded([ratings[0].group])[0] or None,
        len(main),
        share(same, pages_of(again), JUDGMENTS) if repeats else None,
        share(list(checks.values()), list(checks), ITEMS) if checks else None,
        replace(seconds, decimals=1) if timed else None,
        study.excluded.get(rater),
    ]


def _influence(answers: Answers, own: dict[str, list[Rating]], study: RatingStudy) -> Grid:
    question, pairable = answers.question, answers.pairable
    numbers = {rater: number for number, rater in enumerate(answers.raters)}
    rows: list[list[Cell]] = []
    for rater, ratings in own.items():
        number = numbers.get(rater)
        decoys = [r for r in ratings if r.role == "decoy"]
        counted = number is not None and len(numbers) > 2
        rows.append(
            [
                participant(rater, study.facts),
                _bias(pairable, number) if number is not None and question.scores else None,
                _mean_score(Answers.of(question, decoys)),
                alpha(pairable.where(pairable.rater != number), bootstrap=False)
                if counted
                else None,
            ]
        )
    return Grid(
        f"influence-{question.key}",
        _("Each rater on “%(question)s”", question=question.title),
        [_("Rater"), _("Bias"), _("Mean score of decoys"), _("α without them")],
        [row for row in rows if any(row[1:])],
        _("Bias is the rater's score minus the others' mean on the same item.")
        * bool(question.scores),
    )


def _bias(answers: Answers, rater: int) -> Figure:
    scores, own = answers.scores, answers.rater == rater
    items = answers.item[own]
    others = (np.bincount(answers.item, scores)[items] - scores[own]) / (answers.sizes[items] - 1)
    bias, ends = mean(scores[own] - others, answers.page[items], ITEMS), ends_of(answers.question)
    return clipped(bias, (ends[0] - ends[1], ends[1] - ends[0])) if ends else bias


def _mean_score(answers: Answers) -> Figure | None:
    if not answers.question.scores or not len(answers.item):
        return None
    return mean(answers.item_means(), answers.page, ITEMS, bounds=ends_of(answers.question))


def _controls(question: Scale, study: RatingStudy) -> Grid:
    by_role: defaultdict[str, dict[tuple[str, str], Rating]] = defaultdict(dict)
    for r in study.ratings:
        if r.role != "main" and r.question == question.key and r.rater not in study.excluded:
            by_role[r.role][r.item, r.rater] = r
    rows: list[list[Cell]] = []
    for role in [role for role in dict.fromkeys([*_ROLES, *by_role]) if role in by_role]:
        answers = Answers.of(question, by_role[role].values())
        rows.append([_(role), len(answers.item), _mean_score(answers), alpha(answers)])
    return Grid(
        f"controls-{question.key}",
        _("Controls on “%(question)s”", question=question.title),
        [_("Role"), _("Judgments"), _("Mean score"), "α"],
        rows,
        _("Decoys are random explanations, and should score well below the main items.")
        * ("decoy" in by_role),
    )
