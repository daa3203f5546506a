"""Drives the rater's page in a Playwright page."""

from playwright.sync_api import expect
from sqlalchemy import select

from annotator.rating.tables import Judgment
from tests.factories.pace import look_at_item


def press(page, *keys):
    for key in keys:
        look_at_item(page)
        page.keyboard.press(key)


def saved(page, session):
    expect(page.locator("#status")).to_have_text("Saved", timeout=20_000)
    query = select(Judgment).order_by(Judgment.position, Judgment.revision)
    return [(j.position, *j.answers.values()) for j in session.scalars(query)]
