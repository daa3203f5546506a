"""python -m benchmarks.interfaces [--part small|large] [--json]

Each part takes generated files through the whole product, and gives seconds. The models are tiny,
so that what shows is Blindmark's own work; the other benchmarks time models of real size.
"""

import tempfile
from pathlib import Path
from typing import Any

from annotator.core.home import Home
from benchmarks.harness import main
from benchmarks.interfaces import commands
from benchmarks.interfaces.functions import time_functions
from benchmarks.interfaces.inputs import LARGE, SMALL, Size, write_inputs
from benchmarks.interfaces.pages import time_pages


def measure(size: Size) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(folder := Path(scratch), size)
        seconds = commands.time_commands(folder, commands.PREPARING)
        with Home(folder / "home") as home:
            commands.simulate_raters(home)
            seconds |= commands.time_commands(folder, commands.READING)
            pages = time_pages(home)
        seconds |= commands.time_commands(folder, commands.CHANGING)
        return {"commands": seconds, "pages": pages, "functions": time_functions(folder, size)}


if __name__ == "__main__":
    parts = {
        "small": lambda _quick: {"small": measure(SMALL)},
        "large": lambda _quick: {"large": measure(LARGE)},
    }
    main(parts, quick=["small"])
