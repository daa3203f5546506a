"""Pages with nothing on them, with names too long for them, and after something went wrong."""

import pytest
from playwright.sync_api import expect

from annotator.jobs.operations import start_job, stop_job
from annotator.pages.summaries import PageImport
from annotator.studies.participants import revoke_link
from benchmarks.live import Server
from tests.factories.annotation import annotation_study, annotators
from tests.factories.pace import look

LONG = "scan_" + "0123456789_" * 12
TABLET = {"width": 820, "height": 1180}


@pytest.fixture
def server(home):
    """With no worker, a job stays as the test left it."""
    with Server(home.root, "--no-worker") as running:
        yield running


def test_empty_and_failing_pages(organiser_page, organiser, session, server, assert_accessible):
    page = organiser_page
    page.set_viewport_size(TABLET)
    page.emulate_media(color_scheme="dark")

    def check(path=None):
        if path:
            page.goto(path)
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url

    rating = "/studies/new/rating?task=rating"
    for path in ("/", "/runs", "/annotation/new", rating, "/segmentation/train"):
        check(path)
        expect(page.locator("main a.primary").first).to_be_visible()

    study = annotation_study(session, organiser, title=LONG, collection=LONG)
    [(person, token)] = annotators(session, study, 1)
    revoke_link(session, person)
    params = {"stage": "import", "collection": LONG, "upload": "a" * 32}
    job = start_job(session, "page_import", title=LONG, params=PageImport(**params))
    stop_job(session, job, error="The zip is damaged.")
    session.commit()
    for path in (f"/studies/{study.id}", f"/studies/{study.id}/report", f"/join/{token}"):
        check(path)
    expect(page.get_by_role("link", name="Start page")).to_be_visible()

    page.goto("/kie/train")
    page.get_by_label("Seeds").fill("one")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("Seeds: this should be a whole number.")
    expect(page.get_by_role("alert")).to_be_focused()
    expect(page.locator("[aria-invalid]")).to_have_value("one")
    check()

    check(f"/pages/imports/{job.id}")
    look(page)
    page.get_by_role("button", name="Resume").press("Enter")
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    look(page)
    server.kill()
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("The server cannot be reached.")
    check()
