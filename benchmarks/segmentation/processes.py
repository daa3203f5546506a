"""Running in a process of its own, so that a measurement's peak memory is its own too."""

import multiprocessing
import pkgutil
from concurrent.futures import ProcessPoolExecutor
from typing import Any

_PACKAGE = "benchmarks.segmentation"


def _call(name: str, *arguments: object) -> Any:
    return pkgutil.resolve_name(f"{_PACKAGE}.{name}")(*arguments)


def apart(name: str, *arguments: object, quick: bool) -> Any:
    """The result of a sibling's `module:function`.

    A quick run imports the libraries once and forks, which leaves part of them out of idle memory.
    """
    multiprocessing.set_forkserver_preload([f"{_PACKAGE}.sides", f"{_PACKAGE}.whole_run"])
    context = multiprocessing.get_context("forkserver" if quick else "spawn")
    with ProcessPoolExecutor(1, mp_context=context) as pool:
        return pool.submit(_call, name, *arguments).result()
