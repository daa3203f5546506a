import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import Locator, expect

from benchmarks.live import chromium, firefox
from tests.conftest import PASSWORD
from tests.factories.pace import READY, deliberately
from tests.factories.rating import opened_study

WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
ACTIONS = ["check", "click", "dblclick", "fill", "press", "select_option", "set_input_files", "tap"]

expect.set_options(timeout=20_000)
for name in ACTIONS:
    setattr(Locator, name, deliberately(getattr(Locator, name)))


@pytest.fixture(scope="module")
def browser(request):
    launch = firefox if request.config.getoption("firefox") else chromium
    with launch() as launched:
        yield launched


@pytest.fixture
def new_page(browser, server):
    """new_page() is a tab in a browser profile of its own. A script or CSP error fails the test."""
    contexts, errors = [], []

    def open_tab(**options):
        options = {"viewport": {"width": 1280, "height": 720}, "base_url": server.url} | options
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda m: "Content Security Policy" in m.text and errors.append(m.text))
        return page

    yield open_tab
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def organiser_page(new_page, organiser):
    page = new_page()
    page.goto("/")
    page.get_by_label("Name").fill(organiser.name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url("/")
    return page


@pytest.fixture
def join_page(new_page):
    """join_page(token) is a tab that has followed that personal link to its work."""

    def follow(token, **options):
        page = new_page(**options)
        page.goto(f"/join/{token}")
        with page.expect_navigation():
            page.locator("button.primary").click()
        return page

    return follow


@pytest.fixture
def begin(session, join_page):
    """begin(run, **design) is a rater's tab, at the first item of a new study."""

    def open_first_item(run, browser=None, **design):
        study, [token] = opened_study(session, run, people=1, background=[], **design)
        page = join_page(token, **browser or {})
        page.locator(".consent button.primary").click()
        page.wait_for_selector(READY)
        page.study, page.token = study, token
        return page

    return open_first_item


@pytest.fixture(scope="session")
def assert_accessible():
    axe = Axe()

    def check(page):
        results = axe.run(page, options={"runOnly": WCAG_22_AA, "resultTypes": ["violations"]})
        assert results.violations_count == 0, f"{page.url}\n{results.generate_report()}"

    return check
