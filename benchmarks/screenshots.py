"""Takes the manual's pictures again, from the demo, into docs/pictures.

python -m benchmarks.screenshots [--demo FOLDER] [NAME ...]
"""

import io
import json
import re
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
from PIL import Image, ImageDraw
from playwright.sync_api import Page, ViewportSize

from annotator.api import Blindmark
from annotator.demo import names
from annotator.demo.building import build_demo
from annotator.formats.fonts import hangul_font
from benchmarks.live import BLINDMARK, OWN_HOME, Server, chromium

FOLDER = Path(__file__).parents[1] / "docs" / "pictures"
#: Pages ignore an answer to what has only just appeared.
LOOK_MS = 600
LAPTOP: ViewportSize = {"width": 1280, "height": 720}
TALL: ViewportSize = {"width": 1280, "height": 860}
READY = "#work[data-state=ready]"

INVOICE_TITLE = "Invoices"
COLUMNS = {"quantity": 60, "item": 150, "amount": 620}
INVOICE = [
    ("Invoice", "4711", "2026-05-04"),
    ("", "", ""),
    ("Qty", "Item", "Amount"),
    ("20", "Blue pens", "19.50"),
    ("12", "Copy paper, recycled", "120.00"),
    ("10", "Desk staplers", "142.50"),
    ("30", "Rolls of tape", "42.00"),
    ("50", "Red folders", "110.00"),
]
Box = tuple[float, float, float, float]


def _invoice() -> tuple[Image.Image, list[tuple[str, Box]]]:
    image = Image.new("L", (800, 600), 250)
    pen, font = ImageDraw.Draw(image), hangul_font(26)
    words: list[tuple[str, Box]] = []
    for line, cells in enumerate(INVOICE):
        for start, cell in zip(COLUMNS.values(), cells, strict=True):
            left, top = float(start), 70 + 56 * line
            for word in cell.split():
                pen.text((left, top), word, 20, font)
                words.append((word, (left, top, left + font.getlength(word), top + 30)))
                left += font.getlength(word + " ")
    return image, words


def _add_invoice_study(root: Path) -> None:
    image, words = _invoice()
    fields = [{"name": name, "group": "items"} for name in COLUMNS]
    design = {"kind": "annotation", "title": INVOICE_TITLE, "collection": "invoices"}
    with Blindmark(root) as home:
        home.add_pages("invoices", [image], words=[words])
        settings = {**design, "fields": [*fields, {"name": "number"}], "corrections": True}
        home.create_study(settings, open=True, owners=[names.VISITOR])


def _visit(page: Page, title: str) -> None:
    page.goto("/")
    page.goto(page.get_by_role("link", name=title, exact=True).evaluate("link => link.href"))


def _editor(page: Page, title: str = names.FIELDS_TITLE) -> None:
    _visit(page, title)
    page.get_by_role("button", name="Take part").click()
    page.wait_for_selector("#editor[aria-busy=false]")


def _line_items(page: Page) -> None:
    """One row is marked, and the editor proposes the others."""
    _editor(page, INVOICE_TITLE)
    image, words = _invoice()
    sheet = page.locator(".viewport-content").bounding_box()
    assert sheet
    scale = sheet["width"] / image.width
    middles = {
        word: (sheet["x"] + scale * (left + right) / 2, sheet["y"] + scale * (top + bottom) / 2)
        for word, (left, top, right, bottom) in words
    }
    for key, cell in [(4, "4711"), *enumerate(INVOICE[3], 1)]:
        page.keyboard.press(f"Digit{key}")
        page.mouse.move(*middles[cell.split()[0]])
        page.mouse.down()
        page.mouse.move(*middles[cell.split()[-1]], steps=2)
        page.mouse.up()
    page.mouse.move(0, 0)


def _trial(title: str, *, after: int = 0) -> Callable[[Page], None]:
    """The visitor's trial in this study, once they have pressed 1 `after` times."""

    def reach(page: Page) -> None:
        _visit(page, title)
        page.get_by_role("button", name="Take part").click()
        page.wait_for_selector(".consent")
        for question in page.locator(".consent fieldset").all():
            question.get_by_role("radio").first.check()
        page.get_by_role("button", name="I agree").click()
        pause = page.locator("[data-resume]:visible")
        for answered in range(after + 1):
            page.locator(READY).or_(pause).first.wait_for()
            page.wait_for_timeout(LOOK_MS)
            if pause.count():
                pause.click()
                page.wait_for_selector(READY)
                page.wait_for_timeout(LOOK_MS)
            if answered < after:
                page.keyboard.press("1")
                page.wait_for_timeout(LOOK_MS)

    return reach


def _report(page: Page) -> None:
    page.set_viewport_size(TALL)
    _visit(page, names.PAIRWISE_TITLE)
    page.get_by_role("link", name="Report", exact=True).click()
    page.get_by_text("Planned, on").first.wait_for()


def _grid(page: Page) -> None:
    page.set_viewport_size(TALL)
    page.goto("/runs")
    page.get_by_role("link", name="Manuscript maps", exact=True).click()
    page.wait_for_load_state("networkidle")


def _evidence(page: Page) -> None:
    page.goto("/runs")
    page.get_by_role("link", name="Dispatch fields", exact=True).click()
    page.locator("#predictions td a").first.click()
    page.wait_for_load_state("networkidle")


def _import_preview(page: Page) -> None:
    """A scan with its words, in FUNSD's format."""
    image, words = _invoice()
    form = [{"label": "other", "words": [{"text": text, "box": box} for text, box in words]}]
    page.goto("/")
    page.get_by_role("link", name="Pages", exact=True).click()
    page.get_by_role("link", name="Import pages").click()
    with tempfile.TemporaryDirectory() as scratch:
        scans = Path(scratch, "scans")
        scans.mkdir()
        image.save(scans / "invoice.png")
        (scans / "invoice.json").write_text(json.dumps({"form": form}))
        page.wait_for_load_state("networkidle")
        page.locator("[data-picker=folder]").set_input_files(scans)
        page.get_by_role("button", name="Preview").click()
        page.get_by_text("was found").wait_for()


def _choice_of_task(page: Page) -> None:
    page.goto("/studies/new")
    page.get_by_role("link", name="New rating study").click()
    page.get_by_text("What do you want to learn?").first.wait_for()


def _power(page: Page) -> None:
    """The forecast for a draft, which is a copy of the pairwise study."""
    _visit(page, names.PAIRWISE_TITLE)
    page.get_by_role("link", name="Settings", exact=True).click()
    page.get_by_role("button", name="Copy this study").click()
    heading = page.get_by_role("heading", name="Plan", exact=True)
    heading.evaluate("heading => scrollBy(0, heading.getBoundingClientRect().top - 24)")


PICTURES: dict[str, Callable[[Page], None]] = {
    "editor": _editor,
    "line-items": _line_items,
    "rating": _trial(names.HEATMAPS_TITLE, after=3),
    "rubric": _trial(names.RUBRIC_TITLE),
    "pairwise": _trial(names.PAIRWISE_TITLE),
    "distinction": _trial(names.DISTINCTION_TITLE),
    "simulation": _trial(names.SIMULATION_TITLE, after=1),
    "decision": _trial(names.DECISION_TITLE, after=1),
    "report": _report,
    "grid": _grid,
    "evidence": _evidence,
    "import-preview": _import_preview,
    "choice-of-task": _choice_of_task,
    "power": _power,
}


def _sign_in_link(server: Server) -> str:
    while not (link := re.search(r"Sign in: (\S+)", server.log.read_text())):
        time.sleep(0.05)
    return link[1]


@click.command()
@click.option("--demo", type=click.Path(exists=True), help="A built demo to copy, to save time.")
@click.argument("wanted", nargs=-1, type=click.Choice(list(PICTURES)))
def main(demo: str | None, wanted: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        if demo:
            shutil.copytree(demo, home / "demo")
        else:
            build_demo(home / "demo")
        _add_invoice_study(home / "demo")
        server = Server(home, "--no-browser", command=(*BLINDMARK, "demo"), env=OWN_HOME)
        with server, chromium() as browser:
            page = browser.new_page(base_url=server.url, locale="en-GB")
            page.set_default_timeout(45_000)
            page.goto(_sign_in_link(server))
            for name, reach in PICTURES.items():
                if wanted and name not in wanted:
                    continue
                page.set_viewport_size(LAPTOP)
                reach(page)
                page.wait_for_timeout(LOOK_MS)
                shot = Image.open(io.BytesIO(page.screenshot()))
                shot.save(FOLDER / f"{name}.webp", quality=90)
                click.echo(name)


if __name__ == "__main__":
    main()
