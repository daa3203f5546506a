"""Where the overview draws the power curve, in the units of its SVG."""

from typing import NamedTuple

from annotator.rating.outlook import Outlook

LEFT, RIGHT, TOP, BOTTOM = 44, 464, 12, 152
_LABEL_GAP = 26


class CurvePoint(NamedTuple):
    x: float
    y: float
    raters: int
    power: float
    is_labelled: bool


def height(power: float) -> float:
    return round(BOTTOM - power * (BOTTOM - TOP), 1)


def marks_of(outlook: Outlook) -> list[CurvePoint]:
    """The planned and the needed number are labelled first, and then any that have room."""
    if len(outlook.curve) < 2:
        return []
    first, last = outlook.curve[0][0], outlook.curve[-1][0]
    places = {
        n: round(LEFT + (RIGHT - LEFT) * (n - first) / (last - first), 1) for n, _p in outlook.curve
    }
    labelled: list[int] = []
    for raters in (outlook.raters, outlook.raters_for_80 or last, *places):
        if all(abs(places[raters] - places[other]) >= _LABEL_GAP for other in labelled):
            labelled.append(raters)
    return [
        CurvePoint(places[n], height(power), n, power, n in labelled) for n, power in outlook.curve
    ]
