"""Running in a fresh process, which alone imports what is measured."""

import pkgutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any


def _call(name: str, *arguments: object) -> Any:
    return pkgutil.resolve_name(f"benchmarks.segmentation.{name}")(*arguments)


def apart(name: str, *arguments: object) -> Any:
    """The result of a sibling's `module:function`."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(_call, name, *arguments).result()
