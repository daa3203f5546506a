"""Raters that speak to a real server as the rater's page does."""

import http.client
import random
import secrets
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from benchmarks.harness import spread
from benchmarks.live import RefusedError, Visitor

_PARTS = ("page", "negative", "positive", "outline", "top")


class HttpRater(Visitor):
    """Follows a personal link to a study with one question and no background, and consents."""

    def __init__(self, url: str, token: str) -> None:
        super().__init__(url)
        self.submit(f"/join/{token}")
        self.address = self.path
        self.submit(self.address)
        self.items: dict[int, dict[str, Any]] = {}
        self.done = 0
        self.exchange([])

    def exchange(self, submissions: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Send answers, and return the items that are new."""
        have = max(self.items, default=-1) + 1
        reply = self.post_json(
            f"{self.address}/answers", {"submissions": submissions, "have": have}
        )
        if reply["stale"]:
            raise RefusedError(409, b"stale")
        self.done = reply["done"]
        arrived: list[dict[str, Any]] = reply["items"]
        self.items.update((item["position"], item) for item in arrived)
        return arrived

    def next_answer(self) -> dict[str, Any]:
        item = self.items[self.done]
        [question], token = item["asked"], item["token"]
        answers = {question: random.choice("1234" if item["options"] else ["×", "✓", "✓✓"])}
        return {"key": secrets.token_hex(16), "token": token, "answers": answers, "seconds": 1}

    def fetch_images(self, item: dict[str, Any]) -> None:
        for part in _PARTS:
            self.send("GET", f"{self.address}/{item['token']}/0/{part}")


def load(
    raters: Sequence[HttpRater], seconds: float, *, pause: float = 0, images: bool = False
) -> dict[str, Any]:
    """Everyone answers for `seconds`, with a mean of `pause` seconds before each answer."""
    times: list[float] = []
    errors: list[str] = []
    started = time.perf_counter()

    def work(rater: HttpRater) -> None:
        while rater.done in rater.items:
            wait = random.uniform(0, 2 * pause)
            if time.perf_counter() + wait > started + seconds:
                return
            time.sleep(wait)
            before = time.perf_counter()
            try:
                arrived = rater.exchange([rater.next_answer()])
                times.append(1000 * (time.perf_counter() - before))
                for item in arrived if images else ():
                    rater.fetch_images(item)
            except (RefusedError, OSError, http.client.HTTPException) as error:
                errors.append(str(error))

    with ThreadPoolExecutor(len(raters)) as threads:
        list(threads.map(work, raters))
    rate = len(times) / (time.perf_counter() - started)
    return {"raters": len(raters), "per_second": rate, **spread(times), "errors": len(errors)}
