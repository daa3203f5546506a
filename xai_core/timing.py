"""How long the steps of explaining a page take."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

import torch


class Stopwatch:
    """Seconds by the name of a method or step.

    Work that serves several names counts in full for each, as each would need it alone. Time
    within an inner block counts for that block's names only.
    """

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._running: list[tuple[str, ...]] = []
        self._since = 0.0

    @contextmanager
    def timing(self, *names: str) -> Iterator[None]:
        self._settle()
        self._running.append(names)
        try:
            yield
        finally:
            self._settle()
            self._running.pop()

    def _settle(self) -> None:
        # A GPU returns before its work is done.
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        now = perf_counter()
        for name in self._running[-1] if self._running else ():
            self.seconds[name] += now - self._since
        self._since = now
