"""What a release stored opens, whole, in this one."""

import json
import shutil
from pathlib import Path

import pytest

from annotator.core.home import Home
from assessment.files.tables import read_table
from tests.conftest import PASSWORD

RELEASES = sorted(Path(__file__).parent.glob("*.zip"))


@pytest.fixture(params=RELEASES, ids=[release.stem for release in RELEASES])
def home(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path / "home")
    with Home(tmp_path / "home") as opened:
        yield opened


def test_judgments_and_gold_are_as_they_were(home, blindmark, tmp_path):
    blindmark("check")
    for saved in sorted(home.root.glob("expected/*.raw.csv")):
        blindmark("report", saved.name.partition(".")[0], "-o", tmp_path / "raw.csv")
        then, now = read_table(saved), read_table(tmp_path / "raw.csv")
        assert len(then.rows) >= 8
        for index, name in enumerate(then.header):
            assert now.column(now.index(name)) == then.column(index), (saved.name, name)
    gold = blindmark("annotation", "export", 1, "-").stdout
    then = (home.root / "expected" / "gold.jsonl").read_text()
    assert len(then.splitlines()) == 2
    for old, new in zip(then.splitlines(), gold.splitlines(), strict=True):
        assert json.loads(old)["fields"] == json.loads(new)["fields"]


def test_passwords_links_runs_and_models_still_work(home, app, join, blindmark):
    client = app.test_client()
    client.post("/sign-in", data={"name": "organiser", "password": PASSWORD})
    studies = [f"/studies/{number}{tab}" for number in range(1, 5) for tab in ("", "/report")]
    for path in [*studies, "/runs/1", "/runs/2"]:
        page = client.get(path, follow_redirects=True)
        assert (page.status_code, "Sign out" in page.text) == (200, True), path
    rater = join((home.root / "expected" / "link").read_text())
    assert (rater.work[:8], rater.get(rater.work).status_code) == ("/rate/3/", 200)
    blindmark("run", "segmentation", "light", "blocks", "--name", "again", "--page", "p0")
