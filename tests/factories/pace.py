"""A person's pace in a browser: pages ignore an answer to what has only just appeared."""

from functools import wraps

READY = "#work[data-state=ready]"
FORGET_LAST_PRESS = """() => {
  if (origin !== "null") sessionStorage.removeItem("blindmark:press");
  return true;
}"""


def deliberately(action):
    """A locator's action that waits for the page's scripts, and is never half of a double click.

    Playwright acts as soon as an element is there, which no person can.
    """

    @wraps(action)
    def act(locator, *args, **options):
        locator.wait_for(state="attached")
        locator.page.wait_for_load_state()
        # Unlike `evaluate`, this outlives a reload.
        locator.page.wait_for_function(FORGET_LAST_PRESS)
        result = action(locator, *args, **options)
        locator.page.wait_for_load_state()
        return result

    return act


def look(page):
    page.wait_for_timeout(510)


def look_at_item(page):
    page.wait_for_selector(READY)
    page.wait_for_timeout(260)
