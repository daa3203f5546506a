from playwright.sync_api import expect

from annotator.studies.operations import close_study
from tests.factories.rater import press, saved
from tests.factories.rating import NO_CONTROLS, small_map_run


def test_a_rater_whom_the_closing_stops_is_led_to_their_code(session, begin, assert_accessible):
    page = begin(small_map_run(session), items=5, completion_code="C0DE", **NO_CONTROLS)
    press(page, "1", "1", "1", "1")
    assert len(saved(page, session)) == 4
    page.wait_for_load_state("networkidle")
    close_study(session, page.study)
    session.commit()
    press(page, "1")
    expect(page.locator("#refusal")).to_contain_text("You answered enough")
    page.locator("#again").click()
    expect(page.locator("#code")).to_have_text("C0DE")
    page.reload()
    expect(page.locator("#code")).to_have_text("C0DE")
    assert_accessible(page)
