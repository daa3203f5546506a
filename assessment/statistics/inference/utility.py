"""How much better explanations let people predict a model (Colin et al., 2022).

Utility-K is an arm's accuracy in session K over the baseline's, and utility is its mean.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from assessment.errors import FitError
from assessment.language import gettext as _
from assessment.statistics.arrays import Floats, Mask
from assessment.statistics.figures import JUDGMENTS, Figure
from assessment.statistics.inference.crossed import CrossedUnits, no_interval


def utility(
    hits: Floats, units: CrossedUnits, arm: Mask, baseline: Mask, sessions: Sequence[Mask]
) -> Figure:
    """Over the `sessions`; of one, it is Utility-K. The interval is made for its logarithm."""
    cells = [side & session for session in sessions for side in (arm, baseline)]
    keep = np.asarray(np.any(cells, axis=0))
    blank = Figure(None, int(keep.sum()), JUDGMENTS, decimals=2)
    if not all(cell.any() for cell in cells):
        return replace(blank, reason=_("the arm or the baseline has no answers in a session"))
    cell, hits = np.argmax(cells, axis=0)[keep], hits[keep]
    sizes = np.bincount(cell)
    shares = np.bincount(cell, hits) / sizes
    own, base = shares[::2], shares[1::2]
    if not base.all():
        return replace(blank, reason=_("the baseline has no right answer in a session"))
    value = float(np.mean(own / base))
    if not value:
        return replace(blank, value=0.0, reason=_("no interval: the arm has no right answer"))
    slopes = np.column_stack([1 / base, -own / base**2]).ravel() / (len(sessions) * value * sizes)
    # Half a hit and half a miss keep a cell without any miss from passing for certain.
    smoothed = (shares * sizes + 0.5) / (sizes + 1)
    errors, variances = slopes[cell] * (hits - shares[cell]), slopes**2 * smoothed * (1 - smoothed)
    try:
        found = units.where(keep).uncertainty(errors, variances[cell], cell)
    except FitError as error:
        return no_interval(replace(blank, value=value), error)
    logarithm = replace(blank, value=math.log(value), interval=found.around(math.log(value)))
    return logarithm.from_logarithm()
