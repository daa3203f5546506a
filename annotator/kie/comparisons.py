"""Paired contrasts between methods, and the cases where the two axes disagree (§4.3, §4.5)."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urlencode

import pandas as pd

from annotator.kie.grids import CaseLink, Cells, SeedContrast, grid_of
from assessment.language import gettext as _
from assessment.report.model import Grid, Number
from assessment.statistics.estimates import mean
from assessment.statistics.figures import PAIRS, Figure
from assessment.statistics.gaffke import gaffke_interval
from assessment.statistics.intervals import COEFFICIENT, clipped, widened
from xai_core.kie.options import CONTROLS, METHODS

INSTANCE = ["seed", "page_id", "field"]
_CASES_SHOWN = 5
_MANY_PAGES = 30


def contrasts(frame: pd.DataFrame, metrics: Sequence[str]) -> list[Cells]:
    """Each method less each control, and Integrated Gradients less rollout, as in the paper."""
    methods = {
        str(name): rows.set_index(INSTANCE)[list(metrics)]
        for name, rows in frame.groupby("method", sort=False)
    }
    pairs = [
        (method, control) for control in CONTROLS for method in methods if method not in CONTROLS
    ]
    pairs += [("integrated_gradients", "rollout_first"), ("integrated_gradients", "rollout_span")]
    return [
        {
            "method": method,
            "against": other,
            **{name: _contrast(methods[method][name] - methods[other][name]) for name in metrics},
        }
        for method, other in pairs
        if method in methods and other in methods
    ]


def _contrast(differences: "pd.Series[float]") -> SeedContrast | None:
    """All seeds' differences on a page stay together, so the interval is over pages."""
    known = differences.dropna()
    if known.empty:
        return None
    figure = mean(known, known.index.get_level_values("page_id"), PAIRS, bootstrap=True)
    if known.index.get_level_values("page_id").nunique() < _MANY_PAGES:
        figure = _with_unseen(figure, known)
    # Another seed is no further case.
    figure = replace(figure, n=known.groupby(["page_id", "field"]).ngroups)
    by_seed = known.groupby("seed").mean().tolist()
    return SeedContrast(**vars(clipped(figure, COEFFICIENT)), by_seed=by_seed)


def _with_unseen(figure: Figure, differences: "pd.Series[float]") -> Figure:
    """A few pages often lack the rare case on which two methods differ greatly.

    So the interval allows for one more case at either end of the scale, and for one more page that
    is throughout like the most extreme case.
    """
    cases = differences.groupby(["page_id", "field"]).agg(["mean", "size"])
    pages = differences.groupby("page_id").agg(["mean", "size"])
    if len(pages) < 2:
        return figure
    # Clipping would move the centre, and the difference of two falls can pass 1.
    low, high = cases["mean"].min(), cases["mean"].max()
    scale = min(low, COEFFICIENT[0]), max(high, COEFFICIENT[1])
    least = gaffke_interval(cases["mean"].to_numpy(), scale, cases["size"].to_numpy())
    figure = widened(replace(figure, interval=figure.interval or least, reason=""), least)
    if low == high:
        return figure
    means, sizes = pages["mean"].to_numpy(), pages["size"].to_numpy()
    return widened(figure, gaffke_interval(means, (low, high), sizes))


def divergence_grid(both: pd.DataFrame, pages_address: str) -> Grid:
    """For the first seed and the first method that is no control. `both` holds both axes."""
    usual = [method for method in METHODS if method not in CONTROLS]
    method = next((method for method in usual if method in set(both["method"])), "")
    cases = both[both["method"] == method].dropna(subset=["iou@5", "aopc"])
    cases = cases[cases["seed"].isin(cases["seed"].head(1))]
    on_value = cases["hit@1"] == 1
    plausible = cases[on_value & (cases["aopc"] < 0.05)].sort_values("aopc")
    faithful = cases[~on_value & (cases["iou@5"] < 0.1) & (cases["aopc"] > 0.5)]
    kinds = {"plausible_only": plausible, "faithful_only": faithful.sort_values("aopc")[::-1]}
    rows: list[Cells] = []
    for kind, found in kinds.items():
        for case in found.head(_CASES_SHOWN).to_dict("records"):
            query = urlencode({"field": case["field"], "method": method})
            link = CaseLink(
                case["page"], f"{pages_address}/{case['page_id']}?{query}", case["page_id"]
            )
            figures = {metric: Number.of(case[metric]) for metric in ("hit@1", "iou@5", "aopc")}
            rows.append(
                {"case": kind, "page": link, "field": case["field"], "method": method, **figures}
            )
    note = _(
        "The clearest of the first seed's %(all)d cases. %(plausible)d point at the value with an "
        "AOPC under 0.05; %(faithful)d miss it, with an IoU@5 under 0.1 and an AOPC over 0.5.",
        all=len(cases),
        plausible=len(plausible),
        faithful=len(faithful),
    )
    return grid_of("divergence", _("Where the two axes disagree"), note, rows)
