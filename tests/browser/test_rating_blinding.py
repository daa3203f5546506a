"""Records every byte that raters' browsers receive through a whole study."""

import json
import re
from collections import Counter

import pytest
from sqlalchemy import select, update

from annotator.pages.tables import Page
from annotator.rating.tables import Assignment, Slot, Trial
from annotator.runs.tables import Explanation, RunPage
from tests.factories import classification
from tests.factories.pace import look
from tests.factories.rating import FEW, field_run, opened_study, small_map_run

METHODS = ("zqmethoda", "zqmethodb")
KEYS = {"position", "token", "revision", "answers", "practice", "pause", "sealed"}
KEYS |= {"step", "asked", "options", "slots"}
ROLES = re.compile(rb"decoy|repeat|expected|correct|numeral|\"role\"|\"check\"|\"main\"")


def planted_study(session, kind):
    """Every name that a rater must not learn starts with "zq"."""
    if kind == "maps":
        run = small_map_run(session, "zqrun", methods=METHODS, layers=("zqlayera", "zqlayerb"))
    else:
        run = field_run(session, "zqrun", methods=METHODS)
    session.execute(update(Explanation).values(scores={"zqmetric": 0.918273}))
    design = FEW | {"paired": True, "without_explanation": kind == "fields", "background": []}
    return opened_study(session, run, title="zqtitle", **design)


def rate_everything(page, token, key="2"):
    received = []
    page.on("requestfinished", lambda request: received.append(request))
    bodies = {}

    def keep_bodies():
        page.wait_for_load_state("networkidle")
        for request in received[len(bodies) :]:
            response = request.response()
            bodies[request] = b"" if 300 <= response.status < 400 else response.body()

    page.goto(f"/join/{token}")
    for button in ("Start", "I agree"):
        keep_bodies()
        page.get_by_role("button", name=button).click()
    resting = "[data-state]:not([data-state=loading], [data-state=painting])"
    while (state := page.wait_for_selector(resting).get_attribute("data-state")) != "finished":
        look(page)
        page.keyboard.press(key if state == "ready" else "Enter")
    page.wait_for_selector("#completion")
    keep_bodies()
    return [(request.url, request.response().all_headers(), bodies[request]) for request in bodies]


def assert_nothing_planted_is_told(session, traffic):
    files = session.execute(select(Page.image, Page.mask, Page.name, RunPage.file).join(RunPage))
    secrets = {name.partition(".")[0][:16] for row in files for name in row if name}
    # A page's name can be a bare number, which anything may hold.
    secrets = {secret for secret in secrets if not secret.isdecimal()}
    secrets |= {
        "zqmethod",
        "zqlayer",
        "zqrun",
        "zqtitle",
        "zqmetric",
        "0.918273",
        "0.987654",
        "d" * 12,
    }
    for url, headers, body in traffic:
        everything = f"{url} {headers}".encode() + body
        assert not [secret for secret in secrets if secret.encode() in everything], url


@pytest.mark.parametrize("kind", ["maps", "fields"])
def test_a_raters_browser_learns_nothing_but_tokens_and_pixels(session, new_page, kind):
    _study, tokens = planted_study(session, kind)
    traffic = rate_everything(new_page(), tokens[0])

    assert_nothing_planted_is_told(session, traffic)

    # Controls are sent exactly as main items are: the same keys, headers and kinds of address.
    replies = [body for url, _headers, body in traffic if url.endswith("/answers")]
    assert not any(map(ROLES.search, replies))
    items = [item for reply in replies for item in json.loads(reply)["items"]]
    assert len(items) == len({item["token"] for item in items}) == 11
    assert all(item.keys() == KEYS for item in items)
    images = [(url, headers) for url, headers, _body in traffic if re.search(r"/P1/.*/", url)]
    parts = ("page", "positive", "negative", "outline") if kind == "maps" else ("page",)
    assert {url.split("/", 6)[-1] for url, _headers in images} == {
        f"{item['token']}/0/{part}" for item in items for part in (*parts, "top")
    }
    tops = [(headers, body) for url, headers, body in traffic if url.endswith("/top")]
    assert len({headers["content-length"] for headers, _body in tops}) == 1
    assert sorted(Counter(body for _headers, body in tops).values()) == [1, 10]
    varying = {"content-length", "content-type", "date"}
    [fixed] = {frozenset((k, v) for k, v in h.items() if k not in varying) for _url, h in images}
    assert not {"etag", "last-modified", "content-disposition"} & dict(fixed).keys()
    roles = session.execute(select(Trial.role, Assignment.repeat).join(Assignment)).all()
    assert set(roles) == {
        ("main", True),
        *((role, False) for role in ("main", "practice", "check", "decoy")),
    }


@pytest.mark.parametrize("task", ["pairwise", "distinction", "simulation", "decision"])
def test_no_task_tells_a_key_an_arm_a_side_or_a_later_step(session, new_page, monkeypatch, task):
    monkeypatch.setattr(classification, "CLASSES", [f"class{number:02}" for number in range(12)])
    run = classification.classifier_run(session, "zqrun", pages=12, methods=METHODS)
    session.execute(update(Explanation).values(scores={"zqmetric": 0.918273}))
    protocol = {"preset": task} | ({"sessions": 2, "examples": 1} if task == "simulation" else {})
    design = {"items": 2, "practice": 0, "repeats": 0, "checks": 1, "background": []}
    _study, tokens = opened_study(session, run, title="zqtitle", protocol=protocol, **design)
    traffic = rate_everything(new_page(), tokens[0], key="1")
    assert_nothing_planted_is_told(session, traffic)

    replies = [body for url, _headers, body in traffic if url.endswith("/answers")]
    assert not any(re.search(rb"\barm|no explanation|advice|truth|swapped", r) for r in replies)
    assert not any(map(ROLES.search, replies))
    others = b"".join(body for url, _headers, body in traffic if not url.endswith("/answers"))
    assert not re.search(rb"class\d\d", others)
    query = select(Assignment.token, Explanation.target).select_from(Assignment).join(Trial)
    predicted = dict(session.execute(query.join(Slot).join(Explanation)).all())
    items = [(reply["done"], item) for reply in map(json.loads, replies) for item in reply["items"]]
    assert {item["token"] for _done, item in items} == predicted.keys()
    for done, item in items:
        assert item.keys() == KEYS
        assert item["options"] == sorted(item["options"])
        assert item["position"] <= done or not item["sealed"]
        assert len({json.dumps(slot) for slot in item["slots"]}) == 1
        is_told = task == "pairwise" or item["step"] == "example" or "final" in item["asked"]
        assert item["slots"][0]["answer"] == (predicted[item["token"]] if is_told else "")
        assert item["sealed"] or "final" not in item["asked"]
