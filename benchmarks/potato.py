"""Potato under the rating load of `benchmarks.web`: python -m benchmarks.potato [--quick] [--json]

Potato is installed with pip into a scratch environment. To keep that, name a folder in POTATO_VENV.
It runs on loopback with its default server and storage, on 200 images of 640 × 960.
"""

import json
import os
import re
import subprocess
import tempfile
import time
import venv
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np
import psutil
from PIL import Image

from benchmarks.harness import main, spread
from benchmarks.live import HOST, RefusedError, Server, Visitor, chromium
from benchmarks.rating_load import HttpRater, load
from benchmarks.web import SCRIPT_BYTES
from xai_core.maps.control import smooth_noise

REQUIREMENT = "potato-annotation==2.12.1"

_ITEMS, _RATERS = 200, 20
_QUESTION = {
    "annotation_type": "radio",
    "name": "score",
    "description": "Does the map cover the class?",
    "labels": ["no", "partly", "yes"],
    "sequential_key_binding": True,
}
_CONFIG = {
    "annotation_task_name": "Maps",
    "task_dir": ".",
    "output_annotation_dir": "answers",
    "data_files": ["items.jsonl"],
    "item_properties": {"id_key": "id", "text_key": "picture"},
    "num_annotators_per_item": _RATERS,
    "instance_display": {"fields": [{"key": "picture", "type": "image"}]},
    "annotation_schemes": [_QUESTION],
}
# Potato loads a new document for each item, so the times go to the console, on the wall clock.
_PAINT_PROBE = """
const debug = console.debug.bind(console); // Before Potato silences it.
const say = (what, time) => debug(what, performance.timeOrigin + time);
addEventListener("keydown", (event) => say("key", event.timeStamp), true);
requestAnimationFrame(function look() {
  const image = document.querySelector("img[src*='/media/']");
  const isShown = image?.complete && image.checkVisibility({ visibilityProperty: true });
  requestAnimationFrame(isShown ? () => say("painted", performance.now()) : look);
});
"""


class _Potato(Server):
    first_page = "/"

    def __init__(self, program: Path, study: Path) -> None:
        super().__init__(study / "config.yaml")
        self._command = [str(program), "start", "config.yaml", "--host", HOST, "-p", str(self.port)]
        self._env = {"PATH": os.environ["PATH"], "HOME": str(study)}


class _PotatoRater(HttpRater):
    """An exchange is the three requests that Potato's page makes: save, move on, and load."""

    def __init__(self, url: str, name: str) -> None:
        Visitor.__init__(self, url)
        self.headers = {"X-Potato-Navigation": "1"}
        form = urlencode({"email": name, "pass": "for this benchmark only"}).encode()
        self.send("POST", "/register", form, "application/x-www-form-urlencoded")
        self.items, self.done = {}, 0
        self._load()

    def _load(self) -> None:
        page = self.send("GET", "/annotate")
        if found := re.search(rb'<input [^>]*name="instance_id"[^>]* value="(\d+)"', page):
            self.items[self.done] = {"instance_id": found[1].decode()}

    def next_answer(self) -> dict[str, Any]:
        return self.items[self.done] | {"annotations": {"score:yes": "yes"}, "span_annotations": []}

    def exchange(self, submissions: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if (saved := self.post_json("/updateinstance", *submissions))["status"] != "success":
            raise RefusedError(200, json.dumps(saved).encode())
        self.post_json("/annotate", self.items[self.done] | {"action": "next_instance"})
        self.done += 1
        self._load()
        return []


def _installed(folder: Path) -> Path:
    if not (program := folder / "bin" / "potato").exists():
        venv.create(folder, with_pip=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", REQUIREMENT], check=True)
    return program


@contextmanager
def _serving(program: Path) -> Iterator[_Potato]:
    """A new study, with twelve grainy pages under 200 names."""
    with tempfile.TemporaryDirectory() as scratch:
        study, rng = Path(scratch), np.random.default_rng(0)
        (media := study / "media").mkdir()
        for number in range(12):
            grey = (
                230 - 45 * (smooth_noise((960, 640), number) > 0) + rng.integers(0, 12, (960, 640))
            )
            Image.fromarray(grey.astype(np.uint8)).save(media / f"{number}.png", compress_level=1)
        for number in range(12, _ITEMS):
            (media / f"{number}.png").hardlink_to(media / f"{number % 12}.png")
        items = ({"id": str(n), "picture": f"/media/{n}.png"} for n in range(_ITEMS))
        (study / "items.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
        (study / "config.yaml").write_text(json.dumps(_CONFIG))  # JSON is YAML.
        with _Potato(program, study) as server:
            yield server


def _saves(server: _Potato, people: int, seconds: float) -> dict[str, Any]:
    with ExitStack() as stack:
        raters = [stack.enter_context(_PotatoRater(server.url, f"rater{n}")) for n in range(people)]
        raters[0].exchange([raters[0].next_answer()])  # Its first save is slow, and is not timed.
        return load(raters, seconds)


def _paints(server: _Potato, count: int) -> dict[str, Any]:
    """From the key that moves on. The key that chooses the answer is not timed."""
    with _PotatoRater(server.url, "watcher") as rater, chromium() as browser:
        context = browser.new_context(viewport={"width": 1440, "height": 900})
        name, _, value = rater.cookie.partition("=")
        context.add_cookies([{"name": name, "value": value, "url": server.url}])
        context.add_init_script(_PAINT_PROBE)
        page, said, times = context.new_page(), dict[str, str](), []
        page.on("console", lambda message: said.update([message.text.partition(" ")[::2]]))
        painted = partial(page.expect_console_message, lambda message: "painted" in message.text)
        with painted():
            page.goto(f"{server.url}/annotate")
        for _ in range(count):
            page.wait_for_timeout(400)
            page.wait_for_function("!isLoading")
            page.keyboard.press("3")
            page.wait_for_timeout(200)
            with painted():
                page.keyboard.press("ArrowRight")
            times.append(float(said["painted"]) - float(said["key"]))
        page.wait_for_load_state()
        return {"key_to_paint": spread(times), "javascript_kb": page.evaluate(SCRIPT_BYTES) / 1000}


def rating(quick: bool) -> dict[str, Any]:
    seconds = 5 if quick else 10
    with tempfile.TemporaryDirectory() as scratch:
        program = _installed(Path(os.environ.get("POTATO_VENV", scratch)).absolute())
        with _serving(program) as server:
            alone = _saves(server, 1, seconds / 5)
            paints = _paints(server, 15 if quick else 30)
        # The second start, so that Python's compiling is not counted against it.
        with _serving(program) as server:
            time.sleep(2)
            idle = psutil.Process(server.process.pid).memory_info().rss / 2**20
            crowd = _saves(server, _RATERS, seconds)
    figures = {"version": REQUIREMENT, "saves": crowd, "saves_alone": alone, **paints}
    return figures | {"start_seconds": server.start_seconds, "idle_mb": idle}


if __name__ == "__main__":
    main({"rating": rating})
