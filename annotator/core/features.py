"""Finds the modules that every feature folder may have, such as its tables or its views."""

from importlib import import_module
from importlib.util import find_spec
from pkgutil import iter_modules
from types import ModuleType

import annotator


def import_all(name: str) -> list[ModuleType]:
    """Import `annotator.<feature>.<name>` for each feature that has it."""
    features = [found.name for found in iter_modules(annotator.__path__) if found.ispkg]
    names = [f"annotator.{feature}.{name}" for feature in features]
    return [import_module(name) for name in names if find_spec(name)]
