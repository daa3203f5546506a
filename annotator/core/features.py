"""Finds the modules that every feature folder may have, such as its tables or its views."""

from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

import annotator


def import_all(name: str) -> list[ModuleType]:
    """Import `annotator.<feature>.<name>` for each feature that has it."""
    # Asking a package for its module would import it, and the API's package is slow to load.
    folders = sorted(Path(annotator.__path__[0]).glob("*/"))
    features = [folder.name for folder in folders if PathFinder.find_spec(name, [str(folder)])]
    return [import_module(f"annotator.{feature}.{name}") for feature in features]
