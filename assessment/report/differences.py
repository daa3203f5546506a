"""The table of a comparison's differences, and the sentence on the model behind it."""

from collections.abc import Collection, Mapping

from assessment.language import N_
from assessment.language import gettext as _
from assessment.report.claims import p_value
from assessment.report.model import Cell, Grid
from assessment.report.terms import Term
from assessment.statistics.inference.contrasts import Comparison

_STATUS = {True: N_("planned"), False: N_("exploratory")}


def differences_grid(
    key: str,
    title: str,
    comparison: Comparison,
    names: Mapping[str, str],
    *,
    percent: bool = False,
    ordinal: Comparison | None = None,
    alone: Comparison | None = None,
    planned: Collection[str] | None = None,
) -> Grid:
    """`planned` holds the planned contrast's levels: none of these, or `None` without any plan."""
    rows: list[list[Cell]] = []
    for number, contrast in enumerate(comparison.contrasts):
        status = _STATUS[{contrast.a, contrast.b} == set(planned or ())]
        rows.append(
            [
                names[contrast.a],
                names[contrast.b],
                contrast.figure(percent=percent),
                p_value(contrast.p),
                p_value(contrast.p_adjusted),
                ordinal.contrasts[number].figure() if ordinal else None,
                alone.contrasts[number].figure(percent=percent) if alone else None,
                None if planned is None else Term(_(status), status),
            ]
        )
    measure = _("Log odds ratio") if comparison.model == "ordinal" else _("Difference")
    columns = [_("First"), _("Second"), measure, "p", _("Holm's p")]
    columns += [_("Log odds ratio"), _("These raters alone"), _("Analysis")]
    notes = [_("The first minus the second, for raters and pages like these.")]
    if ordinal:
        notes.append(_("The log odds ratio is the cumulative-logit model's check of it."))
    if alone:
        notes.append(_("“These raters alone” says nothing about anyone else."))
    return Grid(key, title, columns, rows, " ".join(notes), labels=2)


def mean_note() -> str:
    return _("The mean is the model's, which evens out raters, pages and the other factors.")


def model_sentence() -> str:
    return _(
        "Means and differences come from a linear mixed model of the score, or of 0 or 1 for an "
        "accuracy, fitted by REML with Satterthwaite's degrees of freedom, at most the square of "
        "the raters' or the pages' own. Raters, pages, their interactions with the factor and the "
        "items within pages are random effects where the design identifies them, and its other "
        "factors are fixed effects. Holm's correction covers the differences of one factor and "
        "question."
    )
