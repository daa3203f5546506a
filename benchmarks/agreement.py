"""How fast agreement and reports are: `python -m benchmarks.agreement`."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, get_args

import krippendorff
import numpy as np
import pandas as pd
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

import assessment
from annotator.accounts.operations import set_password
from annotator.core.home import Home
from annotator.rating.seats import take_seat
from annotator.rating.tables import Assignment, Judgment
from annotator.studies.operations import close_study
from annotator.studies.participants import participants_of
from annotator.studies.tables import Study
from annotator.team.operations import add_organiser
from assessment.files.rating_export import raw_csv
from assessment.judgments import Judgments
from assessment.statistics.alpha import alpha
from assessment.statistics.answers import Answers
from assessment.statistics.bootstrap import RESAMPLES
from assessment.statistics.inference.contrasts import Model, compare
from assessment.statistics.inference.formula import Observations
from benchmarks.harness import main
from benchmarks.live import BLINDMARK, Server, Visitor
from benchmarks.r_fits import fits_in_r, has_r
from benchmarks.rating_data import map_run, opened_study
from benchmarks.simulated_ratings import LAYERS, METHODS, SCALE, simulated_codes, simulated_study

_PASSWORD = "only for this benchmark"
_SALIENCY = Path(__file__).parents[2] / "shared/data/studies/saliency_ratings/ratings.csv"


def _seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _repeat in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def bootstrap(_quick: bool) -> dict[str, Any]:
    """Ordinal α and its interval on 2,000 items × 5 raters. Ours starts from plain records."""
    codes = simulated_codes(2000, 1, 5, noise=0.6, seed=0)
    ratings = [
        {
            "item": str(item),
            "rater": f"R{rater}",
            "question": SCALE.key,
            "value": SCALE.labels[code],
        }
        for (item, rater), code in np.ndenumerate(codes)
    ]
    rng, values = np.random.default_rng(0), []

    def loop() -> None:
        for _resample in range(RESAMPLES):
            sample = codes[rng.integers(0, len(codes), len(codes))]
            values.append(
                krippendorff.alpha(sample.T, value_domain=range(3), level_of_measurement="ordinal")
            )

    baseline = _seconds(loop)
    ours = _seconds(lambda: alpha(Answers.of(SCALE, Judgments.of(ratings))), repeats=5)
    return {
        "speedup": baseline / ours,
        "seconds": ours,
        "baseline_seconds": baseline,
        "interval": alpha(Answers.of(SCALE, Judgments.of(ratings))).interval,
        "baseline_interval": np.quantile(values, [0.025, 0.975]).tolist(),
    }


def report(quick: bool) -> dict[str, Any]:
    """The Report tab of a closed study, from a real server: as its first request, and again."""
    judgments = 20_000 if quick else 100_000
    with _served(judgments) as (organiser, address):
        full = f"{address}?full=1"
        first, again = (_seconds(lambda: organiser.send("GET", full)) for _request in range(2))
    return {"report": {"judgments": judgments, "first_seconds": first, "seconds": again}}


def export(_quick: bool) -> dict[str, Any]:
    """The raw export of 10,000 judgments, with their metrics, downloaded from a real server."""
    with _served(10_000) as (organiser, address):
        download = f"{address}/download?format=raw.csv"
        seconds = _seconds(lambda: organiser.send("GET", download), repeats=7)
        rows = organiser.send("GET", download).count(b"\n") - 1
    return {"csv": {"judgments": rows, "seconds": seconds}}


def command(quick: bool) -> dict[str, Any]:
    """`blindmark agreement` as a new process, start-up included."""
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        small.write_bytes(raw_csv(simulated_study(10, 5, 3)))
        metrics = ["metrics", small, "--human", "value", "--metrics", "pg,ch,acs", "--json"]
        cases: dict[str, list[Any]] = {"ratings": ["ratings", small, "--json"], "metrics": metrics}
        if not quick:
            large.write_bytes(raw_csv(simulated_study(1000, 20, 5)))
            cases["report_of_100000"] = ["ratings", large, "-o", Path(folder, "report.html")]
        return {"command": {f"{name}_seconds": _run(*case) for name, case in cases.items()}}


def mixed_models(quick: bool) -> dict[str, Any]:
    """Every contrast of `saliency_ratings`, beside R. Both start from a table in memory."""
    if not _SALIENCY.exists():
        return {"mixed_models": "skipped: the public data in ../shared is missing"}
    table = pd.read_csv(_SALIENCY)
    level, levels = pd.factorize(table["condition"], sort=True)
    judgments = Observations(
        scores=table["rating"].to_numpy(float),
        levels=list(levels),
        level=level,
        rater=pd.factorize(table["rater"])[0],
        page=pd.factorize(table["item"])[0],
    )
    figures: dict[str, Any] = {}
    for model in get_args(Model):
        ours = compare(judgments, model).contrasts[0]
        seconds = _seconds(partial(compare, judgments, model), repeats=5)
        whole = partial(assessment.compare_ratings, _SALIENCY, by="condition", model=model)
        figures[model] = {"seconds": seconds, "from_file_seconds": _seconds(whole, repeats=3)}
        figures[model] |= {"estimate": ours.estimate, "se": ours.se}
        # One fit of clmm takes most of a minute.
        if has_r() and (model == "linear" or not quick):
            fits = fits_in_r([judgments] * (5 if model == "linear" else 1), model)
            in_r = statistics.median(fit["seconds"] for fit in fits)
            figures[model] |= {"r_seconds": in_r, "speedup": in_r / seconds}
            figures[model] |= {"r_estimate": fits[0]["estimate"], "r_se": fits[0]["se"]}
    return {"mixed_models": figures}


def _run(*arguments: str | Path) -> float:
    line = [*BLINDMARK, "agreement", *arguments]
    return _seconds(lambda: subprocess.run(line, check=True, capture_output=True), repeats=3)


@contextmanager
def _served(judgments: int) -> Iterator[tuple[Visitor, str]]:
    """A signed-in organiser, and the address of the report of twenty raters' judgments."""
    with tempfile.TemporaryDirectory() as folder, Home(Path(folder, "home")) as home:
        with home.session() as session:
            set_password(session, add_organiser(session, "organiser"), _PASSWORD)
            address = f"/studies/{_rated_study(session, judgments // 20).id}/report"
        server = Server(home.root, env={"BLINDMARK_DATABASE_URL": "", "BLINDMARK_URL": ""})
        with server, Visitor(server.url) as organiser:
            organiser.submit("/sign-in", name="organiser", password=_PASSWORD)
            yield organiser, address


def _rated_study(session: Session, items: int) -> Study:
    run = map_run(session, pages=items // 50, size=(64, 96), methods=METHODS, layers=LAYERS)
    design: dict[str, Any] = {
        "items": items,
        "raters": 20,
        "once_per_prediction": False,
        "background": [],
    }
    design |= dict.fromkeys(("practice", "repeats", "checks", "decoys"), 0)
    study, _tokens = opened_study(session, run, people=20, **design)
    codes = simulated_codes(items, 1, 20, noise=0.4, seed=0)
    for number, participant in enumerate(participants_of(session, study)):
        take_seat(session, participant, {})
        turns = select(Assignment.position, Assignment.item_id).filter_by(rater_id=participant.id)
        rows = [
            {"position": position, "answers": {"score": SCALE.labels[codes[item % items, number]]}}
            for position, item in session.execute(turns)
        ]
        same = insert(Judgment).values(rater_id=participant.id, revision=1, key="k", seconds=2.5)
        session.connection().execute(same, rows)
    close_study(session, study)
    session.commit()
    return study


if __name__ == "__main__":
    main(
        {
            "bootstrap": bootstrap,
            "report": report,
            "export": export,
            "command": command,
            "mixed_models": mixed_models,
        }
    )
