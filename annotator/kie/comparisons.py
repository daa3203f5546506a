"""Paired contrasts between methods, and the cases where the two axes disagree (§4.3, §4.5)."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urlencode

import numpy as np
import pandas as pd

from annotator.kie.grids import CaseLink, Cells, SeedContrast, grid_of
from assessment.language import gettext as _
from assessment.report.model import Grid, Number
from assessment.statistics.estimates import mean
from assessment.statistics.figures import PAIRS
from assessment.statistics.gaffke import is_small, with_unseen
from assessment.statistics.intervals import COEFFICIENT, clipped
from xai_core.kie.options import CONTROLS, METHODS

INSTANCE = ["seed", "page_id", "field"]
_CASES_SHOWN = 5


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
    # Another seed is no further case.
    case = np.asarray(known.groupby(["page_id", "field"]).ngroup(), np.intp)
    page = np.asarray(known.groupby("page_id").ngroup(), np.intp)
    figure = replace(mean(known, page, PAIRS, bootstrap=True), n=int(case.max()) + 1)
    if is_small(pages=int(page.max()) + 1, items=figure.n):
        figure = with_unseen(figure, np.asarray(known, np.float64), case, page, COEFFICIENT)
    by_seed = known.groupby("seed").mean().tolist()
    return SeedContrast(**vars(clipped(figure, COEFFICIENT)), by_seed=by_seed)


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
