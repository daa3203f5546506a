"""The rater's page and the server under load: python -m benchmarks.web [--quick] [--json]

Every part generates its own home and runs the real server on loopback, with the load generator
on the same machine. Pages are 640 × 960. A save is one request that commits an answer to disk and
returns the next item.
"""

import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import func, insert, select
from sqlalchemy.orm import Session

from annotator.accounts.operations import set_password
from annotator.core.home import Home, home_of
from annotator.rating.seats import take_seat
from annotator.rating.tables import Judgment
from annotator.studies.operations import create_study
from annotator.studies.participants import participants_of
from annotator.studies.tables import Study
from annotator.team.operations import add_organiser
from benchmarks import stalls
from benchmarks.harness import main, spread
from benchmarks.live import OWN_HOME, Server, Visitor, chromium
from benchmarks.rating_data import class_run, map_run, multiply, opened_study
from benchmarks.rating_load import HttpRater, load

Figures = dict[str, Any]

_PASSWORD = "for this benchmark only"
_ORGANISER_PAGES = ("rating", "rating/practice", "people", "log", "settings", "report")
_DISTINCTION: dict[str, Any] = {
    "protocol": {"preset": "distinction", "ask_confidence": False},
    "practice": 0,
    "break_every": 0,
    "background": [],
}

# From the key's own time stamp to the frame after the one that holds the next page image.
_PAINT_PROBE = """() => {
  window.paints = [];
  let pressed, last = document.querySelector(".layer-page");
  addEventListener("keydown", (event) => { pressed = event.timeStamp; }, true);
  (function frame() {
    const image = document.querySelector(".layer-page");
    if (image && image !== last && image.complete) {
      last = image;
      requestAnimationFrame(() => paints.push(performance.now() - pressed));
    }
    requestAnimationFrame(frame);
  })();
}"""
SCRIPT_BYTES = """performance.getEntriesByType("resource")
  .filter((entry) => new URL(entry.name).pathname.endsWith(".js"))
  .reduce((sum, entry) => sum + entry.decodedBodySize, 0)"""


@contextmanager
def _scratch() -> Iterator[Session]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Home(Path(folder, "home")) as home,
        home.session() as session,
    ):
        yield session


def _server(session: Session) -> Server:
    session.commit()
    return Server(home_of(session).root, env=OWN_HOME)


def _study(session: Session, *, items: int, people: int, **design: Any) -> tuple[Study, list[str]]:
    run = map_run(session, pages=12, size=(640, 960))
    multiply(session, run, items + 20)
    design |= {"items": items, "raters": people, "once_per_prediction": False, "background": []}
    return opened_study(session, run, people=people, break_every=0, **design)


@contextmanager
def _raters(*, items: int, people: int, **design: Any) -> Iterator[list[HttpRater]]:
    with _scratch() as session:
        _opened, tokens = _study(session, items=items, people=people, **design)
        with _seated(session, tokens) as raters:
            yield raters


@contextmanager
def _seated(session: Session, tokens: list[str]) -> Iterator[list[HttpRater]]:
    """Afterwards, the database must hold exactly what was acknowledged."""
    with ExitStack() as stack:
        url = stack.enter_context(_server(session)).url
        raters = [stack.enter_context(HttpRater(url, token)) for token in tokens]
        yield raters
        stored = session.scalar(select(func.count()).select_from(Judgment))
        if stored != (acknowledged := sum(rater.done for rater in raters)):
            raise RuntimeError(f"{acknowledged} answers were acknowledged and {stored} stored.")


def saves(quick: bool) -> Figures:
    seconds = 5 if quick else 10
    with _raters(items=2000, people=20) as raters:
        crowd = load(raters, seconds)
        alone = load(raters[:1], seconds / 5)
    return {"saves_per_second": crowd["per_second"], "saves": crowd, "saves_alone": alone}


def large_study(quick: bool) -> Figures:
    items = 10_000 if quick else 100_000
    with _raters(items=items, people=20, raters_per_item=3) as raters:
        return {"large_study": {"items": items, **load(raters, 5 if quick else 10)}}


def human_pace(quick: bool) -> Figures:
    """200 raters who answer every 5 s on average, and fetch each item's images."""
    with _raters(items=50, people=200) as raters:
        return {"human_pace": load(raters, 15 if quick else 60, pause=5, images=True)}


def paint(quick: bool) -> Figures:
    with _scratch() as session:
        _opened, [token] = _study(session, items=150, people=1, practice=0)
        times, script = _paints(session, token, 15 if quick else 60)
    return {"key_to_paint": spread(times), "javascript_kb": script / 1000}


def four_maps(quick: bool) -> Figures:
    """A distinction's trials: the next one's painting, and the saves of 20 raters."""
    with _scratch() as session:
        run = class_run(session, pages=80, size=(640, 960))
        _opened, [token] = opened_study(session, run, people=1, items=70, **_DISTINCTION)
        times, _script = _paints(session, token, 15 if quick else 60)
    with _scratch() as session:
        run = class_run(session, pages=1000, size=(32, 32))
        _opened, tokens = opened_study(session, run, people=20, items=990, **_DISTINCTION)
        with _seated(session, tokens) as raters:
            crowd = load(raters, 5 if quick else 10)
    return {"four_maps": {"key_to_paint": spread(times), "saves": crowd}}


def small_pages(quick: bool) -> Figures:
    """The same on pages that are enlarged, and a slot's five pictures when first asked for."""
    figures, count = {}, 10 if quick else 40
    for width, height in (224, 224), (96, 128):
        with _scratch() as session:
            run = class_run(session, pages=count + 10, size=(width, height))
            _opened, tokens = opened_study(session, run, people=2, items=count + 5, **_DISTINCTION)
            with _seated(session, tokens[:1]) as [rater]:
                served = []
                for position in range(count):
                    started = time.perf_counter()
                    rater.fetch_images(rater.items[position])
                    served.append(1000 * (time.perf_counter() - started))
                    rater.exchange([rater.next_answer()])
            times, _script = _paints(session, tokens[1], count)
        figures[f"{width}x{height}"] = {"pictures": spread(served), "key_to_paint": spread(times)}
    return {"small_pages": figures}


def _paints(session: Session, token: str, count: int) -> tuple[list[float], int]:
    """The milliseconds from each key to the next trial, and the bytes of the page's scripts."""
    with _server(session) as server, chromium() as browser:
        page = browser.new_page(base_url=server.url, viewport={"width": 1440, "height": 900})
        page.goto(f"/join/{token}")
        page.get_by_role("button", name="Start").click()
        page.get_by_role("button", name="I agree").click()
        page.wait_for_selector("[data-state=ready]")
        page.evaluate(_PAINT_PROBE)
        page.wait_for_timeout(1000)
        for _ in range(count):
            page.keyboard.press("3")
            page.wait_for_timeout(600)
        return page.evaluate("paints"), page.evaluate(SCRIPT_BYTES)


def million(quick: bool) -> Figures:
    """Seconds for each of the organiser's pages, the first time that a new server is asked."""
    with _scratch() as session:
        set_password(session, add_organiser(session, "organiser"), _PASSWORD)
        study, _tokens = _study(session, items=500 if quick else 5000, people=200)
        figures: Figures = {"judgments": _judge_everything(session, study)}
        with _server(session) as server, Visitor(server.url) as organiser:
            organiser.connection.timeout = 600
            organiser.submit("/sign-in", name="organiser", password=_PASSWORD)
            for page in _ORGANISER_PAGES:
                started = time.perf_counter()
                organiser.send("GET", f"/studies/{study.id}/{page}")
                figures[f"{page}_seconds"] = time.perf_counter() - started
    return {"million": figures}


def _judge_everything(session: Session, study: Study) -> int:
    total = 0
    for participant in participants_of(session, study):
        rows = [
            {"position": turn, "answers": {"score": ("×", "✓", "✓✓")[turn % 3]}}
            for turn in range(take_seat(session, participant, {}).turns)
        ]
        same = insert(Judgment).values(rater_id=participant.id, revision=1, key="k", seconds=2)
        session.connection().execute(same, rows)
        total += len(rows)
    return total


def stall(quick: bool) -> Figures:
    """20 raters each save ten times a second, while an organiser works on other studies."""
    items, judged, pages = (10_000, 250, 1000) if quick else (200_000, 5000, 20_000)
    with _scratch() as session, ExitStack() as stack:
        set_password(session, owner := add_organiser(session, "organiser"), _PASSWORD)
        run, large = (map_run(session, name, pages=12, size=(64, 96)) for name in ("run", "large"))
        multiply(session, run, 5020)
        multiply(session, large, items + 20)
        usual: dict[str, Any] = {"once_per_prediction": False, "background": [], "break_every": 0}
        _live, tokens = opened_study(session, run, people=20, items=5000, raters=20, **usual)
        old, _tokens = opened_study(
            session, run, people=200, title="Old", items=judged, raters=200, **usual
        )
        judgments = _judge_everything(session, old)
        design = usual | {"runs": [large.name], "protocol": "heatmap", "items": items}
        new = create_study(session, kind="rating", title="New", design=design, owners=[owner])
        forms = stalls.annotation_study(session, pages)
        url = stack.enter_context(_server(session)).url
        raters = [stack.enter_context(HttpRater(url, token)) for token in tokens]
        organiser = stack.enter_context(Visitor(url))
        organiser.submit("/sign-in", name="organiser", password=_PASSWORD)

        def look_and_open() -> None:
            organiser.send("GET", f"/studies/{new.id}")
            stalls.post(organiser, f"/studies/{new.id}/open")

        def erase() -> None:
            [annotator] = participants_of(session, forms)
            stalls.post(organiser, f"/studies/{forms.id}/people/{annotator.id}/erase")

        acts: dict[str, Callable[[], object]] = {
            "nothing": lambda: time.sleep(3),
            "open": look_and_open,
            "import": lambda: stalls.import_annotations(organiser, forms, pages),
            "erase": erase,
            "delete": lambda: stalls.post(organiser, f"/studies/{old.id}/delete", title="Old"),
        }
        waits = {name: stalls.waits_during(session, raters, act) for name, act in acts.items()}
    return {"stall": {"items": items, "judgments": judgments, "pages": pages, **waits}}


def start(quick: bool) -> Figures:
    """The time until the first answer, and the memory of the idle server with its worker."""
    with _scratch() as session, _server(session) as server, Visitor(server.url) as visitor:
        visitor.send("GET", "/")
        time.sleep(2)
        resident, proportional = zip(*_memory(server), strict=True)
        return {
            "start_seconds": server.start_seconds,
            "idle_largest_process_mb": max(resident),
            "idle_all_processes_mb": sum(proportional),
        }


def _memory(server: Server) -> Iterator[tuple[float, float]]:
    """Each of the server's processes, with its resident and its proportional megabytes."""
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(ProcessLookupError, FileNotFoundError):
            if os.getpgid(int(folder.name)) == server.process.pid:
                sizes = dict(re.findall(r"(\w+): +(\d+) kB", (folder / "smaps_rollup").read_text()))
                yield int(sizes["Rss"]) / 1024, int(sizes["Pss"]) / 1024


if __name__ == "__main__":
    parts = (saves, paint, four_maps, small_pages, large_study, human_pace, million, stall, start)
    main({part.__name__: part for part in parts}, quick=["saves", "paint", "start"])
