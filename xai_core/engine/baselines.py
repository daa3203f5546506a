"""DeepLIFT's pass of the all-zero image, which is the same for every image of a size."""

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field

from torch import Tensor

_MOST_BYTES = 2**29  # A larger page needs its memory for the sweep.


@dataclass
class Baseline:
    """What the all-zero image gave at each place where DeepLIFT needs it, in running order."""

    recording: bool = False
    failed: bool = False
    values: deque[tuple[str, Tensor]] = field(default_factory=deque)
    is_lent: bool = False
    is_exact: bool = True
    """Whether it must round as the image's pass does, to equal it where the image is black."""

    def pair(self, place: str, x: Tensor) -> Tensor | None:
        """Keep x while recording; afterwards, hand over its counterpart to be used up."""
        if self.recording:
            self.values.append((place, x.detach().clone()))
        elif self.values and self.values[0][0] == place and self.values[0][1].shape == x.shape:
            _, value = self.values.popleft()
            return value.clone() if self.is_lent else value
        else:
            self.failed = True
        return None


class LastBaseline:
    """Keeps a baseline from one sweep for the next. The model must not change between them."""

    def __init__(self) -> None:
        self._key: Hashable = None
        self._kept = Baseline()

    def find(self, key: Hashable) -> Baseline | None:
        """The baseline that was kept under this key. Any other is dropped."""
        if key != self._key:
            self._key, self._kept = None, Baseline()
            return None
        return Baseline(failed=self._kept.failed, values=self._kept.values.copy(), is_lent=True)

    def keep(self, key: Hashable, baseline: Baseline) -> None:
        if sum(value.nbytes for _, value in baseline.values) <= _MOST_BYTES:
            baseline.is_lent = True
            self._key = key
            self._kept = Baseline(failed=baseline.failed, values=baseline.values.copy())
