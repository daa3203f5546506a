"""A person's pace in a browser: pages ignore an answer to what has only just appeared."""

READY = "#work[data-state=ready]"


def look(page):
    page.wait_for_timeout(510)


def look_at_item(page):
    page.wait_for_selector(READY)
    page.wait_for_timeout(260)
