"""Measuring in a fresh process, which alone imports what is measured."""

from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from typing import Any


def _measure(module: str, *arguments: object) -> Any:
    return import_module(f"benchmarks.segmentation.{module}").measure(*arguments)


def apart(module: str, *arguments: object) -> Any:
    """The result of a sibling module's `measure`."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(_measure, module, *arguments).result()
