"""Each task and kind of question in Firefox. `.ci/firefox` runs these, and the editor's tests."""

import pytest

from benchmarks.live import installed_firefox
from tests.factories.classification import classifier_run
from tests.factories.pace import look, look_at_item
from tests.factories.questions import EVERY_KIND
from tests.factories.rater import press, saved
from tests.factories.rating import NO_CONTROLS, opened_study, small_map_run

pytestmark = [
    pytest.mark.skipif(not installed_firefox(), reason="Firefox is not installed"),
    pytest.mark.skipif("not config.getoption('firefox')", reason=".ci/firefox runs it"),
]
WIDTHS = "(images) => images.map((image) => image.naturalWidth)"


@pytest.mark.parametrize(
    ("task", "slots", "keys"),
    [("heatmap", 1, "3"), ("pairwise", 2, "1"), ("distinction", 4, "34"), ("decision", 1, "21")],
)
def test_a_task_is_shown_and_saved(session, begin, task, slots, keys):
    page = begin(classifier_run(session, pages=8), protocol=task, items=4, **NO_CONTROLS)
    widths = page.eval_on_selector_all(".layer-page", WIDTHS)
    assert len(widths) == slots
    assert all(widths)
    press(page, *keys)
    assert sum(len(answers) for _position, *answers in saved(page, session)) == len(keys)


def test_a_simulation_teaches_and_then_asks(session, join_page):
    task = {"preset": "simulation", "sessions": 1, "examples": 1}
    run = classifier_run(session, pages=16)
    design = {"protocol": task, "items": 2, "background": [], **NO_CONTROLS}
    _study, [token] = opened_study(session, run, people=1, **design)
    page = join_page(token)
    page.locator(".consent button.primary").click()
    for answer in "12":
        page.locator("[data-resume]:visible").wait_for()
        look(page)
        page.keyboard.press("Enter")
        press(page, answer)
    assert saved(page, session) == [(0, "1"), (1, "2")]


def test_every_kind_of_question(session, begin):
    page = begin(small_map_run(session), items=1, protocol=EVERY_KIND, **NO_CONTROLS)
    press(page, "x", "4", "1", "Enter")
    look_at_item(page)
    page.keyboard.type("is 1 ?")
    press(page, "Shift+Enter")
    page.keyboard.type("한글")
    press(page, "Enter")
    look_at_item(page)
    page.locator(".slider").click()
    press(page, "ArrowRight", "Enter")
    look_at_item(page)
    page.keyboard.type("12.5")
    press(page, "Enter")
    assert saved(page, session) == [(0, "10", "noisy\nother", "is 1 ?\n한글", "51", "12.5")]
