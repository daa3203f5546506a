"""The section that holds automatic metrics against the raters' consensus."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from assessment.factors import OF_EXPLANATIONS, heading_of, word_for
from assessment.files.ratings.metric_tables import MetricGroup
from assessment.judgments import Judgments
from assessment.language import gettext as _
from assessment.records import Scale
from assessment.report.charts import Dots, Panels
from assessment.report.model import Block, Cell, Grid, Section
from assessment.report.terms import key_of, titled, worded
from assessment.statistics.alignment import Alignment, rater_mse, unit_scores
from assessment.statistics.alpha import THRESHOLD
from assessment.statistics.answers import Answers, consensus
from assessment.statistics.arrays import Ints
from assessment.statistics.estimates import mean
from assessment.statistics.figures import Figure
from assessment.statistics.inference.groupings import last_rows, numbered

# The tables and figures of the SegClarity paper are by these.
_BREAKDOWNS = (("method",), ("layer",), ("target",), ("method", "layer"), ("method", "target"))
_MAX_CELLS = 1000
_MAX_ROWS = 80
_MAX_FINDINGS = 6
_MAX_BARS = 36


def metrics_section(answers: Answers, agreement: Figure) -> Section:
    question = answers.question
    section = Section(_("Metrics against people: %(question)s", question=question.title))
    section.subject = question.title
    if _is_low(agreement):
        section.caution = _(
            "α is below 0.667, so the items' scores are a weak standard for metrics."
        )
    items = Alignment.of_items(answers)
    errors = _errors(items)
    constant, person = items.constant_mse(), rater_mse(answers)
    baselines = [(_("Constant"), constant), (_("One rater against the rest"), person)]
    title, mapping = _("Metrics against people, by item"), _mapping(answers)
    section.add(_overview(items, f"metrics-items-{question.key}", title, baselines, mapping))
    title = _("Error against the consensus, by item")
    section.add(_errors_plot(f"metrics-{question.key}", title, [*errors.items(), *baselines]))
    section.findings += [
        f"“{question.title}”: {finding} {_best_answer(question)}".strip()
        for finding in _findings(items, errors, agreement)
    ]

    factors = {factor: answers.about[factor].levels() for factor in OF_EXPLANATIONS}
    of_items = np.column_stack([codes for _names, codes in factors.values()])
    cell = numbered(*of_items.T)
    of_cells = of_items[last_rows(cell)]
    names = {factor: names for factor, (names, _codes) in factors.items()}
    names["method"] = titled(names["method"])
    section.add(_by_method(f"metrics-methods-{question.key}", items, answers.about))
    levels = [("items", _("by item"), items, of_items)]
    if len(of_cells) > 1:
        cells = items.by_cell(answers, cell)
        title = _("Metrics against people, by cell of method, layer and class")
        baselines = [(_("Constant"), cells.constant_mse())]
        section.add(_overview(cells, f"metrics-cells-{question.key}", title, baselines, mapping))
        levels.append(("cells", _("by cell"), cells, of_cells))
    for breakdown in _BREAKDOWNS:
        for key, level, alignment, codes in levels:
            key = f"mse-{'-'.join(breakdown)}-{key}-{question.key}"
            section.add(_breakdown(key, level, alignment, codes, names, breakdown))
    if 1 < len(of_cells) <= _MAX_CELLS:
        section.add(_cells(answers, items, cell, of_cells, names))
    return section


def _best_answer(question: Scale) -> str:
    """Nothing but its words shows that a question's high end is bad, so the reader must judge."""
    if not question.bounds:
        return ""
    top = question.bounds[1]
    labels = dict(zip(question.scores or (), worded(question.labels), strict=True))
    return _("MSE takes “%(answer)s” for the best answer.", answer=labels.get(top, f"{top:.15g}"))


def _mapping(answers: Answers) -> str:
    """Says so where an MSE is not in the units of the means beside it."""
    question = answers.question
    if not question.bounds or np.array_equal(unit_scores(answers), question.scores or ()):
        return ""
    low, high = (f"{end:.15g}" for end in question.bounds)
    return _(
        "For MSE, the scale from %(low)s to %(high)s is mapped linearly onto 0 to 1.",
        low=low,
        high=high,
    )


def groups_section(groups: Sequence[MetricGroup]) -> Section:
    """For a table that already holds one human score beside the metrics."""
    section = Section(_("Metrics against people"))
    for number, group in enumerate(groups, 1):
        title = ", ".join(f"{name} = {value}" for name, value in group.by.items()) or _("All rows")
        items = group.alignment
        errors = _errors(items)
        baselines = [(_("Constant"), items.constant_mse())]
        section.add(_overview(items, f"metrics-{number}", title, baselines))
        if len(groups) <= _MAX_FINDINGS:
            section.add(_errors_plot(f"metrics-{number}", title, [*errors.items(), *baselines]))
            section.findings += [f"{title}: {finding}" for finding in _findings(items, errors)]
    if len(groups) > 1:
        section.blocks[:0] = _of_groups(groups)
    if len(groups) > _MAX_FINDINGS and (metrics := _with_mse(groups[0].alignment)):
        section.findings.append(_tally(groups, metrics))
    return section


def _with_mse(alignment: Alignment) -> list[str]:
    return [name for name in alignment.metrics if name not in alignment.no_mse]


def _tally(groups: Sequence[MetricGroup], metrics: Sequence[str]) -> str:
    counts = {
        name: sum(_sign(group.alignment.mse_difference(key_of(name))) < 0 for group in groups)
        for name in titled(metrics)
    }
    return _(
        "Groups, of %(all)d, in which a metric's interval puts it closer to the raters than a "
        "constant: %(counts)s.",
        all=len(groups),
        counts="; ".join(f"{name} {count}" for name, count in counts.items()),
    )


def _of_groups(groups: Sequence[MetricGroup]) -> list[Block]:
    """A panel for each value of the earlier columns, such as a data set, and a row for the last."""
    parts: dict[str, dict[str, Alignment]] = defaultdict(dict)
    names = titled([*group.by.values()][-1] for group in groups)
    for group, name in zip(groups, names, strict=True):
        parts[", ".join([*group.by.values()][:-1])][name] = group.alignment
    by, metrics = list(groups[0].by), _with_mse(groups[0].alignment)
    title = _("Error against the raters, by %(factors)s", factors=", ".join(by))
    rows: list[list[Cell]] = [
        [*group.by.values(), *map(group.alignment.mse, metrics), group.alignment.constant_mse()]
        for group in groups
    ]
    section = Section("")
    if len(groups) <= _MAX_BARS:
        section.add(_panels("metrics", title, parts, metrics))
    section.add(Grid("metrics", title, [*by, *titled(metrics), _("Constant")], rows, "", len(by)))
    return section.blocks


def _by_method(key: str, items: Alignment, about: Judgments) -> Panels:
    """A model belongs to one data set, so each has a panel."""
    (models, model), (methods, method) = about["model"].levels(), about["method"].levels()
    pairs = np.column_stack([model, method])[last_rows(numbered(model, method))]
    parts: dict[str, dict[str, Alignment]] = defaultdict(dict)
    if not 1 < len(pairs) <= _MAX_BARS:
        pairs = pairs[:0]
    for a, b in pairs:
        panel = models[a] if len(models) > 1 else ""
        parts[panel][titled(methods)[b]] = items.where((model == a) & (method == b))
    title = _("Error against the raters, by %(factors)s", factors=word_for("method"))
    return _panels(key, title, parts, _with_mse(items))


def _panels(
    key: str, title: str, parts: dict[str, dict[str, Alignment]], metrics: Sequence[str]
) -> Panels:
    rows = {
        panel: [(name, [*map(part.mse, metrics), part.constant_mse()]) for name, part in by.items()]
        for panel, by in parts.items()
    }
    series, axis = [*titled(metrics), _("Constant")], _("MSE (lower is closer to the raters)")
    return Panels(key, title, axis, series, rows if metrics else {})


def _errors(alignment: Alignment) -> dict[str, Figure]:
    return {name: alignment.mse(key_of(name)) for name in titled(alignment.metrics)}


def _errors_plot(key: str, title: str, errors: Sequence[tuple[str, Figure]]) -> Dots:
    defined = [(name, figure) for name, figure in errors if figure.value is not None]
    return Dots(key, title, _("MSE (lower is closer to the raters)"), defined)


def _overview(
    alignment: Alignment,
    key: str,
    title: str,
    baselines: Sequence[tuple[str, Figure]],
    mapping: str = "",
) -> Grid:
    # Cells share pages, which a paired interval over cells would not allow for.
    is_paired = not alignment.replicates
    rows: list[list[Cell]] = [
        [
            name,
            error,
            alignment.mse_difference(key_of(name))
            if is_paired and error.value is not None
            else None,
            alignment.correlation(key_of(name), "spearman"),
            alignment.correlation(key_of(name), "kendall"),
        ]
        for name, error in _errors(alignment).items()
    ]
    rows += [[name, figure, None, None, None] for name, figure in baselines]
    columns = [_("Metric"), "MSE", _("Minus the constant's"), _("Spearman's ρ"), _("Kendall's τ")]
    note = _(
        "“Constant” always predicts the mean human score; a useful metric has a lower MSE. "
        "Items that have no metric are left out."
    )
    return Grid(key, title, columns, rows, f"{note} {mapping}".strip())


def _findings(
    items: Alignment, errors: dict[str, Figure], agreement: Figure | None = None
) -> list[str]:
    defined = {name: figure.value for name, figure in errors.items() if figure.value is not None}
    if not defined:
        return []
    best, *rivals = sorted(defined, key=defined.__getitem__)
    leads = {rival: items.mse_difference(key_of(best), key_of(rival)) for rival in rivals}
    level = [rival for rival, lead in leads.items() if _sign(lead) >= 0]
    said = {"name": best, "mse": errors[best], "rivals": "; ".join(level)}
    if level:
        lowest = _(
            "%(name)s has the lowest MSE, %(mse)s, but is not clearly ahead of %(rivals)s.", **said
        )
    elif rivals:
        lowest = _("The metric closest to the raters is %(name)s, with MSE %(mse)s.", **said)
    else:
        lowest = _("%(name)s has MSE %(mse)s.", **said)
    gap = items.mse_difference(key_of(best))
    against = {
        -1: _("A constant does worse: the difference is %(gap)s.", gap=gap),
        0: _("It does not differ clearly from a constant: the difference is %(gap)s.", gap=gap),
        1: _("A constant does better: the difference is %(gap)s.", gap=gap),
    }
    sentences = [lowest, against[_sign(gap)]]
    if _is_low(agreement):
        sentences.append(_("As α is below 0.667, do not rank the metrics by this."))
    return [" ".join(sentences)]


def _sign(difference: Figure) -> int:
    """That of the whole interval, or 0."""
    low, high = difference.interval or (0, 0)
    return (low > 0) - (high < 0)


def _is_low(agreement: Figure | None) -> bool:
    return agreement is not None and agreement.value is not None and agreement.value < THRESHOLD


def _breakdown(
    key: str,
    level: str,
    alignment: Alignment,
    codes: Ints,
    names: dict[str, list[str]],
    factors: Sequence[str],
) -> Grid:
    """MSE within each combination of `factors`; `codes` has a column for each of `names`."""
    chosen = codes[:, [list(names).index(factor) for factor in factors]]
    group = numbered(*chosen.T)
    groups = chosen[last_rows(group)]
    metrics = _with_mse(alignment)
    rows: list[list[Cell]] = []
    if metrics and all(len(names[f]) > 1 for f in factors) and len(groups) <= _MAX_ROWS:
        for number, levels in enumerate(groups):
            part = alignment.where(group == number)
            labels = [names[factor][code] for factor, code in zip(factors, levels, strict=True)]
            rows.append([*labels, *map(part.mse, metrics), part.constant_mse()])
    headings = list(map(heading_of, factors))
    title = _(
        "MSE for each %(factors)s, %(level)s", factors=" × ".join(headings).lower(), level=level
    )
    return Grid(
        key,
        title,
        [*headings, *titled(metrics), _("Constant")],
        rows,
        labels=len(factors),
        detail=True,
    )


def _cells(
    answers: Answers, items: Alignment, cell: Ints, of_cells: Ints, names: dict[str, list[str]]
) -> Grid:
    _numbers, codes, tied = consensus(cell[answers.item], answers.code, answers.question)
    given = worded(answers.question.labels)
    rows: list[list[Cell]] = []
    for number, levels in enumerate(of_cells):
        part = items.where(cell == number)
        labels = [names[factor][code] or None for factor, code in zip(names, levels, strict=True)]
        label = given[codes[number]]
        means = [
            mean(values, part.page, part.unit, bounds=None if name in items.no_mse else (0, 1))
            for name, values in part.metrics.items()
        ]
        rows.append([*labels, _("%(label)s (tie)", label=label) if tied[number] else label, *means])
    return Grid(
        f"cells-{answers.question.key}",
        _("Consensus and mean metrics of each cell"),
        [*map(heading_of, names), _("Consensus"), *titled(items.metrics)],
        rows,
        labels=len(names),
        detail=True,
    )
