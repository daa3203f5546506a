"""The readers against files that other programs wrote, and figures counted independently."""

import json
import shutil
from collections import Counter

import pytest
from PIL import Image, ImageChops, ImageStat

from annotator.formats.images import read_image
from annotator.formats.readers.file_page import FilePage
from annotator.formats.words import hull
from annotator.pages.importing import import_paths
from annotator.pages.inspection import inspect
from annotator.pages.operations import find_collection, label_sets, pages_of
from assessment.statistics.values import value_norm


def test_every_sample_gives_its_expected_words(shared, blindmark, monkeypatch, subtests):
    folder, lines = shared / "ocr", []
    add_line = FilePage.add_line

    def counting(sheet, text, box):
        lines.append(add_line(sheet, text, box))
        return lines[-1]

    monkeypatch.setattr(FilePage, "add_line", counting)
    for name, expected in json.loads((folder / "expected.json").read_text())["files"].items():
        with subtests.test(name):
            lines.clear()
            image = expected["pages"][0]["image"]
            options = ["--image", folder / image] if image else []
            pages = json.loads(blindmark("inspect", folder / name, *options, "--json").stdout)[
                "pages"
            ]
            is_lines = expected["level"] == "line"
            count = len(lines) if is_lines else sum(len(page["words"]) for page in pages)
            assert count == expected["word_count"]
            for page, wanted in zip(pages, expected["pages"], strict=True):
                check_page(page, wanted, is_lines=is_lines)


def check_page(page, wanted, *, is_lines):
    if "image_size" in wanted:
        assert [page["width"], page["height"]] == wanted["image_size"]
    if wanted["word_count"]:
        texts = wanted["first_word"].split() if is_lines else [wanted["first_word"]]
        first = page["words"][: len(texts)]
        assert [word["text"] for word in first] == texts
        box = hull(word["box"] for word in first)
        assert box == pytest.approx(wanted["first_box_px"], abs=0.02)


def test_funsd_keeps_every_word_and_entity(shared, session):
    folder = shared / "funsd" / "testing_data"
    summary = import_paths(session, [folder], "forms")
    assert (summary.added, summary.skips) == (30, [])
    for page in pages_of(session, find_collection(session, "forms"), words=True):
        form = json.loads((folder / "annotations" / f"{page.name}.json").read_text())["form"]
        wanted = Counter(
            (entity["label"], frozenset(boxes))
            for entity in form
            if (boxes := [tuple(word["box"]) for word in entity["words"] if word["text"].strip()])
        )
        words = page.words
        assert wanted == Counter(
            (name, frozenset(words[index].box for index in span))
            for name, label in page.labels["FUNSD"].items()
            for span in label.spans
        )


def test_sroie_strings_become_spans_with_the_same_value(shared, session):
    summary = import_paths(session, [shared / "sroie"], "receipts")
    assert (summary.added, summary.skips) == (40, [])
    collection = find_collection(session, "receipts")
    for page in pages_of(session, collection, words=True):
        words = page.words
        for label in page.labels["SROIE"].values():
            for span in label.spans + label.secondary:
                assert value_norm("".join(words[i].text for i in span)) == value_norm(label.text)
    counts = {name: f.statuses for name, f in label_sets(session, collection.id)["SROIE"].items()}
    assert counts["company"] == {"ok": 38, "undecided": 2}
    assert {
        name: count["undecided"] for name, count in counts.items() if count["undecided"]
    } == summary.undecided


def test_label_studio_regions_are_laid_over_funsd_words(shared, session, tmp_path):
    for part in ("images/82092117.png", "annotations/82092117.json"):
        shutil.copy(shared / "funsd/testing_data" / part, tmp_path)
    tasks = shared / "ocr/label-studio/funsd_tasks.json"
    summary = import_paths(session, [*tmp_path.glob("82*"), tasks], "forms")
    assert "no image for 3 of its 4 pages" in summary.skips[0].reason
    [page] = pages_of(session, find_collection(session, "forms"))
    labels = page.labels
    assert (
        labels["Label Studio prediction funsd-export"]["question"].spans
        == labels["FUNSD"]["question"].spans
    )


def test_a_rotated_pdf_has_the_same_words_turned(shared):
    [flat] = inspect(shared / "pdf/nics-2015-11.pdf")
    [turned] = inspect(shared / "pdf/nics-2015-11-rotated.pdf")
    assert (flat.frame.size, turned.frame.size) == ((4200, 2550), (2550, 4200))
    wanted = {(w.text, 2550 - w.box[3], w.box[0]) for w in flat.words}
    near = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)]
    assert len(turned.words) == len(flat.words) > 1000
    for text, (left, top, _right, _bottom), *_source in turned.words:
        assert any((text, left + dx, top + dy) in wanted for dx, dy in near)


def test_a_pdf_s_boxes_cover_its_ink(shared):
    [page] = inspect(shared / "pdf/scotus-transcript-p1.pdf")
    assert "IN THE SUPREME COURT OF THE UNITED STATES" in " ".join(w.text for w in page.words)
    image = read_image(page.scan.picture(page.frame).data).convert("L")
    ink = sum(image.histogram()[:128])
    for word in page.words:
        image.paste(255, word.box)
    assert sum(image.histogram()[:128]) < 0.01 * ink


def test_exif_orientations_give_one_picture(shared):
    first, *others = (read_image(path) for path in sorted((shared / "images/exif").glob("Land*")))
    for image in others:
        assert image.size == (1800, 1200)
        difference = ImageChops.difference(image.reduce(20), first.reduce(20))
        assert max(ImageStat.Stat(difference).mean) < 3


def test_a_tiff_with_alpha_gives_three_pages_on_white(shared, session, home):
    import_paths(session, [shared / "images/multi-page-images-alpha.tiff"], "c", use_ocr=False)
    pages = pages_of(session, find_collection(session, "c"))
    assert [page.name[-2:] for page in pages] == ["p1", "p2", "p3"]
    with Image.open(home.files.path(pages[2].image)) as image:
        assert image.size == (2476, 3204)
        assert image.convert("L").getpixel((5, 5)) > 250
