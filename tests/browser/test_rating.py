from playwright.sync_api import expect
from sqlalchemy import select

from annotator.core.json_columns import Variant
from annotator.rating.tables import Judgment
from annotator.runs.tables import Explanation
from tests.factories.pace import READY, look, look_at_item
from tests.factories.rater import press, saved
from tests.factories.rating import FEW, NO_CONTROLS, field_run, small_map_run

HIDE_TAB = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


def test_a_heatmap_study_by_keys_from_practice_to_completion(session, begin, assert_accessible):
    design = NO_CONTROLS | {"items": 3, "practice": 1, "break_every": 2, "completion_code": "C0DE"}
    page = begin(small_map_run(session), **design)
    assert_accessible(page)
    expect(page.locator("#practice")).to_be_visible()
    answers = page.locator(".questions").bounding_box()

    page.keyboard.down("Space")
    expect(page.locator(".layer-positive")).to_be_hidden()
    page.keyboard.up("Space")
    press(page, "w", "o", "[")
    expect(page.locator(".layer-positive")).to_be_visible()
    expect(page.locator(".layer-positive")).to_have_css("opacity", "0.7")
    expect(page.locator(".layer-negative")).to_be_hidden()
    expect(page.locator(".layer-outline")).to_be_hidden()
    width = page.locator(".layer-page").bounding_box()["width"]
    press(page, "Equal")
    assert page.locator(".layer-page").bounding_box()["width"] > 1.3 * width

    press(page, "3")
    expect(page.get_by_text("The practice is over")).to_be_visible()
    page.keyboard.press("1")
    look(page)
    page.keyboard.press("Enter")
    press(page, "1", "Backspace")
    expect(page.locator(".current [aria-pressed=true]")).to_contain_text("×")
    look_at_item(page)
    page.keyboard.down("2")
    look_at_item(page)
    page.keyboard.down("2")
    page.keyboard.up("2")
    expect(page.locator("#number")).to_have_text("3")
    assert page.locator(".questions").bounding_box() == answers
    press(page, "s")
    expect(page.get_by_text("Time for a break")).to_be_visible()
    look(page)
    page.keyboard.press("Enter")
    press(page, "Numpad3")
    expect(page.locator("#skipped")).to_contain_text("answer at least 1 of them")
    expect(page.locator("#code")).to_be_hidden()
    page.keyboard.press("t")
    press(page, "2")
    expect(page.locator("#code")).to_have_text("C0DE")
    assert saved(page, session) == [(0, "✓✓"), (1, "×"), (1, "✓"), (2,), (2, "✓"), (3, "✓✓")]
    assert_accessible(page)


def test_answers_wait_in_the_browser_while_the_server_is_down(session, server, begin):
    page = begin(
        small_map_run(session), items=4, **NO_CONTROLS, completion_url=f"{server.url}/healthz"
    )
    page.wait_for_load_state("networkidle")
    server.kill()
    press(page, "1", "2", "3", "1")
    expect(page.locator("#trouble")).to_contain_text("kept in this browser")
    expect(page.locator("#waiting")).to_have_text("4")
    expect(page.locator("#completion")).to_be_hidden()
    server.start()
    assert saved(page, session) == [(0, "×"), (1, "✓"), (2, "✓✓"), (3, "×")]
    page.wait_for_url("/healthz")


def test_lost_replies_slow_images_hidden_tabs_and_a_second_device(session, begin, join_page):
    page = begin(small_map_run(session), items=6, **NO_CONTROLS)
    page.on("dialog", lambda dialog: dialog.accept())
    page.evaluate(HIDE_TAB, True)
    before = page.evaluate("performance.now()")
    page.wait_for_timeout(700)
    hidden = page.evaluate("performance.now()") - before
    page.evaluate(HIDE_TAB, False)
    page.route("**/answers", lambda route: (route.fetch(), route.abort()))
    press(page, "1")
    open_for = page.evaluate("performance.now()")
    press(page, "2")
    expect(page.locator("#waiting")).to_have_text("2")

    page.unroute_all(behavior="ignoreErrors")
    page.route("**/positive", lambda route: route.abort())
    page.reload()
    assert saved(page, session) == [(0, "×"), (1, "✓")]
    assert 1000 * session.scalar(select(Judgment.seconds).filter_by(position=0)) < open_for - hidden
    page.keyboard.press("3")
    expect(page.locator("#work")).to_have_attribute("data-state", "loading")
    page.unroute_all()
    page.wait_for_selector(READY)

    tablet = join_page(page.token)
    press(tablet, "1", "1")
    saved(tablet, session)
    press(page, "3")
    expect(page.locator("#overtaken")).to_be_visible()
    expect(page.locator("#number")).to_have_text("5")
    assert saved(page, session) == [(0, "×"), (1, "✓"), (2, "×"), (3, "×")]


def test_a_tab_goes_back_to_the_answers_that_a_restored_backup_holds(session, begin):
    page = begin(small_map_run(session), items=4, **NO_CONTROLS)
    press(page, "1", "1")
    saved(page, session)
    session.delete(session.scalars(select(Judgment).filter_by(position=1)).one())
    session.commit()
    press(page, "1")
    expect(page.locator("#overtaken")).to_contain_text("from the last answer that is saved")
    expect(page.locator("#number")).to_have_text("2")
    press(page, "2")
    assert saved(page, session) == [(0, "×"), (1, "✓")]


def test_the_rubric_by_touch_on_a_tablet(session, begin, assert_accessible):
    tablet = {"viewport": {"width": 768, "height": 1024}, "has_touch": True, "color_scheme": "dark"}
    page = begin(field_run(session), tablet, items=2, **NO_CONTROLS)
    assert_accessible(page)
    expect(page.locator(".layer-words rect")).to_have_count(5)

    def tap(*names):
        for name in names:
            page.wait_for_selector(READY)
            look(page)
            button = page.get_by_role("button", name=name)
            expect(button).to_be_in_viewport(ratio=1)
            button.tap()

    tap("Wrong", "Yes", "Marks this field", "Back", "Back", "2 No", "A clue")
    tap("Right", "Yes", "Split about evenly", "They alone")
    assert saved(page, session) == [(0, "wrong", "no", "3"), (1, "right", "yes", "3", "5")]


def test_a_long_value_is_shown_whole_above_answers_that_stay_in_view(session, begin):
    run = field_run(session)
    address = "NO. 17-G, JALAN SETIA INDAH (X) U13/X, SETIA ALAM, SEKSYEN U13, 40170 SHAH ALAM"
    for explanation in session.scalars(select(Explanation)):
        explanation.data = Variant(explanation.data.root | {"value": address})
    page = begin(run, {"viewport": {"width": 1280, "height": 720}}, items=2, **NO_CONTROLS)
    press(page, "1", "1")
    for part in page.locator("#value, #notes").all():
        assert part.evaluate("part => part.scrollHeight <= part.clientHeight + 1")
    for shown in (page.locator("#value"), page.get_by_role("button", name="Marks this field")):
        expect(shown).to_be_in_viewport(ratio=1)


def test_an_organiser_designs_previews_and_opens_a_study(
    session, organiser_page, assert_accessible
):
    field_run(session)
    page = organiser_page
    page.goto("/studies/new/rating")
    page.get_by_role("link", name="How good does each explanation look?").click()
    page.get_by_role("button", name="Continue").click()
    page.get_by_label("Title", exact=False).first.fill("Rubric")
    page.get_by_label("Main items").fill(str(FEW["items"]))
    page.get_by_label("without its explanation").check()
    page.get_by_text("Instructions and questions").click()
    page.get_by_text("Is the prediction right?").click()
    assert_accessible(page)
    page.get_by_role("button", name="Create study").click()
    assert_accessible(page)

    page.get_by_role("link", name="Preview as a rater").click()
    page.get_by_label("Neither").check()
    page.get_by_label("Not at all").check()
    assert_accessible(page)
    page.get_by_role("button", name="I agree").click()
    press(page, "1", "2", "4")
    expect(page.locator("#number")).to_have_text("2")
    page.get_by_role("link", name="Back to the study").click()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Open study").click()
    page.goto("/studies/1/rating/practice")
    expect(page.locator(".layer-words").first).to_be_visible()
    assert_accessible(page)
    assert session.scalar(select(Judgment)) is None
