"""Drives the annotation editor in a Playwright page, with the mouse and keys that people use."""

from playwright.sync_api import expect

from tests.factories.pace import look


class Editor:
    def __init__(self, page):
        self.page = page
        self.wait()

    def wait(self):
        self.page.wait_for_selector("#editor[aria-busy=false]")
        self.token = self.page.locator("#editor").get_attribute("data-page")
        self.finished = not self.token
        if self.token:
            self.sheet = self.page.request.get(f"{self.page.url.split('?')[0]}/{self.token}").json()

    def press(self, *keys):
        for key in keys:
            if key.removeprefix("Key").upper() in {"ENTER", "A", "J", "K", "X"}:
                look(self.page)
            self.page.keyboard.press(key)

    def on_screen(self, x, y):
        """Where a pixel of the page is in the window."""
        shown = self.page.locator(".viewport-content").bounding_box()
        place = int(self.page.locator("#editor").get_attribute("data-place"))
        scale = shown["width"] / self.sheet["pages"][place]["width"]
        return shown["x"] + x * scale, shown["y"] + y * scale

    def middle(self, word):
        left, top, right, bottom = self.sheet["words"][word]["box"]
        return (left + right) / 2, (top + bottom) / 2

    def click(self, word):
        self.page.mouse.click(*self.on_screen(*self.middle(word)))

    def drag(self, first, last):
        self.drag_between(self.middle(first), self.middle(last))

    def drag_between(self, start, end):
        self.page.mouse.move(*self.on_screen(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(*end), steps=2)
        self.page.mouse.up()

    def value(self, field):
        """The text beside the field with this number, counted from 1 as its key is."""
        return self.page.locator(f"[data-field='{field - 1}'] .value")

    def turn(self, key):
        """Press a key that leads to another page, and wait for that."""
        self.press(key)
        expect(self.page.locator("#editor")).not_to_have_attribute("data-page", self.token)
        self.wait()

    def save(self):
        self.turn("Enter")
