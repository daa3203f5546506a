"""`blindmark demo` from a built wheel, far from the checkout, and every page that it leads to."""

import re
import shutil
import subprocess
import sys
import sysconfig
import time
import venv
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.live import Server
from tests.factories.editor import Editor
from tests.factories.pace import look

CHECKOUT = Path(__file__).parents[2]
# Files, and those tabs of the tasks' studies that are like any other study's.
UNVISITED = r"\.\w+$|/(maps|explanations)/\d|/image$|^/studies/[4-7]/(people|log|settings)"
LINKS = "links => links.map(link => link.href)"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The command of a new environment that has the wheel, and borrows only its dependencies."""
    folder = tmp_path_factory.mktemp("installed")
    ignored = shutil.ignore_patterns(".*", "node_modules", "build", "*.egg-info")
    source = shutil.copytree(CHECKOUT, folder / "source", ignore=ignored)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, source]
    subprocess.run(build, check=True, capture_output=True)
    shutil.rmtree(source)
    venv.create(folder / "env", symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "env", "install", "--no-deps"]
    subprocess.run([*pip, *folder.glob("*.whl")], check=True, capture_output=True)
    [packages] = folder.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "env" / "bin" / "blindmark"


@pytest.fixture(scope="module")
def server(installed, tmp_path_factory):
    home = tmp_path_factory.mktemp("demo") / "home"
    demo = Server(home, "--no-browser", command=(str(installed), "demo")).start(patience=400)
    while not (link := re.search(r"Sign in: (\S+)", demo.log.read_text())):
        assert demo.process.poll() is None
        time.sleep(0.05)
    demo.link = link[1]
    yield demo
    demo.kill()


@pytest.mark.parametrize(
    "browser_settings",
    [
        {"color_scheme": "light", "locale": "en-GB"},
        {"color_scheme": "dark", "locale": "ko-KR", "viewport": {"width": 820, "height": 1180}},
    ],
    ids=["light-english-laptop", "dark-korean-tablet"],
)
def test_every_linked_page_is_accessible(server, new_page, assert_accessible, browser_settings):
    page = new_page(**browser_settings)
    page.goto(server.link)
    waiting, seen, checked = ["/"], {("/",)}, set()
    while waiting:
        response = page.goto(path := waiting.pop())
        assert response.ok, path
        # Some addresses only redirect to a page that has its own links too.
        if page.url in checked:
            continue
        checked.add(page.url)
        expect(page.locator("html")).to_have_attribute("lang", browser_settings["locale"][:2])
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        for link in map(urlsplit, page.locator("a[href]").evaluate_all(LINKS)):
            # One page of each kind will do, but the studies differ, and so do the runs.
            kind = re.sub(r"(?<!studies)(?<!^/runs)/\d+", "/N", link.path), *parse_qs(link.query)
            if kind not in seen and not re.search(UNVISITED, link.path):
                seen.add(kind)
                waiting.append(link._replace(fragment="").geturl())
    assert len(seen) > 35


def test_the_reports_say_who_is_simulated_and_work_is_left(server, new_page):
    page = new_page()
    page.goto(server.link)
    for number, figure in ((1, "Span Jaccard"), (2, "MSE"), (3, "Krippendorff's α")):
        page.goto(f"/studies/{number}/report")
        page.locator("main details").evaluate_all("folds => folds.forEach(f => f.open = true)")
        text = page.locator("main").inner_text()
        assert figure in text
        assert "Simulated participants" in text
        assert re.findall(r"P\d+\b(?! \(simulated\))", text) == []

    page.goto("/studies/1")
    page.get_by_role("button", name="Take part").click()
    assert not Editor(page).finished
    page.goto("/studies/2")
    look(page)
    page.get_by_role("button", name="Take part").click()
    expect(page.get_by_role("button", name="I agree")).to_be_visible()


def test_each_task_has_its_finding_and_the_visitor_can_find_the_seal(server, new_page):
    page = new_page()
    page.goto(server.link)
    for number, best in enumerate(("LRP", "Occlusion", "With explanation", "Occlusion"), 4):
        page.goto(f"/studies/{number}/report")
        expect(page.get_by_text("Planned, on").first).to_contain_text(
            f"{best} is above", timeout=60_000
        )
    page.goto("/studies/6")
    expect(page.get_by_text("goes by the seal")).to_be_hidden()
    page.get_by_role("button", name="Take part").click()
    for answer in ("Neither", "Not at all"):
        page.get_by_label(answer).check()
    page.get_by_role("button", name="I agree").click()
    page.wait_for_selector("#work")
    page.goto("/studies/6")
    expect(page.get_by_role("row").last).to_contain_text(re.compile("Grad-CAM|Gradients|Occlusion"))
    page.get_by_text("Show the answer").click()
    expect(page.get_by_text("goes by the seal")).to_be_visible()
