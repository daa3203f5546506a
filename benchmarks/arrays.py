"""Maps from memory through the Python API: the time, the memory, and the waits of raters meanwhile.

    python -m benchmarks.arrays

The images and maps are noise, which is the slowest to compress and the largest to store.
"""

import multiprocessing
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from annotator.api import Blindmark
from annotator.core.home import Home
from benchmarks.harness import main
from benchmarks.live import OWN_HOME, Server
from benchmarks.rating_data import map_run, multiply, opened_study
from benchmarks.rating_load import HttpRater
from benchmarks.stalls import waits_during

_SIDE = 224
_RATERS = 20


def _add(root: Path, maps: int, methods: int, *, boxes: bool = False) -> dict[str, float]:
    """The memory is the most that the process held beyond the arrays themselves."""
    rng, pages = np.random.default_rng(0), maps // methods
    given: dict[str, Any] = {
        "images": rng.integers(0, 256, (pages, _SIDE, _SIDE, 3), np.uint8),
        "maps": {f"m{n}": rng.random((pages, _SIDE, _SIDE), np.float32) for n in range(methods)},
        "predictions": rng.integers(0, 10, pages),
        "truths": rng.integers(0, 10, pages),
        "boxes": [[40, 40, 160, 160]] * pages if boxes else None,
    }
    process, ended = psutil.Process(), threading.Event()
    with Blindmark(root, database_url="") as bm:
        sizes = [process.memory_info().rss]

        def watch() -> None:
            while not ended.wait(0.05):
                sizes.append(process.memory_info().rss)

        threading.Thread(target=watch, daemon=True).start()
        started, used = time.perf_counter(), time.process_time()
        bm.add_explanations("maps from memory", **given)
        ended.set()
        return {
            "seconds": time.perf_counter() - started,
            "cpu_seconds": time.process_time() - used,
            "added_megabytes": (max(sizes) - sizes[0]) / 2**20,
        }


def _in_a_notebook(root: Path, maps: int, methods: int, boxes: bool = False) -> dict[str, float]:
    """In a fresh process, whose memory and interpreter lock are its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as notebook:
        return notebook.submit(_add, root, maps, methods, boxes=boxes).result()


def _count(quick: bool) -> int:
    return 1000 if quick else 10_000


def storing(quick: bool) -> dict[str, Any]:
    count = _count(quick)
    cases = {
        "one_method": (count, 1, False),
        "one_method_a_tenth": (count // 10, 1, False),
        "four_methods": (count, 4, False),
        "four_methods_with_boxes": (count, 4, True),
    }
    figures = {}
    for name, case in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            figures[name] = _in_a_notebook(Path(folder), *case)
    return {"arrays": {"maps": count, **figures}}


def beside_raters(quick: bool) -> dict[str, Any]:
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()), "home")
        session = stack.enter_context(stack.enter_context(Home(root)).session())
        multiply(session, run := map_run(session, pages=12, size=(64, 96)), 3020)
        design: dict[str, Any] = {"once_per_prediction": False, "background": [], "break_every": 0}
        _study, tokens = opened_study(session, run, people=_RATERS, items=3000, **design)
        url = stack.enter_context(Server(root, env=OWN_HOME)).url
        raters = [stack.enter_context(HttpRater(url, token)) for token in tokens]
        idle = waits_during(session, raters, lambda: time.sleep(3))
        busy = waits_during(session, raters, lambda: _in_a_notebook(root, _count(quick), 1))
    return {"saves": {"idle": idle, "while_adding": busy}}


if __name__ == "__main__":
    main({"storing": storing, "raters": beside_raters})
