"""The items and raters of a task's design that names none: as many as its plan needs."""

import math
from collections.abc import Callable, Iterator

from annotator.rating.aims import aim_of, crowd_for
from annotator.rating.basis import Basis
from annotator.rating.designs import RatingDesign
from assessment.errors import AssessmentError

# The last is about an hour's work.
_ITEMS = (30, 45, 60, 90, 120, 180, 240)
SIZES = {"items", "raters"}
_Drawing = Callable[[RatingDesign], Basis]


def open_sizes(design: RatingDesign) -> set[str]:
    """Which of `items` and `raters` are left to the plan."""
    return SIZES - design.model_fields_set if design.protocol.primary else set()


def sized(design: RatingDesign, draw: _Drawing, seed: int) -> RatingDesign:
    left = open_sizes(design)
    if "items" in left:
        items = _items(design, draw, seed, None if "raters" in left else design.raters)
        design = design.model_copy(update={"items": items})
    if "raters" in left:
        design = design.model_copy(update={"raters": _raters(design, draw(design), seed)})
    return design


def _items(design: RatingDesign, draw: _Drawing, seed: int, raters: int | None) -> int:
    """The fewest that are enough for these raters, or else for a crowd, or else all there are."""
    for_a_crowd = 0
    for items, basis in _growing(design, draw):
        aim, crowd = aim_of(design, basis.primary, seed), crowd_for(design, basis.layout)
        if aim is None or aim.is_reached(basis.layout, raters or crowd):
            return items
        if raters and not for_a_crowd and aim.is_reached(basis.layout, crowd):
            for_a_crowd = items
    return for_a_crowd or items


def _growing(design: RatingDesign, draw: _Drawing) -> Iterator[tuple[int, Basis]]:
    """Samples of more and more items, as long as the controls keep their room."""
    first = draw(design.model_copy(update={"items": _ITEMS[0]}))
    yield _ITEMS[0], first
    for items in sorted({min(items, first.room) for items in _ITEMS}):
        if items > _ITEMS[0]:
            try:
                larger = draw(design.model_copy(update={"items": items}))
            except AssessmentError:
                return  # More tests would leave a simulation no page for its examples.
            yield items, larger


def _raters(design: RatingDesign, basis: Basis, seed: int) -> int:
    """In whole rounds of the versions, or of a pair's two sides. A crowd, if none are enough."""
    aim, step = aim_of(design, basis.primary, seed), max(basis.layout.versions, 2)
    needed = aim.forecast(basis.layout).raters_needed(aim.effect) if aim else None
    return math.ceil((needed or crowd_for(design, basis.layout)) / step) * step
