"""How fast the annotation editor answers in Chromium, on scans with 3,000 words.

It also turns the pages of 50-page documents, with 250 or 2,500 cells marked in each.

python -m benchmarks.editor
"""

import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import Page

from annotator.annotation.answers import FieldDraft, Span
from annotator.annotation.content import contents_of
from annotator.annotation.design import design_of
from annotator.annotation.predictions import store_predictions
from annotator.core.home import Home
from annotator.formats.images import encode
from annotator.formats.words import Word
from annotator.pages.storing import NewPage, PageWriter
from annotator.studies.opening import open_study
from annotator.studies.operations import create_study
from annotator.studies.participants import invite
from benchmarks.harness import main, spread
from benchmarks.live import Server, chromium

ROWS, COLUMNS = 120, 25
DOCUMENT_PAGES, DOCUMENT_ROWS, DOCUMENT_COLUMNS = 50, 50, 10
CELLS = {"code": [0], "item": [2, 3, 4], "quantity": [6], "price": [7], "amount": [9]}
A4_INCHES = (8.27, 11.69)
# How long a fast annotator looks at a page whose drafts are right.
READING_MS = 1500

# `busy` is the main thread's time in an event's handlers and in the frame that shows its result.
# `shown` runs from Enter until the browser reports that the frame with the next scan is on the
# screen. It reports that only of text and images, hence the mark.
PROBES = """() => {
  const times = (window.times = { busy: [], shown: [] });
  let started, pressed, frameBegan;
  const stamp = () => { frameBegan = performance.now(); requestAnimationFrame(stamp); };
  stamp();
  for (const kind of ["pointerup", "wheel"]) {
    addEventListener(kind, () => { started = performance.now(); }, true);
    addEventListener(kind, () => {
      const handled = performance.now() - started;
      requestAnimationFrame(() => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => times.busy.push(handled + performance.now() - frameBegan);
        port2.postMessage(0);
      });
    });
  }
  addEventListener("keydown", (event) => { pressed = event.timeStamp; }, true);
  const content = document.querySelector(".viewport-content");
  new MutationObserver(() => {
    const mark = Object.assign(document.createElement("p"), { textContent: "." });
    mark.setAttribute("elementtiming", "scan");
    content.append(mark);
  }).observe(document.querySelector("#editor"), { attributeFilter: ["data-place"] });
  new PerformanceObserver((list) => times.shown.push(list.getEntries()[0].renderTime - pressed))
    .observe({ type: "element" });
}"""


def _scan(dpi: int, rows: int = ROWS, columns: int = COLUMNS) -> NewPage:
    width, height = (round(side * dpi) for side in A4_INCHES)
    across, down = width // columns, height // rows
    image = Image.new("L", (width, height), 250)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(down * 0.7)
    words = []
    for index in range(rows * columns):
        left, top = index % columns * across, index // columns * down
        text = "Total" if index == columns * 3 - 2 else f"w{index:04}"
        pen.text((left, top), text, font=font, fill=20)
        words.append(Word(text, (left, top, left + across * 0.8, top + down * 0.8)))
    return NewPage("", "", image.size, words, {}, {}, *encode(image))


def _invitation(dpi: int, root: Path, count: int) -> str:
    scan = _scan(dpi)
    design = {"collection": "dense", "fields": [{"name": "total", "rule": {"labels": ["Total"]}}]}
    with Home(root) as home, home.session() as session:
        writer = PageWriter(session, "dense")
        for number in range(count):
            writer.add(replace(scan, name=f"page-{number}", origin=str(number)))
        writer.flush()
        study = create_study(session, kind="annotation", title="Dense", design=design)
        open_study(session, study)
        [(_person, token)] = invite(session, study, [None])
        session.commit()
    return token


def _document_invitation(marked_rows: int, root: Path, count: int) -> str:
    """To documents whose drafts have the first rows of every page as line items."""
    scan = _scan(200, DOCUMENT_ROWS, DOCUMENT_COLUMNS)
    fields = [{"name": name, "group": "items"} for name in CELLS]
    design = {"collection": "long", "fields": fields, "whole_documents": True, "corrections": True}
    starts = [
        (page * DOCUMENT_ROWS + row) * DOCUMENT_COLUMNS
        for page, row in product(range(DOCUMENT_PAGES), range(marked_rows))
    ]
    draft = {
        name: FieldDraft(
            status="ok",
            spans=tuple(
                Span(words=tuple(start + column for column in columns), row=row)
                for row, start in enumerate(starts, 1)
            ),
        )
        for name, columns in CELLS.items()
    }
    with Home(root) as home, home.session() as session:
        writer = PageWriter(session, "long")
        for copy, number in product(range(count), range(1, DOCUMENT_PAGES + 1)):
            name = f"{copy}:{number}"
            writer.add(replace(scan, name=name, origin=name, document=str(copy), number=number))
        writer.flush()
        study = create_study(session, kind="annotation", title="Long", design=design)
        firsts = [content.pages[0].id for content in contents_of(session, design_of(study))]
        store_predictions(session, study, dict.fromkeys(firsts, draft), source="benchmark")
        open_study(session, study)
        [(_person, token)] = invite(session, study, [None])
        session.commit()
    return token


def _taken(page: Page, name: str) -> dict[str, float]:
    page.wait_for_timeout(200)
    return spread(page.evaluate("name => times[name].splice(0)", name))


def _measure(page: Page, turns: int) -> dict[str, Any]:
    page.wait_for_selector("#editor[aria-busy=false]")
    page.wait_for_timeout(READING_MS)
    page.evaluate(PROBES)
    for step in range(3 * turns):
        page.mouse.click(300 + 37 * step % 300, 100 + 53 * step % 500)
        page.wait_for_timeout(40)
    figures = {"click": _taken(page, "busy")}
    for step in range(turns):
        page.mouse.move(300, 100 + 20 * step)
        page.mouse.down()
        page.mouse.move(600, 140 + 20 * step, steps=3)
        page.mouse.up()
        page.wait_for_timeout(40)
    figures["drag"] = _taken(page, "busy")
    for step in range(2 * turns):
        page.mouse.wheel(0, 40 if step % 2 else -40)
        page.wait_for_timeout(60)
    figures["pan"] = _taken(page, "busy")
    if page.locator("#pager").is_visible():
        for _ in range(turns):
            page.keyboard.press("Period")
            page.wait_for_timeout(READING_MS / 3)
        figures["turn_page"] = _taken(page, "shown")
    for _ in range(turns):
        page.keyboard.press("Enter")
        page.wait_for_timeout(READING_MS)
    return figures | {"next_page": _taken(page, "shown")}


def _in_browser(invite_to: Callable[[Path, int], str], quick: bool) -> dict[str, Any]:
    turns = 6 if quick else 20
    with tempfile.TemporaryDirectory() as scratch:
        token = invite_to(root := Path(scratch, "home"), turns + 1)
        with Server(root) as server, chromium() as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 720})
            page.goto(f"{server.url}/join/{token}")
            page.locator("button.primary").click()
            return _measure(page, turns)


def at_resolution(dpi: int, quick: bool) -> Mapping[str, Any]:
    figures = _in_browser(partial(_invitation, dpi), quick)
    return {f"{dpi}_dpi": {"words": ROWS * COLUMNS} | figures}


def in_documents(marked_rows: int, quick: bool) -> Mapping[str, Any]:
    words = DOCUMENT_PAGES * DOCUMENT_ROWS * DOCUMENT_COLUMNS
    figures = _in_browser(partial(_document_invitation, marked_rows), quick)
    return {f"{marked_rows * DOCUMENT_PAGES}_rows": {"words": words} | figures}


if __name__ == "__main__":
    scans = {f"{dpi}_dpi": partial(at_resolution, dpi) for dpi in (200, 600)}
    documents = {f"{rows * DOCUMENT_PAGES}_rows": partial(in_documents, rows) for rows in (1, 10)}
    main({**scans, **documents}, quick=[*scans, "50_rows"])
