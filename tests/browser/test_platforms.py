"""A recruit's whole visit, from a stand-in for each platform and back to it.

The stand-ins answer inside the browser, at the platforms' names, so nothing leaves the machine.
"""

import re
from urllib.parse import parse_qsl, urlencode

import pytest
from playwright.sync_api import expect

from annotator.studies.places import open_link_token, set_places
from tests.factories.pace import READY
from tests.factories.rater import press
from tests.factories.rating import NO_CONTROLS, opened_study, small_map_run

SONA = (
    "https://lab.sona-systems.com/webstudy_credit.aspx?experiment_id=7&credit_token=9a&survey_code="
)


@pytest.fixture
def visit(session, server, new_page):
    """visit(site, html, **design) opens the platform's page, in which LINK is the open link."""

    def open_platform(site, html, **design):
        design = NO_CONTROLS | {"items": 1, "background": []} | design
        study, _tokens = opened_study(session, small_map_run(session), people=0, **design)
        set_places(session, study, 1)
        session.commit()
        # A real server is public. This one is on loopback, which a frame needs leave to reach.
        page = new_page(permissions=["local-network-access"])
        body = html.replace("LINK", f"{server.url}/enrol/{open_link_token(session, study)}")
        page.context.route(
            re.compile("^https://"),
            lambda route: route.fulfill(content_type="text/html", body=body),
        )
        page.goto(site)
        return page

    return open_platform


def rate(page):
    for button in ("Start", "I agree"):
        page.get_by_role("button", name=button).click()
    page.wait_for_selector(READY)
    press(page, "3")


@pytest.mark.parametrize(
    ("site", "query", "given", "reached"),
    [
        (
            "https://app.prolific.com/studies",
            "PROLIFIC_PID=5f1a&STUDY_ID=6b&SESSION_ID=7c",
            "https://app.prolific.com/submissions/complete?cc=C0DE",
            "https://app.prolific.com/submissions/complete?cc=C0DE",
        ),
        ("https://lab.sona-systems.com/", "survey_code=30412", f"{SONA}XXXX", f"{SONA}30412"),
    ],
)
def test_a_recruit_is_sent_back_for_their_credit(visit, site, query, given, reached):
    page = visit(site, f'<a href="LINK?{query}">Study</a>', completion_url=given)
    page.get_by_role("link", name="Study").click()
    rate(page)
    page.wait_for_url(reached)


def hit(**query):
    return f'<iframe width="900" height="600" src="LINK?{urlencode(query)}"></iframe>'


def test_a_hit_is_submitted_from_its_frame_once_the_work_is_done(visit):
    sandbox = "https://workersandbox.mturk.com"
    accepted = hit(hitId="H1", assignmentId="A1", workerId="W1", turkSubmitTo=sandbox)
    page = visit(f"{sandbox}/projects/1", accepted, completion_code="C0DE")
    frame = page.frame_locator("iframe")
    with page.context.expect_page() as opened:
        frame.get_by_role("link", name="Open the study").click()
    frame.get_by_role("link", name="I have finished").click()
    expect(frame.get_by_role("link", name="Open the study")).to_be_visible()
    expect(frame.get_by_role("button", name="Submit the HIT")).to_be_hidden()
    rate(opened.value)
    expect(opened.value.get_by_text("Go back to MTurk's tab")).to_be_visible()
    frame.get_by_role("link", name="I have finished").click()
    with page.expect_request(f"{sandbox}/mturk/externalSubmit") as sent:
        frame.get_by_role("button", name="Submit the HIT").click()
    assert dict(parse_qsl(sent.value.post_data)) == {
        "assignmentId": "A1",
        "completion_code": "C0DE",
    }


def test_a_hits_preview_leads_to_no_work(visit):
    page = visit(
        "https://worker.mturk.com/", hit(hitId="H1", assignmentId="ASSIGNMENT_ID_NOT_AVAILABLE")
    )
    expect(page.frame_locator("iframe").get_by_text("Accept the HIT")).to_be_visible()
    expect(page.frame_locator("iframe").get_by_role("link")).to_have_count(0)
