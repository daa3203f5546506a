"""The sections that compare scores between methods, layers and so on, and judge the verdicts."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from assessment.alpha import THRESHOLD
from assessment.answers import Answers, encode
from assessment.figures import ITEMS, JUDGMENTS, PAGES, PAIRS, Figure
from assessment.intervals import Ints, Mask, mean, quantile, share, share_difference
from assessment.language import N_
from assessment.language import gettext as _
from assessment.records import Question, Rating
from assessment.report.model import MAX_LABELS, Bars, Cell, Dots, Grid, Section
from assessment.report.raters import pages_of
from assessment.report.terms import key_of, titled, worded
from assessment.tables import natural_order

#: What sets one explanation apart from another on the same page.
FACTORS = {
    "method": N_("Method"),
    "layer": N_("Layer"),
    "model": N_("Model"),
    "target": N_("Class or field"),
}
_CORRECTNESS = {"True": N_("Right prediction"), "False": N_("Wrong prediction")}
MAX_GROUPS = 40


def comparison_section(answers: Answers, main: Sequence[Rating], agreement: Figure) -> Section:
    question = answers.question
    section = Section(_("Scores compared: %(question)s", question=question.title))
    groupings = list(_groupings(answers, main))
    for factor, heading, groups in groupings:
        if len(groups) > 1:
            _add_distribution(section, f"{factor}-{question.key}", heading, groups)
    for factor in ("method", "layer", "model"):
        section.add(_differences(answers, factor))
    methods = next(groups for factor, _heading, groups in groupings if factor == "method")
    if len(methods) > 1 and agreement.value is not None and agreement.value >= THRESHOLD:
        section.findings.append(_ranking(question, methods))
    return section


def levels_of(answers: Answers, factor: str) -> tuple[list[str], Ints]:
    """A factor's levels as the report names them, and each item's."""
    names, of_item = answers.attribute(factor)
    return titled(names) if factor == "method" else names, of_item


def _ranking(question: Question, methods: dict[str, Answers]) -> str:
    worst, *_others, best = sorted(methods, key=lambda name: methods[name].item_means().mean())
    low, high = _mean(methods[worst]), _mean(methods[best])
    if low.value_text == high.value_text:
        return _("On “%(question)s” every method has the same mean score.", question=question.title)
    said = _(
        "On “%(question)s” the mean score is highest for %(best)s, %(high)s, and lowest "
        "for %(worst)s, %(low)s.",
        question=question.title,
        best=best,
        high=high,
        worst=worst,
        low=low,
    )
    if low.interval and high.interval and low.interval[1] < high.interval[0]:
        return said
    return said + " " + _("The intervals do not set them apart: see the paired differences.")


def _groupings(
    answers: Answers, main: Sequence[Rating]
) -> Iterator[tuple[str, str, dict[str, Answers]]]:
    def split(names: Sequence[str], group: Ints) -> dict[str, Answers]:
        known = [(i, name) for i, name in enumerate(names) if name]
        few = len(known) <= MAX_GROUPS
        return {name: answers.where(group == i) for i, name in known if few}

    for factor, heading in FACTORS.items():
        names, of_item = levels_of(answers, factor)
        yield factor, _(heading), split(names, of_item[answers.item])
    names, of_item = answers.attribute("correct")
    names = [_(_CORRECTNESS[name]) if name in _CORRECTNESS else "" for name in names]
    yield "correct", _("Prediction"), split(names, of_item[answers.item])
    group_of = {rating.rater: rating.group for rating in main}
    groups = [group_of.get(rater, "") for rater in answers.raters]
    names = natural_order(groups)
    yield "group", _("Rater group"), split(worded(names), encode(groups, names)[answers.rater])


def _mean(part: Answers) -> Figure:
    return mean(part.item_means(), part.page[part.rated], ITEMS, bounds=part.bounds)


def _add_distribution(section: Section, key: str, heading: str, groups: dict[str, Answers]) -> None:
    question = next(iter(groups.values())).question
    labels = worded(question.labels) if len(question.labels) <= MAX_LABELS else []
    counts: dict[str, list[int]] = {
        name: np.bincount(part.code, minlength=len(labels)).tolist()[: len(labels)]
        for name, part in groups.items()
    }
    rows: list[list[Cell]] = [
        [
            name,
            _mean(part),
            quantile(part.item_means(), part.page[part.rated], ITEMS),
            *counts[name],
        ]
        for name, part in groups.items()
    ]
    title = _("Scores by %(factor)s", factor=heading.lower())
    note = _("The mean and the median are of item means; the other columns count judgments.")
    section.add(
        Grid(f"scores-{key}", title, [heading, _("Mean"), _("Median"), *labels], rows, note)
    )
    if labels:
        title = _("Distribution of answers by %(factor)s", factor=heading.lower())
        section.add(Bars(f"scores-{key}", title, labels, list(counts.items())))


def _differences(answers: Answers, factor: str) -> Grid:
    """Differences within matched items, and within pages, which more designs allow."""
    names, level = levels_of(answers, factor)
    others = [answers.attribute(other)[1] for other in FACTORS if other != factor]
    match = np.unique(np.column_stack([answers.page, *others]), axis=0, return_inverse=True)[1]
    rows: list[list[Cell]] = []
    if 1 < len(names) <= MAX_LABELS:
        matched = _paired(answers, level, match.ravel(), PAIRS)
        paged = _paired(answers, level, answers.page, PAGES)
        rows = [
            [names[a], names[b], matched[a, b], paged[a, b]]
            for a, b in matched
            if names[a] and names[b] and paged[a, b].n
        ]
    return Grid(
        f"differences-{factor}-{answers.question.key}",
        _("Paired differences by %(factor)s", factor=_(FACTORS[factor]).lower()),
        [_("First"), _("Second"), _("Matched items"), _("Same page")],
        rows,
        _(
            "Mean score of the first minus that of the second. Matched items differ in nothing "
            "else; items of the same page may also differ in class, layer or method."
        ),
        labels=2,
    )


def _paired(answers: Answers, level: Ints, block: Ints, unit: str) -> dict[tuple[int, int], Figure]:
    shape = block.max() + 1, level.max() + 1
    sums, counts, page = np.zeros(shape), np.zeros(shape), np.zeros(shape[0], dtype=np.intp)
    np.add.at(sums, (block, level), answers.item_means())
    np.add.at(counts, (block, level), 1)
    page[block] = answers.page
    means = np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)
    return {
        (a, b): mean(means[:, a] - means[:, b], page, unit)
        for a, b in combinations(range(shape[1]), 2)
    }


def verdict_section(question: Question, main: Sequence[Rating]) -> Section:
    """How often raters gave the right answer, where an item has one."""
    section = Section(_("Accuracy: %(question)s", question=question.title))
    verdicts = [r for r in main if r.question == question.key and r.expected and r.value]
    if not verdicts:
        return section
    right = np.array([r.value == r.expected for r in verdicts])
    shown = np.array([r.explained for r in verdicts])
    pages = encode(pages_of(verdicts))
    correct = np.array([str(r.correct) for r in verdicts])
    subsets = {_("All predictions"): np.ones(len(verdicts), dtype=bool)}
    subsets |= {_(name): correct == key for key, name in _CORRECTNESS.items() if key in correct}
    methods = np.array([r.method for r in verdicts])
    prediction = encode([f"{r.page}\n{r.target}" for r in verdicts])
    for method in titled(natural_order(r.method for r in verdicts if r.method and r.explained)):
        # A method's items are held against the same predictions alone, not against other ones.
        own = shown & (methods == key_of(method))
        subsets[method] = own | (~shown & np.isin(prediction, prediction[own]))

    def figures(keep: Mask) -> list[Figure | None]:
        groups = [
            share(right[keep & g], pages[keep & g], JUDGMENTS) if g.any() else None
            for g in (shown, ~shown)
        ]
        gain = share_difference(right[keep], shown[keep], pages[keep], JUDGMENTS)
        return [*groups, gain if all(groups) else None]

    results = {name: figures(keep) for name, keep in subsets.items()}
    columns = [_("Items"), _("With explanation"), _("Without explanation"), _("Difference")]
    title = _("Share of right verdicts")
    note = _("A verdict that leaves the question open counts as not right.")
    rows: list[list[Cell]] = [[name, *row] for name, row in results.items()]
    section.add(Grid(f"verdicts-{question.key}", title, columns, rows, note))
    with_it, without, gain = results[_("All predictions")]
    if with_it and without:
        dots = [(columns[1], with_it), (columns[2], without)]
        section.add(Dots(f"verdicts-{question.key}", title, title, dots, include=(0, 1)))
        finding = _(
            "Verdicts were right in %(with)s of judgments with an explanation and %(without)s "
            "without, a difference of %(gain)s.",
            **{"with": with_it, "without": without, "gain": gain},
        )
    else:
        finding = _("Verdicts were right in %(share)s of judgments.", share=with_it or without)
    section.findings.append(finding)
    return section
