"""Millions of ratings, in a table and in a study: `python -m benchmarks.large`.

Each figure is of one whole command, with its start-up. The raters are simulated.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import case, insert, literal, select
from sqlalchemy.orm import Session

from annotator.core.home import Home
from annotator.core.side_process import in_this_process
from annotator.rating.seats import take_seat
from annotator.rating.tables import Assignment, Judgment
from annotator.studies.operations import close_study
from annotator.studies.participants import participants_of
from benchmarks.harness import main
from benchmarks.live import BLINDMARK, OWN_HOME
from benchmarks.rating_data import map_run, multiply, opened_study
from benchmarks.simulated_ratings import LAYERS, METHODS, SCALE

# A process starts with its parent's peak of memory, so a small one stands in between.
_USAGE = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(list(resource.getrusage(resource.RUSAGE_CHILDREN)[:3]))"
)


def tables(quick: bool) -> dict[str, Any]:
    """3 million ratings on seven points: a crowd's in shuffled rows, and six raters' in columns."""
    rng, items = np.random.default_rng(7), 50_000 if quick else 500_000
    seen = rng.normal(3, 1.3, (items, 1)) + rng.normal(0, 0.9, (items, 6))
    points = np.clip(seen.round(), 0, 6).astype(int) + 1
    raters = (rng.integers(40, size=(items, 1)) + rng.integers(1, 7, (items, 1)) * range(6)) % 40
    item, turn = np.divmod(rng.permutation(points.size), 6)
    rows = zip(item.data, raters[item, turn].data, points[item, turn].data, strict=True)
    figures: dict[str, Any] = {"ratings": points.size}
    with tempfile.TemporaryDirectory() as folder:
        long, wide = Path(folder, "long.csv"), Path(folder, "wide.csv")
        long.write_text("item,rater,value\n" + "".join(f"s{i},W{r},{p}\n" for i, r, p in rows))
        _write_wide(wide, points)
        for path in long, wide:
            figures[path.stem] = _usage("agreement", "ratings", path, "--json")
            report = _usage("agreement", "ratings", path, "-o", Path(folder, "report.html"))
            figures[f"{path.stem}_report"] = report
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
    """The report of 100 raters' judgments of 10,000 items, and then again while it is kept."""
    items = 1000 if quick else 10_000
    figures: dict[str, Any] = {"judgments": 100 * items}
    with tempfile.TemporaryDirectory() as folder:
        with Home(root := Path(folder, "home")) as home, home.session() as session:
            _rate(session, items, raters=100)
        for name in "first", "kept":
            figures[name] = _usage("report", "--home", root, "Ratings", "--json")
    return {"study": figures}


def _write_wide(path: Path, answers: np.ndarray) -> None:
    with path.open("w") as file:
        print("item", *(f"rater {n + 1}" for n in range(answers.shape[1])), sep=",", file=file)
        file.writelines(f"{i},{','.join(map(str, own.data))}\n" for i, own in enumerate(answers))


def _rate(session: Session, items: int, raters: int) -> None:
    run = map_run(session, pages=6, size=(64, 96), methods=METHODS, layers=LAYERS)
    multiply(session, run, 2 * items)
    design: dict[str, Any] = dict.fromkeys(("practice", "repeats", "checks", "decoys"), 0)
    design |= {"items": items, "raters": raters, "once_per_prediction": False, "background": []}
    with in_this_process():
        rated, _tokens = opened_study(session, run, people=raters, **design)
    for participant in participants_of(session, rated):
        take_seat(session, participant, {})
    item, rater = Assignment.item_id, Assignment.rater_id
    # The item's quality, the rater's leniency, and noise.
    seen = item * item % 97 + rater % 13 + (item * 7919 + rater * rater * 613) % 1009 * item % 61
    poor, fair, good = (literal({"score": each}, Judgment.answers.type) for each in SCALE.labels)
    cells = {
        "rater_id": rater,
        "position": Assignment.position,
        "revision": literal(1),
        "key": literal("k"),
        "answers": case((seen < 60, poor), (seen < 105, fair), else_=good),
        "seconds": 1 + (seen * rater % 4001) / 1000,
    }
    session.execute(insert(Judgment).from_select(list(cells), select(*cells.values())))
    close_study(session, rated)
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
    main({"tables": tables, "limit": limit, "study": study})
