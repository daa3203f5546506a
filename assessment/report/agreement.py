"""The section on how well raters agree on one question."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from itertools import chain, islice
from typing import get_args

import numpy as np

from assessment.language import N_, ngettext
from assessment.language import gettext as _
from assessment.records import Facts, Level, Scale
from assessment.report.charts import Dots
from assessment.report.methods import participant
from assessment.report.model import Cell, Grid, Section, has_categories
from assessment.report.terms import worded
from assessment.statistics.alpha import RELIABLE, THRESHOLD, alpha
from assessment.statistics.answers import Answers
from assessment.statistics.figures import ITEMS, JUDGMENTS, Figure
from assessment.statistics.inference.icc import icc
from assessment.statistics.inference.outcomes import Outcome
from assessment.statistics.kappa import Pair, Weights, fleiss_kappa, gwet_ac1, pairs, raw_agreement
from assessment.statistics.shares import quantile, share, share_from

_MAX_MATRICES = 10
_WEIGHTS: tuple[Weights, ...] = ("linear", "quadratic")
_ICCS = (N_("ICC(2, 1), one rater"), N_("ICC(2, k), the raters' mean"))
_LEVELS = (N_("nominal"), N_("ordinal"), N_("interval"), N_("ratio"))


class Agreement:
    """What the brief report and the full one share."""

    def __init__(self, answers: Answers, facts: Facts, *, are_named: bool) -> None:
        self.answers, self._section = answers, agreement_section(answers, are_named=are_named)
        self._pairs: Future[list[Grid]] | None = None
        if are_named and answers.question.kind == "choice":
            # Thousands of pairs take a second but little memory, so they run beside the models.
            pool = ThreadPoolExecutor(1)
            self._pairs = pool.submit(
                copy_context().run, _pair_grids, pairs(answers), answers, facts
            )
            pool.shutdown(wait=False)

    def section(self, *, brief: bool) -> Section:
        """A copy, to which more may be added. Only a full one has confusion matrices."""
        section = replace(self._section, blocks=[*self._section.blocks])
        section.omissions = [*section.omissions]
        grids = self._pairs.result() if self._pairs else []
        for grid in grids[:1] if brief else grids:
            section.add(grid)
        return section


def agreement_section(answers: Answers, *, are_named: bool) -> Section:
    question, key = answers.question, answers.question.key
    section = Section(_("Agreement: %(question)s", question=question.title), subject=question.title)
    coefficients, note = _coefficients(answers)
    judged = THRESHOLD, RELIABLE
    coefficients = [(name, replace(figure, thresholds=judged)) for name, figure in coefficients]
    raw = None if question.kind == "number" else raw_agreement(answers)
    rows = [*coefficients, *([(_("Raw agreement"), raw)] if raw else [])]
    if question.scores and are_named:
        rows += zip(map(_, _ICCS), icc(answers), strict=True)
    level = "MASI" if question.kind == "set" else _(question.level)
    main = dict(coefficients).get(_alpha_name(level)) or alpha(answers)
    section.findings.append(_finding(question.title, level, main, raw))
    columns = [_("Statistic"), _("Value")]
    section.add(Grid(f"agreement-{key}", _("Agreement among all raters"), columns, rows, note))
    title = _("Agreement beyond chance")
    section.add(
        Dots(
            f"agreement-{key}",
            title,
            _("Coefficient (the dashed line is 0.667)"),
            coefficients,
            THRESHOLD,
            (0, 1),
        )
    )
    return section


def _coefficients(answers: Answers) -> tuple[list[tuple[str, Figure]], str]:
    """Those that suit the kind of answer, and a note on them."""
    question = answers.question
    if question.kind == "number":
        return [(_alpha_name(_("interval")), alpha(answers))], ""
    if question.kind == "set":
        note = _(
            "MASI gives partial credit to sets that overlap; the others count only equal sets."
        )
        exact = _alpha_name(_("nominal")), alpha(answers, "nominal")
        return [(_alpha_name("MASI"), alpha(answers)), exact], note
    levels = _LEVELS if question.scores else _LEVELS[:1]
    alphas = [(_alpha_name(_(n)), alpha(answers, n)) for n in get_args(Level) if n in levels]
    note = _(
        "The question is analysed as %(level)s. κ, AC1 and raw agreement count only "
        "identical answers. Where one answer dominates, κ is low however well people "
        "agree; AC1 is not.",
        level=_(question.level),
    )
    others = (_("Fleiss' κ"), fleiss_kappa(answers)), (_("Gwet's AC1"), gwet_ac1(answers))
    return [*alphas, *others], note


def _alpha_name(level: str) -> str:
    return _("Krippendorff's α, %(level)s", level=level)


def _pair_grids(every: Iterator[Pair], answers: Answers, facts: Facts) -> list[Grid]:
    """A crowd's pairs would not fit in memory together, so each is done with before the next."""
    question, rows = answers.question, list[list[Cell]]()
    confusions: list[tuple[tuple[str, ...], list[list[int]]]] = []
    for pair in _with_items(every):
        names = tuple(participant(rater, facts) for rater in pair.raters)
        weighted = [pair.kappa(weights) if question.scores else None for weights in _WEIGHTS]
        rows.append([*names, pair.agreement(), pair.kappa(), *weighted])
        if has_categories(question) and len(pair.first) and len(question.labels) > 1:
            confusions.append((names, pair.confusion()))
    return [_pairs_grid(rows, answers), *_confusion_grids(confusions, question)]


def _with_items(every: Iterator[Pair]) -> Iterator[Pair]:
    """Those that share an item or else the first, which says why there are no figures."""
    first = list(islice(every, 1))
    for pair in chain(first.copy(), every):
        if len(pair.first):
            first.clear()
            yield pair
    yield from first


def answers_grid(answers: Answers, unanswered: dict[str, Figure], *, are_named: bool) -> Grid:
    """What was answered: item means, the consensus and its ties."""
    question, pages = answers.question, answers.page[answers.rated]
    rows: list[tuple[str, Figure]] = []
    if question.scores and len(pages):
        means = answers.item_means()
        rows = [
            (_("Mean"), Outcome(answers).mean(are_named=are_named)),
            (_("Lower quartile of item means"), quantile(means, pages, ITEMS, at=0.25)),
            (_("Median of item means"), quantile(means, pages, ITEMS)),
            (_("Upper quartile of item means"), quantile(means, pages, ITEMS, at=0.75)),
        ]
    if has_categories(question) and len(pages):
        codes, tied = answers.item_consensus()
        votes = answers.votes
        for code, label in enumerate(worded(question.labels)):
            hits = np.column_stack([votes.counts[:, [code]].toarray(), votes.sizes])
            given = share_from(votes.items.by_page(hits), JUDGMENTS)
            rows.append((_("Answered %(label)s", label=label), given))
        for code, label in enumerate(worded(question.labels)):
            # Answers without an order have no median, so their ties stay unsettled.
            settled = (codes == code) & (~tied | bool(question.scores))
            rows.append((_("Consensus is %(label)s", label=label), share(settled, pages, ITEMS)))
        rows.append((_("Ties (%(count)d)", count=tied.sum()), share(tied, pages, ITEMS)))
    rows += unanswered.items()
    return Grid(
        f"answers-{question.key}", _("Answers and consensus"), [_("Statistic"), _("Value")], rows
    )


def _finding(question: str, level: str, figure: Figure, raw: Figure | None) -> str:
    if figure.value is None:
        said = _("“%(question)s”: α is %(figure)s.", question=question, figure=figure)
    else:
        said = ngettext(
            "“%(question)s”: %(level)s α is %(figure)s over %(num)d item.",
            "“%(question)s”: %(level)s α is %(figure)s over %(num)d items.",
            figure.n,
            question=question,
            level=level,
            figure=figure,
        )
    if raw and raw.value is not None:
        said += " " + _("Raw agreement is %(figure)s.", figure=raw)
    return f"{said} {_advice(figure)}".strip()


def _advice(figure: Figure) -> str:
    if figure.value is None:
        return ""
    if figure.value < THRESHOLD:
        return _(
            "α is below 0.667, so do not trust the score of a single item. A clear difference "
            "between means still holds."
        )
    if figure.value == 1:
        return _("The raters agree perfectly; the bound on raw agreement shows how sure that is.")
    if figure.interval is None or figure.interval[0] < THRESHOLD:
        return _("α reaches 0.667, but more pages or items are needed to be sure of that.")
    if figure.value < RELIABLE:
        return _("α lies between 0.667 and 0.8, which supports tentative conclusions.")
    return _("α reaches 0.8, so the ratings are reliable.")


def _pairs_grid(rows: list[list[Cell]], answers: Answers) -> Grid:
    columns = [
        _("Rater"),
        _("Other rater"),
        _("Raw agreement"),
        "κ",
        _("Linear κ"),
        _("Quadratic κ"),
    ]
    possible = len(answers.raters) * (len(answers.raters) - 1) // 2
    note = _("The %(n)d of %(all)d pairs that share most items.", n=len(rows), all=possible)
    note = note if len(rows) < possible else ""
    return Grid(
        f"pairs-{answers.question.key}", _("Cohen's κ for each pair"), columns, rows, note, 2
    )


def _confusion_grids(
    confusions: list[tuple[tuple[str, ...], list[list[int]]]], question: Scale
) -> list[Grid]:
    if len(confusions) > _MAX_MATRICES:
        pooled = np.sum([counts for _names, counts in confusions], axis=0)
        names = _("One rater"), _("another, over all pairs in both orders")
        confusions = [(names, (pooled + pooled.T).tolist())]
    labels, grids = worded(question.labels), []
    for number, ((a, b), confusion) in enumerate(confusions, 1):
        rows = zip(labels, confusion, strict=True)
        grids.append(
            Grid(
                f"confusion-{number}-{question.key}",
                _("Confusion of %(first)s with %(second)s", first=a, second=b),
                [a, *labels],
                [[label, *counts] for label, counts in rows],
                detail=True,
            )
        )
    return grids
