"""The section that holds automatic metrics against people's preferences."""

import numpy as np

from assessment.language import gettext as _
from assessment.report.charts import Dots
from assessment.report.model import Cell, Grid, Section
from assessment.report.terms import Term, key_of, titled
from assessment.statistics.answers import Answers
from assessment.statistics.arrays import Floats
from assessment.statistics.figures import Figure
from assessment.statistics.inference.crossed import CrossedUnits, crossed_share
from assessment.statistics.inference.preferences import Preferences
from assessment.statistics.inference.preferred_correlations import rank_correlations


def metrics_section(given: Preferences) -> Section:
    answers, title = given.answers, _("Metrics against preferences")
    section, gaps = Section(title), _gaps(answers)
    if not gaps:
        return section
    shares = {name: _agreeing(answers, gaps[key_of(name)]) for name in titled(gaps)}
    rows: list[list[Cell]] = [
        [name, share, *rank_correlations(gaps[key_of(name)], answers.code, given.units)]
        for name, share in shares.items()
    ]
    # The baseline must rest on the same items as the metrics that it is to judge.
    oriented = given.oriented().where(np.asarray(np.isfinite([*gaps.values()]).any(axis=0)))
    others = np.bincount(oriented.item, oriented.scores)[oriented.item] - oriented.scores
    person = Term(_("One rater against the rest"), "rater"), _agreeing(oriented, others)
    columns = [_("Metric"), _("Higher value preferred"), _("Spearman's ρ"), _("Kendall's τ")]
    note = _(
        "The share of choices that went to the explanation with the higher value, without ties of "
        "either kind. Half is chance; a metric for which lower is better should fall below it. The "
        "correlations are between the left's lead in the metric and the preference for it."
    )
    section.add(Grid("metrics-preferences", title, columns, [*rows, [*person, None, None]], note))
    dots = [(name, share) for name, share in [*shares.items(), person] if share.value is not None]
    section.add(Dots("metrics-preferences", title, columns[1], dots, 0.5, (0, 1)))
    if known := [(name, share) for name, share in shares.items() if share.value is not None]:
        listed = "; ".join(f"{name} {share}" for name, share in known)
        section.findings.append(
            _("People chose the higher value this often: %(shares)s.", shares=listed)
        )
    return section


def _gaps(answers: Answers) -> dict[str, Floats]:
    """Each metric of the left minus that of the right, as each rater saw them."""
    metrics = answers.source.metrics
    names = [name.removeprefix("left:") for name in metrics if name.startswith("left:")]
    gaps = {
        name: _lead(metrics[f"left:{name}"], metrics[f"right:{name}"])[answers.row]
        for name in names
        if f"right:{name}" in metrics
    }
    return {name: gap for name, gap in gaps.items() if np.isfinite(gap).any()}


def _lead(left: Floats, right: Floats) -> Floats:
    """To ten significant digits or so, or 0.6 − 0.4 would rank below 0.4 − 0.2."""
    is_same = np.isclose(left, right, rtol=1e-12, atol=0)
    fraction, exponent = np.frexp(np.where(is_same, 0, left - right))
    return np.asarray(np.ldexp(fraction.round(10), exponent))


def _agreeing(answers: Answers, lead: Floats) -> Figure:
    """How often the side that leads was chosen."""
    product = np.nan_to_num(lead) * answers.scores
    return crossed_share(product[product != 0] > 0, CrossedUnits.of(answers).where(product != 0))
