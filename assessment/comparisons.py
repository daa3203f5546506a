"""Differences between methods, or any other column's values, in your own table of ratings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

from assessment.analysis import Analysis, Source, open_source
from assessment.files.csv_export import write_csv
from assessment.files.ratings.comparison_tables import Compared, read_comparison
from assessment.files.ratings.table_options import TableOptions, check_choice, listed
from assessment.language import gettext as _
from assessment.report.charts import Dots
from assessment.report.claims import confounding, summary
from assessment.report.differences import differences_grid, mean_note, model_sentence
from assessment.report.methods import comparison_methods, rating_notices
from assessment.report.model import Cell, Grid, Number, Report, Section
from assessment.report.opening import opening_of
from assessment.statistics.inference.contrasts import Comparison, Model, compare, term_name

_MAX_PLOTTED = 45


def compare_ratings(
    source: Source,
    *,
    by: str,
    model: Model = "linear",
    adjust: Sequence[str] = (),
    covariates: Sequence[str] = (),
    **options: Any,
) -> Analysis:
    """Every difference between the values of the column `by`, for other raters and items too.

    The table is long. `adjust` names other factors to allow for, and `covariates` numbers; the
    other options are those of `TableOptions`. No column enters the model unless it is named.
    """
    check_choice("model", model, get_args(Model))
    opened = open_source(source, TableOptions(**{"layout": "long", **options}))
    compared = read_comparison(opened, by, listed(adjust), listed(covariates))
    comparison = compare(compared.observations, model)
    return Analysis(
        lambda: _figures(compared, comparison), lambda _brief: _report(compared, comparison)
    )


def _figures(compared: Compared, comparison: Comparison) -> dict[str, Any]:
    return {
        **compared.reading.keyed,
        "notices": [*rating_notices(compared.reading.study), *compared.notices],
        "model": comparison.model,
        "formula": comparison.formula(compared.columns),
        "raters": comparison.raters,
        "judgments": len(compared.observations.scores),
        "contrasts": [contrast.keyed for contrast in comparison.contrasts],
        "means": [{"level": name, **mean.keyed("mean")} for name, mean in comparison.means.items()],
        "sd": _sds(compared, comparison),
        "confounded": list(comparison.confounded),
        "log_likelihood": comparison.log_likelihood,
        **({"reason": comparison.reason} if comparison.reason else {}),
    }


def _sds(compared: Compared, comparison: Comparison) -> dict[str, float]:
    variances = comparison.variances.items()
    return {term_name(term, compared.columns): variance**0.5 for term, variance in variances}


def _report(compared: Compared, comparison: Comparison) -> Report:
    study, factor = compared.reading.study, compared.columns["factor"]
    names = {level: level for level in compared.observations.levels}
    table = compared.reading.opened.table
    percent = compared.is_accuracy and comparison.model == "linear"
    section = Section(_("Scores compared: %(question)s", question=compared.question.title))
    section.subject = compared.question.title
    title = _("Differences by %(factor)s", factor=factor)
    grid = differences_grid("differences", title, comparison, names, percent=percent)
    section.add(grid)
    dots = [(f"{c.a} − {c.b}", c.figure(percent=percent)) for c in comparison.contrasts]
    if len(dots) <= _MAX_PLOTTED and not comparison.reason:
        section.add(Dots("differences", title, grid.columns[2], dots, line=0))
    means: list[list[Cell]] = [
        [name, replace(mean, percent=percent)] for name, mean in comparison.means.items()
    ]
    title = _("Scores by %(factor)s", factor=factor)
    section.add(Grid("means", title, [factor, _("Mean")], means, mean_note()))
    sds = _sds(compared, comparison)
    spreads: list[list[Cell]] = [[term, Number(sd, f"{sd:.3f}")] for term, sd in sds.items()]
    section.add(Grid("terms", _("Random effects"), [_("Term"), _("Standard deviation")], spreads))
    finding = f"{summary(comparison, names, percent=percent)} {confounding(comparison)}"
    return Report(
        title=study.facts.title,
        reading=compared.reading.sentences,
        headcount=_("Raters: %(count)d.", count=comparison.raters),
        notices=[*rating_notices(study), *compared.notices],
        opening=opening_of(finding.strip(), section),
        findings=[finding.strip()],
        sections=[section],
        methods=comparison_methods(study, compared.question, _model(compared, comparison)),
        raw=lambda: write_csv(table.header, table.rows),
    )


def _model(compared: Compared, comparison: Comparison) -> list[str]:
    ordinal = _(
        "Differences are log odds ratios from a cumulative-logit mixed model, fitted by Laplace's "
        "method. Their intervals use Student's t with the linear model's degrees of freedom, "
        "lowered for the bias of maximum likelihood. Holm's correction covers them all."
    )
    return [
        ordinal if comparison.model == "ordinal" else model_sentence(),
        _("The model was %(formula)s.", formula=comparison.formula(compared.columns)),
    ]
