"""Millions of ratings, in a table and in a study: `python -m benchmarks.large`.

Each figure is of one whole command, with its start-up. The raters are simulated.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args

import numpy as np
from sqlalchemy import ColumnElement, case, insert, literal, select
from sqlalchemy.orm import Session

from annotator.core.home import Home
from annotator.core.side_process import in_this_process
from annotator.rating.seats import take_seat
from annotator.rating.tables import Assignment, Judgment, Trial
from annotator.studies.operations import close_study
from annotator.studies.participants import participants_of
from assessment.files.ratings.table_options import Kind
from assessment.records import PREFERENCES
from benchmarks.harness import main
from benchmarks.live import BLINDMARK, OWN_HOME
from benchmarks.rating_data import class_run, map_run, multiply, opened_study
from benchmarks.simulated_ratings import LAYERS, METHODS, SCALE

# A process starts with its parent's peak of memory, so a small one stands in between.
_USAGE = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(list(resource.getrusage(resource.RUSAGE_CHILDREN)[:3]))"
)


def tables(quick: bool) -> dict[str, Any]:
    """3 million ratings on seven points, in each layout."""
    rng, items = np.random.default_rng(7), 30_000 if quick else 500_000
    points = _points(rng, items, 6)
    raters = (rng.integers(40, size=(items, 1)) + rng.integers(1, 7, (items, 1)) * range(6)) % 40
    item, turn = np.divmod(rng.permutation(points.size), 6)
    rows = zip(item.data, raters[item, turn].data, points[item, turn].data, strict=True)
    figures: dict[str, Any] = {"ratings": points.size}
    with tempfile.TemporaryDirectory() as folder:
        paths = {layout: Path(folder, f"{layout}.csv") for layout in get_args(Kind)}
        lines = (f"s{i},W{r},{p}\n" for i, r, p in rows)
        paths["long"].write_text("item,rater,value\n" + "".join(lines))
        _write_wide(paths["raters-in-columns"], points)
        _write_wide(
            paths["raters-in-rows"], _points(rng, points.size // 200, 200).T, "rater", "item"
        )
        _write_wide(paths["counts"], (points[..., None] == range(1, 8)).sum(axis=1), across="")
        for layout, path in paths.items():
            command = "agreement", "ratings", path, "--layout", layout
            figures[layout] = _usage(*command, "--json")
            figures[f"{layout}_report"] = _usage(*command, "-o", Path(folder, "report.html"))
    return {"tables": figures}


def limit(quick: bool) -> dict[str, Any]:
    """A table near both limits, of 100 MB and 30 million cells, whose answers are 150 classes."""
    rng, items = np.random.default_rng(8), 220_000 if quick else 2_200_000
    truth = rng.integers(150, size=(items, 1))
    classes = np.where(rng.random((items, 11)) < 0.95, truth, (truth + 1) % 150)
    with tempfile.TemporaryDirectory() as folder:
        _write_wide(path := Path(folder, "wide.csv"), classes)
        figures = {"ratings": classes.size, "file_mb": path.stat().st_size / 1e6}
        used = _usage("agreement", "ratings", path, "--level", "nominal", "--json")
    return {"limit": figures | used}


def study(quick: bool) -> dict[str, Any]:
    """The report of 100 raters' 10,000 ratings each: blind, closed, and again while it is kept."""
    figures: dict[str, Any] = {"judgments": 100 * (items := 500 if quick else 10_000)}
    with _judged("heatmap", items) as (command, close):
        figures["blind"] = _usage(*command)
        close()
        figures |= {name: _usage(*command) for name in ("first", "kept")}
    return {"study": figures}


def tasks(quick: bool) -> dict[str, Any]:
    """The reports of as many preferences, and of as many first and final decisions."""
    figures: dict[str, Any] = {"judgments": 100 * (items := 200 if quick else 10_000)}
    for protocol in "pairwise", "decision":
        with _judged(protocol, items) as (command, close):
            close()
            figures[protocol] = _usage(*command)
    return {"tasks": figures}


def _points(rng: np.random.Generator, items: int, raters: int) -> np.ndarray:
    seen = rng.normal(3, 1.3, (items, 1)) + rng.normal(0, 0.9, (items, raters))
    return np.asarray(np.clip(seen.round(), 0, 6) + 1, dtype=int)


def _write_wide(path: Path, cells: np.ndarray, down: str = "item", across: str = "rater") -> None:
    with path.open("w") as file:
        print(
            down, *(f"{across} {n + 1}".strip() for n in range(cells.shape[1])), sep=",", file=file
        )
        file.writelines(f"{i},{','.join(map(str, own.data))}\n" for i, own in enumerate(cells))


@contextmanager
def _judged(protocol: str, turns: int) -> Iterator[tuple[list[str], Callable[[], None]]]:
    """An open study whose 100 raters have finished. Gives the report's command, and its closing."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Home(root := Path(folder, "home")) as home,
        home.session() as session,
    ):
        design: dict[str, Any] = dict.fromkeys(("practice", "repeats", "checks", "decoys"), 0)
        design |= {"protocol": protocol, "raters": 100, "background": []}
        if protocol == "decision":
            run = class_run(session, pages=turns // 2, size=(32, 32))
            design |= {"items": turns // 2, "correct_share": 0.5}
        else:
            # Copies of a page give no further pairs.
            pages = turns // 80 + 1 if protocol == "pairwise" else 6
            run = map_run(session, pages=pages, size=(64, 96), methods=METHODS, layers=LAYERS)
            multiply(session, run, 2 * turns if protocol == "heatmap" else 0)
            design |= {"items": turns, "once_per_prediction": False}
        with in_this_process():
            rated, _tokens = opened_study(session, run, people=100, **design)
        for participant in participants_of(session, rated):
            take_seat(session, participant, {})
        _answer(session, protocol)

        def close() -> None:
            close_study(session, rated)
            session.commit()

        yield ["report", "--home", str(root), "Ratings", "--json"], close


def _answer(session: Session, protocol: str) -> None:
    item, rater = Assignment.item_id, Assignment.rater_id
    # The item's quality, the rater's leniency, and noise.
    seen = item * item % 97 + rater % 13 + (item * 7919 + rater * rater * 613) % 1009 * item % 61

    def answers(question: str, labels: Iterable[str]) -> ColumnElement[Any]:
        low, middle, high = (literal({question: each}, Judgment.answers.type) for each in labels)
        return case((seen < 60, low), (seen < 105, middle), else_=high)

    given = {
        "heatmap": answers("score", SCALE.labels),
        "pairwise": answers("preference", PREFERENCES),
        "decision": case((Trial.follows, answers("final", "123")), else_=answers("first", "213")),
    }
    cells = {
        "rater_id": rater,
        "position": Assignment.position,
        "revision": literal(1),
        "key": literal("k"),
        "answers": given[protocol],
        "seconds": 1 + (seen * rater % 4001) / 1000,
    }
    every = select(*cells.values()).select_from(Assignment).join(Trial)
    session.execute(insert(Judgment).from_select(list(cells), every))
    session.commit()


def _usage(*arguments: str | Path) -> dict[str, float]:
    line, started = [sys.executable, "-c", _USAGE, *BLINDMARK, *arguments], time.perf_counter()
    done = subprocess.run(line, check=True, stdout=subprocess.PIPE, env=OWN_HOME)
    user, system, peak = json.loads(done.stdout)
    return {
        "seconds": time.perf_counter() - started,
        "processor_seconds": user + system,
        "peak_mb": peak / (2**20 if sys.platform == "darwin" else 2**10),
    }


if __name__ == "__main__":
    main({"tables": tables, "limit": limit, "study": study, "tasks": tasks})
