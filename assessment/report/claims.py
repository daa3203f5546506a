"""Sentences about differences. None claims more than its interval and its p allow."""

from collections.abc import Mapping
from dataclasses import replace

from assessment.factors import word_for
from assessment.language import gettext as _
from assessment.report.model import Number
from assessment.statistics.figures import for_sorting
from assessment.statistics.inference.contrasts import Comparison, Contrast


def p_value(p: float | None) -> Number | None:
    if p is None:
        return None
    # Rounding must not carry a p across the line by which it is judged.
    decimals = 4 if 0.0495 <= p < 0.05 else 3
    return Number(
        p, "< 0.001" if p < 0.001 else f"{min(p, 0.0499) if p < 0.05 else p:.{decimals}f}"
    )


def claim(
    contrast: Contrast,
    names: Mapping[str, str],
    *,
    percent: bool = False,
    planned: bool = False,
    in_log_odds: bool = False,
) -> str:
    """`names` gives what the reader calls each level."""
    contrast = contrast.upright()
    values = {
        "a": names[contrast.a],
        "b": names[contrast.b],
        "by": _amount(contrast, percent, in_log_odds),
    }
    if contrast.estimate is None:
        return _(
            "%(a)s and %(b)s cannot be compared (%(reason)s).", reason=contrast.reason, **values
        )
    if contrast.p is None:
        return _(
            "%(a)s minus %(b)s is %(by)s, which cannot be tested (%(reason)s).",
            reason=contrast.reason,
            **values,
        )
    values["p"] = _p_text(contrast, planned=planned)
    if contrast.is_clear(planned=planned):
        return _("%(a)s is above %(b)s, by %(by)s (%(p)s).", **values)
    return _("%(a)s and %(b)s do not differ clearly: the difference is %(by)s (%(p)s).", **values)


def _amount(contrast: Contrast, percent: bool, in_log_odds: bool) -> str:
    figure = str(replace(contrast, reason="").figure(percent=percent))
    return _("%(figure)s in log odds", figure=figure) if in_log_odds else figure


def _p_text(contrast: Contrast, *, planned: bool) -> str:
    p = str(p_value(contrast.p if planned else contrast.p_adjusted))
    p = p if p.startswith("<") else f"= {p}"
    return f"p {p}" if planned else _("Holm's p %(p)s", p=p)


def summary(comparison: Comparison, names: Mapping[str, str], *, percent: bool = False) -> str:
    """How many differences are clear, and the largest of them or else of all."""
    contrasts = comparison.contrasts
    clear = [contrast for contrast in contrasts if contrast.is_clear()]
    largest = max(clear or contrasts, key=lambda contrast: abs(for_sorting(contrast.estimate)))
    in_log_odds = comparison.model != "linear"
    said = claim(largest, names, percent=percent, in_log_odds=in_log_odds)
    if len(contrasts) == 1:
        return said
    if comparison.reason:
        return _("No difference can be tested: %(reason)s.", reason=comparison.reason)
    if not clear:
        largest = largest.upright()
        return _(
            "None of the %(all)d differences is clear; the largest, %(a)s minus %(b)s, is %(by)s "
            "(%(p)s).",
            all=len(contrasts),
            a=names[largest.a],
            b=names[largest.b],
            by=_amount(largest, percent, in_log_odds),
            p=_p_text(largest, planned=False),
        )
    return _(
        "Clear differences: %(clear)d of %(all)d. The largest: %(claim)s",
        clear=len(clear),
        all=len(contrasts),
        claim=said,
    )


def confounding(comparison: Comparison) -> str:
    if not comparison.confounded:
        return ""
    return _(
        "Some of these differ in more than that (%(factors)s), and the study cannot say which "
        "makes the difference.",
        factors=", ".join(map(word_for, comparison.confounded)),
    )
