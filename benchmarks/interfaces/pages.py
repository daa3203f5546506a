"""Every kind of page, picture and download that an organiser's links lead to, on a real server."""

import re
import time
from collections import deque
from collections.abc import Callable, Iterator
from urllib.parse import parse_qs, urljoin, urlsplit

import lxml.html

from annotator.accounts.operations import find_organiser, link_token
from annotator.core.home import Home
from annotator.studies.operations import find_study
from annotator.studies.participants import invite
from assessment.report.formats import FORMATS
from benchmarks.live import OWN_HOME, Server, Visitor

# Pages, maps and tokens are all alike, so one of each stands for the rest. Studies and runs differ.
_ALIKE = re.compile(r"(?<=pages/)\d+|(?<=maps/)\d+|[\w.-]{24,}")
_UNLINKED = (
    "/studies/new/rating?run=maps",
    "/studies/new/rating?run=fields",
    "/annotation/new?collection=scans&preset=dispatch",
    # An annotation study has no R script.
    *(f"/studies/1/report/download?format={end}" for end in FORMATS if end != "R"),
    *(f"/studies/5/report/download?format={end}" for end in FORMATS),
)


def time_pages(home: Home) -> dict[str, float]:
    """Seconds for the first request of each kind, so with the imports that it causes."""
    with home.session() as session:
        token = link_token(session, find_organiser(session, "owner"), "enter")
    with Server(home.root, "--no-worker", env=OWN_HOME) as server, Visitor(server.url) as owner:
        owner.connection.timeout = 600
        owner.send("GET", f"/enter/{token}")
        return dict(_crawl(owner)) | dict(_judge(home, server.url, owner))


def _kind(address: str) -> str:
    parts = urlsplit(address)
    query = parse_qs(parts.query)
    keys = [f"{key}={query[key][0]}" if key in ("format", "run") else key for key in sorted(query)]
    return _ALIKE.sub("N", parts.path) + "?" * bool(keys) + "&".join(keys)


def _crawl(visitor: Visitor) -> Iterator[tuple[str, float]]:
    queue, seen = deque(["/", *_UNLINKED]), set()
    while queue:
        if (kind := _kind(address := queue.popleft())) in seen:
            continue
        seen.add(kind)
        started = time.perf_counter()
        content = visitor.send("GET", address)
        yield kind, time.perf_counter() - started
        if content.lower().startswith(b"<!doctype html") and "download" not in address:
            links = lxml.html.fromstring(content).xpath("//a/@href | //img/@src")
            inside = (urljoin(address, link).partition("#")[0] for link in links)
            queue.extend(link for link in inside if link.startswith("/") and "/static/" not in link)


def _judge(home: Home, url: str, owner: Visitor) -> Iterator[tuple[str, float]]:
    """What a newcomer to each study waits for, and an adjudicator."""
    with home.session() as session:
        review, heatmaps, forms = (find_study(session, t) for t in ("Review", "Heatmaps", "Forms"))
        [(_annotator, first)] = invite(session, review, [None])
        [(_rater, second)] = invite(session, heatmaps, [None])
        session.commit()
    with Visitor(url) as annotator, Visitor(url) as rater:
        disputes = f"/annotation/{forms.id}/adjudicate"
        about = b"about.0=researcher&about.1=none", "application/x-www-form-urlencoded"
        acts: dict[str, Callable[[], object]] = {
            "open an annotation study": lambda: owner.send("POST", f"/studies/{review.id}/open"),
            "join it": lambda: annotator.submit(f"/join/{first}"),
            "claim a page": lambda: _next_sheet(annotator, annotator.path),
            "take a dispute": lambda: _next_sheet(owner, disputes),
            "join a rating study": lambda: rater.submit(f"/join/{second}"),
            "consent": lambda: rater.send("POST", rater.path, *about),
        }
        for name, act in acts.items():
            started = time.perf_counter()
            act()
            yield name, time.perf_counter() - started


def _next_sheet(visitor: Visitor, queue: str) -> bytes:
    return visitor.send("GET", f"{queue}/{visitor.post_json(queue, {})['current']}")
