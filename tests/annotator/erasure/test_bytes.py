"""Marks are planted wherever people can write, erased, and sought in every byte that is left."""

import io
import json
import subprocess
import time
import zipfile
from contextlib import ExitStack, suppress
from urllib.parse import urlencode

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import select, text

from annotator.annotation.adjudication import adjudicate, disputes, find_item
from annotator.annotation.answers import PageSubmission
from annotator.core.database import Base
from annotator.jobs.tables import Job
from annotator.kie.importing import import_scores
from annotator.kie.score_files import read_score_table
from annotator.studies.participants import find_participant, invite
from annotator.studies.places import open_link_token, set_places
from benchmarks.live import Server, Visitor
from tests.conftest import PASSWORD
from tests.factories.annotation import ABSENT, RIGHT, annotation_study, submission
from tests.factories.pages import funsd
from tests.factories.rating import NO_CONTROLS, opened_study

FORM = "application/x-www-form-urlencoded"
PIXELS = "the magenta page"
PEOPLE = {
    "imported": {"mark-guest", "mark-imported", "mark-source"},
    "annotator": {"mark-name", "mark-note", "mark-drawn", "mark-skipped", "mark-sketch"},
    "adjudicator": {"mark-judge", "mark-ruling"},
    "rater": {"abcdef0123456789abcdef01", "mark-key", "mark-first-thought", "mark-written"},
}
STUDIES = {"mark-title", "mark-guideline", "mark-ratings", "mark-stays"}.union(*PEOPLE.values())
PAGES = {"mark-collection", "mark-page", "mark-word", "mark-previewed", "mark-broken", PIXELS}


def marks_in(content):
    found = {mark for mark in STUDIES | PAGES if mark.encode() in content}
    with suppress(OSError, ValueError), Image.open(io.BytesIO(content)) as image:
        red, green, blue = np.asarray(image.convert("RGB"), int).transpose(2, 0, 1)
        if ((red > 200) & (green < 60) & (blue > 200)).mean() > 0.5:
            found.add(PIXELS)
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            found = found.union(*(marks_in(archive.read(name)) for name in archive.namelist()))
    return found


class Site:
    def __init__(self, home, session, server, temporary, stack):
        self.home, self.session, self.server = home, session, server
        self.folders, self.stack = [home.root, temporary], stack
        self.organiser = self.visitor("/sign-in", name="organiser", password=PASSWORD)

    def visitor(self, path, **form):
        visitor = self.stack.enter_context(Visitor(self.server.url))
        visitor.submit(path, **form)
        return visitor

    def post(self, path, **form):
        self.organiser.send("POST", path, urlencode(form).encode(), FORM)
        self.await_jobs()

    def await_jobs(self):
        deadline = time.monotonic() + 90
        while self.session.scalar(select(Job.id).filter_by(state="running")):
            assert time.monotonic() < deadline, "a job is stuck"
            time.sleep(0.05)

    def marks(self):
        """Read in a child, since closing the database's file would end this process's locks."""
        found = set()
        for path in (path for folder in self.folders for path in folder.rglob("*")):
            found |= marks_in(path.name.encode())
            if path.is_file():
                found |= marks_in(subprocess.run(["cat", path], capture_output=True).stdout)
        for table in Base.metadata.sorted_tables if self.home.database_url else ():
            rows = self.session.scalars(text(f'SELECT row::text FROM "{table.name}" AS row'))
            found |= marks_in("".join(rows).encode())
        return found

    def upload(self, token, name, content):
        headers = {"Cookie": self.organiser.cookie, "X-CSRFToken": self.organiser.csrf}
        headers |= {"X-Upload": token, "X-File-Name": name}
        self.organiser.connection.request("POST", "/pages/uploads", content, headers)
        assert self.organiser.connection.getresponse().read().strip() == b"{}"


def scans(name):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(4):
            Image.new("RGB", (400, 200 + number), "magenta").save(image := io.BytesIO(), "PNG")
            words = funsd(f"Title Page {number}", "Total : 9.50", "mark-word")
            archive.writestr(f"{name}-{number}.png", image.getvalue())
            archive.writestr(f"{name}-{number}.json", json.dumps(words))
        archive.writestr("mark-broken.pdf", "%PDF-")
    return content.getvalue()


def plant_pages(site):
    for token, name in (("a" * 32, "mark-previewed"), ("b" * 32, "mark-page")):
        site.upload(token, f"{name}.zip", scans(name))
        site.post("/pages/import", upload=token, collection="mark-collection")
    site.post(site.organiser.path)
    site.organiser.send("GET", "/pages/1/thumbnail")


def drawn(mark):
    return {
        "status": "ok",
        "spans": [{"words": [], "boxes": [{"box": [1, 1, 9, 9], "text": mark}]}],
    }


def plant_annotations(site, organiser, blindmark, tmp_path):

    session = site.session
    design = {"collection": "mark-collection", "guideline": "mark-guideline"}
    study = annotation_study(session, organiser, title="mark-title", **design)
    (_one, link), (_other, other_link) = invite(session, study, ["mark-name", "mark-stays"])
    [(judge, judge_link)] = invite(session, study, ["mark-judge"], role="adjudicator")
    session.commit()
    own, other = site.visitor(f"/join/{link}"), site.visitor(f"/join/{other_link}")
    answered = submission(RIGHT | {"total": drawn("mark-drawn")}, note="mark-note")
    skipped = submission({"total": drawn("mark-sketch")}, skipped=True, note="mark-skipped")
    plain, disputed = submission(), submission(RIGHT | {"title": ABSENT})
    for visitor, answers in (
        (own, [answered, plain, plain, skipped]),
        (other, [plain, disputed, plain]),
    ):
        work = visitor.path
        for answer in answers:
            token = visitor.post_json(work, {})["current"]
            visitor.post_json(f"{work}/{token}", answer)
    item = find_item(session, study, disputes(session, study).current)
    ruling = PageSubmission(**submission(revision=item.revision, note="mark-ruling"))
    adjudicate(session, study, item.token, ruling, by=judge)
    session.commit()
    line = {
        "doc_id": "mark-page-3",
        "fields": {"total": "9.50"},
        "note": "mark-imported",
        "unread": 1,
    }
    (file := tmp_path / "mark-source.jsonl").write_text(json.dumps(line))
    blindmark("annotation", "import", study.id, file, "--annotator", "mark-guest")
    site.post(f"/annotation/{study.id}/export", format="blindmark", whose="all")
    return study, {"annotator": own, "adjudicator": site.visitor(f"/join/{judge_link}")}


def plant_ratings(site, gold):
    session = site.session
    rows = ["page,field,method,word,text,score,predicted"]
    for page in range(4):
        rows += [f"mark-page-{page},title,m,{word}" for word in ("0,Title,1,0", "6,mark-word,2,1")]
    table = read_score_table("\n".join(rows).encode(), name="scores.csv")
    run = import_scores(session, table, gold, name=None)
    session.commit()
    site.home.holds.forget()
    site.organiser.send("GET", f"/runs/{run.id}/scores.csv")
    design = NO_CONTROLS | {"items": 2, "background": [], "protocol": "rubric"}
    written = {"kind": "text", "name": "own", "prompt": "Why?", "max_length": 5000}
    design["questionnaires"] = [{"name": "first", "when": "before", "questions": [written]}]
    study, _tokens = opened_study(session, run, people=0, title="mark-ratings", **design)
    set_places(session, study, 1)
    session.commit()
    link = f"/enrol/{open_link_token(session, study)}?PROLIFIC_PID=abcdef0123456789abcdef01"
    rater = site.visitor(link)
    rater.submit(work := rater.path)
    [asked, item, *_rest] = rater.post_json(f"{work}/answers", {})["items"]
    skip = {"key": "mark-key", "token": item["token"], "answers": {}, "seconds": 1}
    # Longer than a page of the database, so that each mark lies in an overflow page.
    texts = [
        skip
        | {
            "key": f"k{n}",
            "token": asked["token"],
            "revision": n,
            "answers": {"own": "x" * 4900 + mark},
        }
        for n, mark in enumerate(["mark-first-thought", "mark-written"], 1)
    ]
    rater.post_json(f"{work}/answers", {"submissions": [*texts, skip]})
    return study, run, rater


@pytest.fixture
def site(home, session, organiser, blindmark, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    with ExitStack() as stack:
        server = stack.enter_context(Server(home.root, env={"TMPDIR": str(temporary)}))
        site = Site(home, session, server, temporary, stack)
        plant_pages(site)
        site.gold, site.visitors = plant_annotations(site, organiser, blindmark, tmp_path)
        site.ratings, site.run, site.visitors["rater"] = plant_ratings(site, site.gold)
        if not home.database_url:
            copy = {"path": str(home.root / "blindmark.db.schema-0001")}
            session.execute(text("VACUUM INTO :path"), copy)
        assert site.marks() == STUDIES | PAGES
        yield site
        assert server.process.poll() is None
        blindmark("check")


def erase_person(site, route, role, blindmark):
    study = site.ratings if role == "rater" else site.gold
    reference = {"annotator": "P1", "adjudicator": "P3", "imported": "P4", "rater": "P1"}[role]
    if route == "command":
        blindmark("study", "erase", study.id, reference, "--yes")
    elif route == "withdrawal" and role in site.visitors:
        site.visitors[role].submit(f"/you/{study.id}/{reference}/withdraw")
        site.await_jobs()
    else:
        person = find_participant(site.session, study, reference)
        site.post(f"/studies/{study.id}/people/{person.id}/erase")


@pytest.mark.parametrize("route", ["withdrawal", "browser", "command"])
def test_an_erased_person_leaves_no_byte(site, route, blindmark):
    left = STUDIES | PAGES
    for role, marks in PEOPLE.items():
        erase_person(site, route, role, blindmark)
        assert site.marks() == (left := left - marks), role


@pytest.mark.parametrize("route", ["browser", "command"])
def test_a_deleted_study_and_collection_leave_no_byte(site, route, blindmark):
    def delete(command, path, **form):
        blindmark(*command, "--yes") if route == "command" else site.post(path, **form)

    ratings, gold, run = site.ratings.id, site.gold.id, site.run.id
    delete(["study", "delete", ratings], f"/studies/{ratings}/delete", title="mark-ratings")
    assert site.marks() == (STUDIES | PAGES) - PEOPLE["rater"] - {"mark-ratings"}
    delete(["run", "delete", run], f"/runs/{run}/delete")
    delete(["study", "delete", gold], f"/studies/{gold}/delete", title="mark-title")
    assert site.marks() == PAGES
    delete(["collection", "delete", "mark-collection"], "/pages/collections/1/delete")
    assert site.marks() == set()
    assert site.home.files.names() == []
