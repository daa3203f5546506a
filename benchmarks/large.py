"""Tables of millions of ratings, through each interface: `python -m benchmarks.large`.

Each figure includes the start of the process that computes it. The raters are simulated.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, get_args

import pandas as pd
import psutil
from playwright.sync_api import Page

from annotator.accounts.operations import link_token
from annotator.core.home import Home
from annotator.team.operations import add_organiser
from assessment.files.ratings.table_options import Kind
from benchmarks.harness import main
from benchmarks.large_inputs import classes, simulated, write
from benchmarks.live import BLINDMARK, OWN_HOME, Server, chromium

_SHAPES = (*get_args(Kind), "described")
# A process starts with its parent's peak of memory, so a small one stands in between.
_USAGE = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(list(resource.getrusage(resource.RUSAGE_CHILDREN)[:3]))"
)
_FRAME = "import sys, pandas; frame = pandas.read_pickle(sys.argv[1]);"
_REPORT = (
    "import assessment; assessment.analyse_ratings(frame, layout=sys.argv[2]).save(sys.argv[3])"
)


def tables(quick: bool) -> dict[str, Any]:
    """3 million ratings on seven points, by command."""
    figures = {}
    for shape, layout, path in _files(quick):
        figures[shape] = usage("agreement", "ratings", path, "--layout", layout, "--json")
        figures[f"{shape}_report"] = _report_usage(path, "--layout", layout)
    return {"tables": figures}


def frames(quick: bool) -> dict[str, Any]:
    """The same from a DataFrame. `frame` is what pandas and the frame cost by themselves."""
    figures = {}
    for shape, layout, path in _files(quick):
        pd.read_csv(path).to_pickle(saved := path.with_suffix(".pickle"))
        arguments = saved, layout, path.with_suffix(".html")
        figures[shape] = {
            "frame": _process_usage(sys.executable, "-c", _FRAME, *arguments),
            "with_report": _process_usage(sys.executable, "-c", _FRAME + _REPORT, *arguments),
        }
    return {"frames": figures}


def browser(quick: bool) -> dict[str, Any]:
    """The same on the Agreement page: its columns, their roles if it needs a layout, its report."""
    figures = {}
    with _organiser() as (page, server):
        for shape, layout, path in _files(quick):
            page.goto(f"{server.url}/agreement")
            page.set_input_files("[name=files]", path)
            figures[f"{shape}_columns"] = _until(page, "#columns table", server)
            if page.input_value("[name=layout]") != layout:
                page.select_option("[name=layout]", layout)
                figures[f"{shape}_layout"] = _until(page, "#columns select", server)
            page.evaluate("document.querySelector('#analyse').click()")
            figures[f"{shape}_report"] = _until(page, "#result .report", server)
    return {"browser": figures}


def formats(quick: bool) -> dict[str, Any]:
    """By command, from other files. 100 MB of JSON Lines hold only 2 million rows of one rating."""
    sizes = {
        "raters-in-columns.xlsx": 3_000_000,
        "raters-in-rows.xlsx": 3_000_000,
        "raters-in-columns.jsonl": 3_000_000,
        "long.jsonl": 2_100_000,
    }
    figures = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, ratings in sizes.items():
            table = simulated(Path(name).stem, ratings // (20 if quick else 1))
            path = write(table, Path(folder, name))
            figures[name] = _report_usage(path, "--layout", table.layout)
    return {"formats": figures}


def limit(quick: bool) -> dict[str, Any]:
    """Tables near the limits: 100 MB and 30 million cells, or a workbook of 500 MB unpacked."""
    sizes = {"csv": (2_200_000, 11), "jsonl": (520_000, 11), "xlsx": (1_040_000, 14)}
    figures = {}
    with tempfile.TemporaryDirectory() as folder:
        for ending, (items, raters) in sizes.items():
            items //= 10 if quick else 1
            path = write(classes(items, raters), Path(folder, f"wide.{ending}"))
            size = {"ratings": items * raters, "file_mb": path.stat().st_size / 1e6}
            figures[ending] = size | _report_usage(path, "--level", "nominal")
    return {"limit": figures}


def _files(quick: bool) -> Iterator[tuple[str, Kind, Path]]:
    with tempfile.TemporaryDirectory() as folder:
        for shape in _SHAPES:
            table = simulated(shape, 180_000 if quick else 3_000_000)
            yield shape, table.layout, write(table, Path(folder, "ratings.csv"))


@contextmanager
def _organiser() -> Iterator[tuple[Page, Server]]:
    with tempfile.TemporaryDirectory() as folder:
        with Home(root := Path(folder, "home")) as home, home.session() as session:
            token = link_token(session, add_organiser(session, "organiser"), "enter")
            session.commit()
        with Server(root, "--no-worker", env=OWN_HOME) as server, chromium() as opened:
            page = opened.new_page()
            page.goto(f"{server.url}/enter/{token}")
            yield page, server


def _until(page: Page, selector: str, server: Server) -> dict[str, float]:
    """The wait for an element, and the most memory that any of the server's processes had."""
    started, peak, first = time.perf_counter(), 0, psutil.Process(server.process.pid)
    # Asking for its height waits until the page has been laid out.
    while not page.evaluate("shown => document.querySelector(shown)?.offsetHeight", selector):
        if refusal := page.evaluate("document.querySelector('#refusal').textContent"):
            raise RuntimeError(refusal)
        for process in first.children(recursive=True):
            with suppress(psutil.NoSuchProcess, FileNotFoundError):
                peak = max(peak, _peak_bytes(process))
        time.sleep(0.05)
    return {"seconds": time.perf_counter() - started, "peak_mb": peak / 2**20}


def _peak_bytes(process: psutil.Process) -> int:
    """Linux keeps a process's peak. Elsewhere, a short one may pass between two looks."""
    if sys.platform != "linux":
        return int(process.memory_info().rss)
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].partition("kB")[0] or 0)


def _report_usage(path: Path, *options: str) -> dict[str, float]:
    return usage("agreement", "ratings", path, *options, "-o", path.with_suffix(".html"))


def usage(*arguments: str | Path) -> dict[str, float]:
    """The time and memory of one `blindmark` command."""
    return _process_usage(*BLINDMARK, *arguments)


def _process_usage(*command: str | Path) -> dict[str, float]:
    line, started = [sys.executable, "-c", _USAGE, *command], time.perf_counter()
    done = subprocess.run(line, check=True, stdout=subprocess.PIPE, env=OWN_HOME)
    user, system, peak = json.loads(done.stdout)
    return {
        "seconds": time.perf_counter() - started,
        "processor_seconds": user + system,
        "peak_mb": peak / (2**20 if sys.platform == "darwin" else 2**10),
    }


if __name__ == "__main__":
    parts = tables, frames, browser, formats, limit
    main({part.__name__: part for part in parts})
