"""From files to reports in the browser, against figures that are worked out here from the keys."""

import csv
import random
import re
import statistics
from itertools import pairwise

import krippendorff
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from sklearn.metrics import cohen_kappa_score
from sqlalchemy import select

from annotator.demo.forms import draw_form
from annotator.demo.illumination import CLASSES, draw_manuscript
from annotator.rating.tables import Assignment, Slot, Trial
from annotator.runs.tables import Explanation
from tests.conftest import SHARED
from tests.factories.editor import Editor
from tests.factories.pace import look_at_item
from tests.factories.pages import write

PATIENCE = 120_000
PAGES = 8
SCORES = {"1": 0.0, "2": 0.6, "3": 1.0}


@pytest.fixture
def forms(tmp_path):
    """The SROIE receipts or, without the public data, the demo's forms as FUNSD files."""
    if SHARED.is_dir():
        return SHARED / "sroie"
    for seed in range(PAGES):
        form = draw_form(seed)
        words = [{"text": word.text, "box": word.box} for word in form.words]
        write(tmp_path / "forms" / f"{seed}.json", {"form": [{"label": "other", "words": words}]})
        form.image.save(tmp_path / "forms" / f"{seed}.png")
    return tmp_path / "forms"


@pytest.fixture
def manuscripts(tmp_path):
    """The UTP-110 pages or, without the public data, the demo's manuscripts."""
    if SHARED.is_dir():
        return SHARED / "manuscripts" / "utp-110"
    folder = tmp_path / "manuscripts"
    write(
        folder / "classes.csv", "name,id\n" + "\n".join(f"{c},{i}" for i, c in enumerate(CLASSES))
    )
    for part, name in enumerate(("images", "masks")):
        (folder / name).mkdir()
        for seed in range(6):
            Image.fromarray(draw_manuscript(seed)[part]).save(folder / name / f"{seed}.png")
    return folder


def open_and_invite(page, count):
    """Returns the tokens of the personal links that the People tab shows."""
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Open study").click()
    page.get_by_role("link", name="People", exact=True).click()
    page.get_by_label("Unnamed links").fill(str(count))
    page.get_by_role("button", name="Make links").click()
    links = page.get_by_role("textbox", name="Link for P")
    expect(links).to_have_count(count)
    return [link.input_value().rpartition("/")[2] for link in links.all()]


def assert_reported(page, expected):
    """`expected` maps (table, row, column) to a value that the page and its downloads must hold."""
    page.get_by_role("link", name="Report", exact=True).click()
    files = {}
    for label in ("CSV", "Report (HTML)"):
        with page.expect_download() as download:
            page.get_by_role("button", name=label, exact=True).click()
        files[label] = download.value.path().read_text("utf-8-sig")
    rows = csv.DictReader(files["CSV"].splitlines())
    reported = {(row["table"], row["row"], row["column"]): row["value"] for row in rows}
    assert {key: float(reported[key]) for key in expected} == pytest.approx(expected)
    for fold in page.locator("#appendix > summary, #appendix > details > summary").all():
        fold.click()
    assert not re.search(r"""<(script|link)|src=["'](?!data:)""", files["Report (HTML)"])
    for (_table, _row, column), value in expected.items():
        printed = f"{value:.{4 if column == 'MSE' else 3}f}".replace("-", "−")
        assert printed in page.locator("main").inner_text()
        assert printed in files["Report (HTML)"]


def neighbours(words):
    """Pairs of plain words side by side on a line, far enough apart to be told apart by a click."""
    pairs = [
        (index, index + 1)
        for index, (left, right) in enumerate(pairwise(words))
        if left["text"].isalnum()
        and right["text"].isalnum()
        and left["box"][2] <= right["box"][0]
        and abs(left["box"][1] - right["box"][1]) < 4
    ]
    return pairs[::2]


def annotate(editor, person):
    """Marks a page with some disagreement, and returns each field's words, or None if absent."""
    pairs = neighbours(editor.sheet["words"])
    ours, mine = random.Random(str(pairs)), random.Random(f"{pairs}{person}")
    marked = []
    for field in range(2):
        first, last = pairs[-field]
        editor.press(f"Digit{field + 1}")
        if (ours.random() < 0.35) != (mine.random() < 0.15):
            editor.press("KeyA")
            marked.append(None)
        elif mine.random() < 0.6:
            editor.drag(first, last)
            marked.append({first, last})
        else:
            editor.click(first)
            editor.press(f"Digit{field + 1}", "KeyU")
            marked.append({first})
    editor.save()
    return marked


def test_two_annotators(organiser_page, join_page, forms):
    page = organiser_page
    page.goto("/pages/import")
    page.locator("[data-picker=folder]").set_input_files(forms)
    expect(page.get_by_role("status")).to_contain_text("Files ready", timeout=PATIENCE)
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Import").click(timeout=PATIENCE)
    page.get_by_role("link", name="Open the collection").wait_for(timeout=PATIENCE)

    page.goto("/annotation/new")
    page.get_by_role("link", name="My own fields").click()
    page.get_by_label("Field name").fill("head")
    page.get_by_role("button", name="Add a field").click()
    page.keyboard.type("foot")
    page.locator("[name=sample]").fill(str(PAGES))
    page.locator("[name=seed]").fill("1")
    page.get_by_label("Annotated more than once").fill("100")
    page.get_by_role("button", name="Create study").click()

    marks = []
    for person, token in enumerate(open_and_invite(page, 2)):
        editor, pages = Editor(join_page(token)), {}
        while not editor.finished:
            expect(editor.value(1)).to_have_text("Not decided")
            known_by = str(editor.sheet["words"])
            pages[known_by] = annotate(editor, person)
        marks.append([pages[key] for key in sorted(pages)])
    assert [len(pages) for pages in marks] == [PAGES, PAGES]

    expected = {}
    for field, name in enumerate(("head", "foot")):
        first, second = ([answer[field] for answer in pages] for pages in marks)
        present = ([span is not None for span in spans] for spans in (first, second))
        both = [(a, b) for a, b in zip(first, second, strict=True) if a and b]
        expected["fields", name, "Presence κ"] = cohen_kappa_score(*present)
        expected["fields", name, "Span Jaccard"] = np.mean(
            [len(a & b) / len(a | b) for a, b in both]
        )
    assert min(expected.values()) < 0.9
    assert_reported(page, expected)


def rate(page, session, person):
    """Answers every item, and returns the score given to each explanation."""
    page.get_by_label("Neither").check()
    page.get_by_label("Not at all").check()
    page.get_by_role("button", name="I agree").click()
    given = {}
    for number in range(1, 21):
        look_at_item(page)
        expect(page.locator("#number")).to_have_text(str(number))
        token = page.locator(".layer-page").get_attribute("src").split("/")[-3]
        shown = (
            select(Slot.explanation_id)
            .join(Trial)
            .join(Assignment)
            .filter(Assignment.token == token)
        )
        explanation = session.scalar(shown)
        mine = random.Random(f"{explanation}/{person}")
        key = (mine if mine.random() < 0.3 else random.Random(explanation)).choice(list(SCORES))
        page.keyboard.press(key)
        given[explanation] = SCORES[key]
    expect(page.locator("#completion")).to_be_visible(timeout=PATIENCE)
    return given


def test_three_raters(organiser_page, join_page, manuscripts, blindmark, session):
    blindmark("train", "segmentation", manuscripts, "--name", "light", "--steps", 80, "--crop", 96)
    blindmark("run", "segmentation", "light", manuscripts, "--name", "maps")
    swept = session.execute(select(Explanation.method, Explanation.layer).distinct()).all()
    assert len(swept) == 4 * 5

    page = organiser_page
    page.goto("/studies/new/rating?task=rating")
    page.get_by_role("button", name="Continue").click()
    page.locator("[name=title]").fill("Heatmaps")
    for fold in ("Sample", "Controls for each rater"):
        page.get_by_role("heading", name=fold).click()
    page.locator("[name=seed]").fill("1")
    page.get_by_label("Main items").fill("20")
    for control in ("Practice items", "Hidden repeats", "Attention checks", "Random decoys"):
        page.get_by_label(control).fill("0")
    page.get_by_role("button", name="Create study").click()
    tokens = open_and_invite(page, 3)
    ratings = [rate(join_page(token), session, person) for person, token in enumerate(tokens)]
    assert len({tuple(given) for given in ratings}) == 3
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Close study").click()

    items = sorted(ratings[0])
    table = np.array([[given[item] for item in items] for given in ratings])
    # Among three answers, the most frequent and the median are the same.
    consensus = np.array([statistics.median(column) for column in table.T])
    alpha = krippendorff.alpha(table, level_of_measurement="ordinal")
    expected = {("agreement-score", "Krippendorff's α, ordinal", "Value"): alpha}
    for metric in ("pg", "ch", "acs"):
        scores = np.array([session.get(Explanation, i).scores[metric] for i in items], dtype=float)
        expected["metrics-items-score", metric, "MSE"] = np.nanmean((scores - consensus) ** 2)
    assert_reported(page, expected)
