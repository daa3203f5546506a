"""Plain text, with each token shaded by its score. Only the shades are told, not the scores."""

import math
import random
import re
from collections.abc import Sequence

from pydantic import JsonValue

from annotator.classification.loading import load_levels
from annotator.classification.records import PageNotes
from annotator.runs.tables import Explanation
from annotator.stimuli.classified import Classified, peak_of
from annotator.stimuli.stimulus import Freezing, ShownSlot, Wanted
from xai_core.maps.render import PALETTES

_SHADES = 10
# The script's type, in the slot's pixels.
_FONT, _LINE, _MARGIN = 24, 42, 32
_LEAST_SIZE = 480, 200


class MarkedText(Classified):
    name = "text"
    parts = ()

    def freeze_one(self, slot: Wanted, explanation: Explanation) -> Freezing:
        pieces = explanation.run_page.summary.read(PageNotes).pieces
        marks: dict[str, JsonValue] = {"pieces": [*pieces]}
        if slot.look.reveals == "explanation":
            shares = self._shares(slot, explanation, len(pieces))
            negative, *_between, positive = PALETTES[self.palette]
            marks["shades"] = [round(share * _SHADES) / _SHADES for share in shares]
            marks["colors"] = {"negative": negative, "positive": positive}
        width, height = _size("".join(pieces))
        return ShownSlot(width=width, height=height, marks=marks), slot.look

    def _shares(self, slot: Wanted, explanation: Explanation, count: int) -> Sequence[float]:
        """From -1 to 1."""
        if slot.look.noise is None:
            peak = peak_of(slot, explanation)
            levels = load_levels(self.session, explanation, slot.showing.candidate, peak)
            return [level / 127 for level in levels.tolist()]
        rng = random.Random(slot.look.noise)
        noise = [rng.gauss() for _token in range(count)]
        peak = max(map(abs, noise))
        return [value / peak for value in noise]


def _size(text: str) -> tuple[int, int]:
    """A box with room for the text in any usual font, which grows both ways as the text does."""
    width = max(_LEAST_SIZE[0], round(math.sqrt(1.5 * _LINE * _length(text))))
    room, lines = width - 2 * _MARGIN, 0
    for paragraph in text.split("\n"):
        lines, used = lines + 1, 0.0
        for length in map(_length, re.split("(?<= )", paragraph)):
            if used and used + length > room:
                lines, used = lines + 1, 0
            whole, used = divmod(used + length, room)
            lines += int(whole)
    return width, max(_LEAST_SIZE[1], lines * _LINE + 2 * _MARGIN)


def _length(text: str) -> float:
    """Generous: only small Latin letters, digits and spaces count as less than an em."""
    narrow = len(re.findall("[a-ln-vx-z0-9 .,]", text))
    return _FONT * (0.62 * narrow + 1.05 * (len(text) - narrow))
