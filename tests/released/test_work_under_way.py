"""Work that was under way when release 0.1.0 stopped goes on, on either database.

That release's own code made the home, with simulated people. In `expected/` it put what it would
have sent next: each rater's last answered item and all that follow, and the annotator's page.
"""

import io
import json
import secrets
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import select

from annotator.jobs.tables import Job
from annotator.pages.operations import find_collection, pages_of
from annotator.runs.operations import count_explanations, find_model, find_run
from tests.conftest import PASSWORD
from tests.factories.annotation import submission
from tests.released.unpacking import upgraded


@pytest.fixture
def home(request, tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("under_way") / "0.1.0.zip", tmp_path / "home")
    with upgraded(tmp_path / "home", request, monkeypatch) as opened:
        yield opened


@pytest.fixture
def expected(home):
    return json.loads((home.root / "expected" / "next.json").read_text("utf-8"))


def pixels(content):
    with Image.open(io.BytesIO(content)) as image:
        return np.asarray(image.convert("RGBA"))


def as_released(rater, item):
    """An item as the release sent it, and the address to which a picture's name is added."""
    [slot] = item["slots"]
    sent = item | slot | slot["marks"] | {"target": slot["subject"], "value": slot["answer"]}
    return sent, f"{rater.work}/{item['token']}/0"


def send(rater, *submissions):
    response = rater.post(f"{rater.work}/answers", json={"submissions": submissions})
    assert response.status_code == 200, response.text
    return response.json


@pytest.mark.parametrize(("protocol", "pictures_each"), [("heatmap", 4), ("rubric", 1)])
def test_a_rater_gets_the_same_items_and_pictures(home, join, expected, protocol, pictures_each):
    then = expected[protocol]
    rater = join(then["link"])
    assert rater.get(rater.work).status_code == 200
    reply = send(rater)
    assert reply["done"] == then["done"]
    for old in then["items"]:
        position = old["sent"]["position"]
        [item] = (item for item in reply["items"] if item["position"] == position)
        sent, address = as_released(rater, item)
        assert {key: sent[key] for key in old["sent"]} == old["sent"]
        pictures = sorted(home.root.glob(f"expected/{protocol}-{position}-*"))
        assert len(pictures) == pictures_each
        for picture in pictures:
            drawn = rater.get(f"{address}/{picture.stem.rpartition('-')[2]}").data
            now, before = pixels(drawn), pixels(picture.read_bytes())
            if old["role"] != "check":
                assert np.array_equal(now, before), picture.name
            elif picture.suffix == ".png":
                # The release cut a hole for a numeral in the middle, where a layer now covers it.
                quarter = len(before) // 4
                assert np.array_equal(now[:quarter], before[:quarter]), picture.name
        if position >= then["done"]:
            answer = {"token": item["token"], "answers": old["answers"], "seconds": 2}
            reply = send(rater, answer | {"key": secrets.token_hex(8)})
            assert reply["done"] == position + 1
    assert reply["ending"] is not None
    newcomer = join(then["unused_link"])
    assert "I agree" in newcomer.get(newcomer.work).text


def test_an_annotator_gets_the_same_page_and_draft(home, join, expected):
    then = expected["annotation"]["sheet"]
    annotator = join(expected["annotation"]["link"])
    assert annotator.post(annotator.work, json={}).json["current"] == then["token"]
    address = f"{annotator.work}/{then['token']}"
    now = annotator.get(address).json
    for key in ("width", "height", "state", "previous"):
        assert (now | now["pages"][0])[key] == then[key]
    assert [(w["text"], w["box"]) for w in now["words"]] == [
        (w["text"], w["box"]) for w in then["words"]
    ]
    for name, field in then["answer"].items():
        assert now["answer"][name]["spans"][0]["words"] == field["spans"][0]["words"]
    picture = (home.root / "expected" / "annotation.png").read_bytes()
    assert np.array_equal(pixels(annotator.get(f"{address}/image").data), pixels(picture))
    following = annotator.post(address, json=submission(then["answer"])).json["current"]
    assert following not in {None, then["token"]}


def test_queued_jobs_finish(app, session, finish_jobs, blindmark):
    jobs = select(Job.id, Job.state, Job.error).order_by(Job.id)
    assert [state for _id, state, _error in session.execute(jobs)].count("running") == 7
    finish_jobs()
    assert {(state, error) for _id, state, error in session.execute(jobs)} == {("done", None)}
    assert len(pages_of(session, find_collection(session, "scans"))) == 2
    assert [bool(page.mask) for page in pages_of(session, find_collection(session, "masked"))] == [
        True,
        True,
    ]
    assert count_explanations(session, find_run(session, "given")) == 6
    assert find_model(session, "second").file
    runs = json.loads(blindmark("run", "list", "--json").stdout)
    assert [run["pages"] for run in runs if run["name"] == "half done"] == [3]
    client = app.test_client()
    client.post("/sign-in", data={"name": "organiser", "password": PASSWORD})
    assert "2 pages were found" in client.get("/pages/imports/5").text
    assert "64 × 64" in client.get("/runs/3", follow_redirects=True).text
    blindmark("check")
