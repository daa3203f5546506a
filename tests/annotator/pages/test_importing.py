import hashlib
import io
import json
import time
import unicodedata
from unittest.mock import Mock

import pytest
from PIL import Image, ImageDraw

from annotator.core.errors import UserError
from annotator.formats import ocr
from annotator.formats.fonts import hangul_font
from annotator.formats.labels import Label
from annotator.formats.readers.file_page import FilePage
from annotator.pages import reading
from annotator.pages.importing import import_paths
from annotator.pages.operations import collection_named, pages_of
from tests.factories.pages import funsd, image_bytes, write
from tests.factories.word_files import SAMPLES, label_studio

needs_tesseract = pytest.mark.skipif(
    not {"eng", "kor"} <= set(ocr.installed_languages()), reason="needs Tesseract with eng and kor"
)


@pytest.fixture
def bring(session, tmp_path):
    """bring({name: content}) imports a new folder. Returns the summary, and the pages by name."""
    calls = iter(range(99))

    def run(files, **options):
        folder = tmp_path / str(next(calls)) / "in"
        for name, content in files.items():
            write(folder / name, content)
        summary = import_paths(session, [folder], "c", **{"use_ocr": False} | options)
        collection = collection_named(session, "c")
        return summary, {p.name: p for p in (pages_of(session, collection) if collection else [])}

    return run


def texts(pages):
    return {name: " ".join(word.text for word in page.words) for name, page in pages.items()}


def tiff(*shades):
    first, *others = (Image.new("L", (400, 200), shade) for shade in shades)
    first.save(file := io.BytesIO(), "TIFF", save_all=True, append_images=others)
    return file.getvalue()


@pytest.mark.parametrize(("room", "parses"), [(100, 5), (0, 10)])
def test_a_word_file_is_parsed_once_if_there_is_room(bring, monkeypatch, room, parses):
    monkeypatch.setattr(reading, "_KEPT_WORDS", room)
    monkeypatch.setattr(reading, "read_word_file", parse := Mock(wraps=reading.read_word_file))
    scans = {f"{number}.png": image_bytes(shade=number) for number in range(5)}
    _summary, pages = bring(scans | {f"{number}.json": funsd(f"p{number}") for number in range(5)})
    assert texts(pages) == {str(number): f"p{number}" for number in range(5)}
    assert parse.call_count == parses


def test_words_are_stored_in_reading_order_and_labels_follow_them(bring):
    form = funsd("first row", "second")
    form["form"].reverse()
    form["form"][0]["words"].insert(0, {"text": " ", "box": [0, 0, 5, 5]})
    _, pages = bring({"a.png": image_bytes(), "a.json": form})
    assert texts(pages) == {"a": "first row second"}
    assert pages["a"].labels["FUNSD"]["answer"].spans == [[0, 1], [2]]
    assert pages["a"].labels["FUNSD"]["header"] == Label("absent")


@pytest.mark.parametrize(
    ("image", "words"),
    [
        ("images/a.PNG", "annotations/A.json"),
        ("a.png", "a.png.2024.ocr.json"),
        ("a.bin.png", "a.json"),
        ("a.png", "gt_a.txt"),
        ("a.png", "a_ocr.json"),
        (unicodedata.normalize("NFD", "공문.png"), "공문.json"),
    ],
)
def test_a_word_file_finds_its_image_by_name(bring, image, words):
    summary, pages = bring(
        {image: image_bytes(), words: funsd("hello"), "b.png": image_bytes(shade=1)}
    )
    assert (sorted(texts(pages).values()), summary.skips) == (["", "hello"], [])


def test_equal_names_in_different_folders_stay_apart(bring):
    files = {f"img/{part}/1.png": image_bytes(shade=len(part)) for part in ("test", "train")}
    files |= {f"ocr/{part}/1.json": funsd(part) for part in ("test", "train")}
    assert texts(bring(files)[1]) == {"1": "test", "in/img/train/1": "train"}


def test_a_similar_name_is_no_match_and_an_ambiguous_one_is_refused(bring):
    files = {"r.v2.png": image_bytes(), "r.v1.json": funsd("x"), "a.json": funsd("x")}
    summary, pages = bring(
        files | {"a.png": image_bytes(shade=1), "a.jpg": image_bytes(format="JPEG")}
    )
    assert set(texts(pages).values()) == {""}
    assert "in/a.json could belong to in/a.jpg or to in/a.png" in summary.skips[0].reason
    assert "in/r.v1.json has no image" in summary.skips[1].reason


def test_one_word_file_serves_many_images_or_the_pages_of_one(bring):
    line = '%s\t[{"transcription": "%s", "points": [[0, 0], [9, 9]]}]\n'
    blocks = [block | {"Page": 2} for block in SAMPLES["Textract"]["Blocks"]]
    files = {"x.png": image_bytes(), "y.png": image_bytes(shade=1), "t.tif": tiff(1, 2)}
    files |= {
        "Label.txt": line % ("c/y.png", "why") + line % ("x.png", "ex"),
        "t.json": {"Blocks": blocks},
    }
    assert texts(bring(files)[1]) == {"x": "ex", "y": "why", "t p1": "", "t p2": "제목 a&b"}


def test_importing_again_adds_nothing_even_under_another_name(bring, home):
    files = {"a.png": image_bytes(), "a.json": SAMPLES["AI-Hub: public"], "t.tif": tiff(1, 1)}
    bring(files)
    stored = home.files.names()
    summary, pages = bring(files | {"copy.tif": files["t.tif"]})
    assert (summary.added, summary.present, summary.updated, len(pages)) == (0, 5, 0, 3)
    assert home.files.names() == stored


def test_words_and_labels_may_come_later_but_words_never_change(bring):
    bring({"a.png": image_bytes()})
    bring({"a.png": image_bytes(), "a.json": funsd("TOTAL 9.50")})
    summary, pages = bring({"a.png": image_bytes(), "a.txt": {"total": "9.50", "date": "1/2/03"}})
    assert summary.updated == 1
    assert pages["a"].labels["SROIE"] == {
        "total": Label("ok", [[1]], [], "9.50"),
        "date": Label("undecided", text="1/2/03"),
    }
    summary, pages = bring({"a.png": image_bytes(), "a.json": funsd("other")})
    assert "already in the collection with other words" in summary.skips[0].reason
    assert texts(pages) == {"a": "TOTAL 9.50"}


@pytest.mark.parametrize("copy", ["b", "more/a"])
def test_a_copy_never_replaces_a_pages_labels_but_its_own_file_does(bring, copy):
    form, other = funsd("hello"), funsd("hello")
    other["form"][0]["label"] = "question"
    files = {"a.png": image_bytes(), "a.json": form}
    for _twice in "12":
        summary, pages = bring(files | {f"{copy}.png": image_bytes(), f"{copy}.json": other})
        assert pages["a"].labels["FUNSD"]["answer"].spans == [[0]]
        assert (summary.updated, [skip.name for skip in summary.skips]) == (0, [f"in/{copy}.png"])
    summary, pages = bring(files | {"a.json": other})
    assert (summary.updated, pages["a"].labels["FUNSD"]["question"].spans) == (1, [[0]])


def test_a_copy_in_another_folder_is_named(bring):
    summary, pages = bring({"cat/1.png": image_bytes(), "dog/2.png": image_bytes()})
    assert list(pages) == ["1"]
    assert summary.notes[0].startswith("in/dog/2.png: The same image came from another folder")


BAD = {
    "cut.png": image_bytes()[:-40],
    "text.jpg": "not an image",
    "cut.pdf": b"%PDF-1.7\n",
    "spoiled.png": image_bytes(shade=3),
    "spoiled.json": "{",
    "second.tif": tiff(4, 5)[:-9000],
}


def test_bad_files_store_nothing(bring, home):
    summary, pages = bring(BAD)
    assert {skip.name for skip in summary.skips} == {f"in/{name}" for name in BAD}
    assert all(skip.name in skip.reason for skip in summary.skips)
    assert (pages, home.files.names()) == ({}, [])


def test_the_command_takes_the_rest_and_exits_with_the_reasons(tmp_path, blindmark):
    for name, content in (BAD | {"good.png": image_bytes(), "README.md": "# Hello"}).items():
        write(tmp_path / "in" / name, content)
    result = blindmark(
        "import", tmp_path / "in", "--collection", "c", "--no-ocr", "--json", fails=True
    )
    summary = json.loads(result.stdout)
    assert (summary["added"], summary["unused"][0]["name"]) == (1, "in/README.md")
    assert "Not taken: in/cut.png is damaged" in result.stderr
    assert json.loads(blindmark("collection", "list", "--json").stdout)[0]["pages"] == 1
    blindmark("collection", "delete", "c", "--yes")
    assert json.loads(blindmark("collection", "list", "--json").stdout) == []


def layer(sha256=None, **title):
    source = {"source": {"label_sha256": sha256}} if sha256 else {}
    fields = {"제목": {"status": "ok"} | title, "수신": {"status": "absent", "annotation_ids": []}}
    secondary = [{"field": "제목", "annotation_ids": [7]}]
    record = {"doc_id": "page", "annotator": "A1", "fields": fields, "secondary_spans": secondary}
    return json.dumps(record | source) + "\n" + json.dumps(record | {"doc_id": "elsewhere"})


def test_kodocxai_is_joined_by_id_and_occurrence_after_checking_the_hash(bring):
    labels = json.loads(json.dumps(SAMPLES["AI-Hub: administrative"]))
    labels["annotations"].reverse()
    content = json.dumps(labels).encode()
    span = {"annotation_ids": [7], "annotation_occ": [1]}
    summary, pages = bring(
        {"page.png": image_bytes(), "page.json": content, "k.jsonl": layer("0" * 64, **span)}
    )
    assert "SHA-256 differs" in summary.skips[0].reason
    assert pages["page"].labels == {}
    assert "(8, 0)" in bring({"k.jsonl": layer(annotation_ids=[8])})[0].skips[0].reason
    summary, pages = bring({"k.jsonl": layer(hashlib.sha256(content).hexdigest(), **span)})
    assert pages["page"].labels == {
        "A1": {"제목": Label("ok", [[0]], [[1]]), "수신": Label("absent")}
    }
    assert "1 pages that the collection does not have" in summary.skips[0].reason


def test_a_second_record_of_one_annotator_does_not_replace_the_first(bring):
    files = {"page.png": image_bytes(), "page.json": SAMPLES["AI-Hub: administrative"]}
    first, second = layer(annotation_ids=[7]), layer(status="absent", annotation_ids=[])
    summary, pages = bring(files | {"k1.jsonl": first, "k2.jsonl": second})
    assert pages["page"].labels["A1"]["제목"].spans == [[0]]
    assert "k2.jsonl has a second, different record of page by A1" in summary.skips[1].reason
    assert bring({"k2.jsonl": second})[1]["page"].labels["A1"]["제목"].status == "absent"


def test_each_label_studio_annotator_keeps_their_own_labels(bring):
    [task] = json.loads(json.dumps(SAMPLES["Label Studio"]))
    region = {"x": 25, "y": 0, "width": 50, "height": 50, "rectanglelabels": ["title"]}
    task["annotations"].append({"completed_by": 4, "result": [{"value": region}]})
    _, pages = bring({"page.png": image_bytes(), "export.json": [task]})
    spans = {author: fields["title"].spans for author, fields in pages["page"].labels.items()}
    assert spans == {"Label Studio 3": [[0, 1]], "Label Studio 4": [[1]]}


def test_a_label_is_never_stored_as_a_word(bring):
    tasks = label_studio({"x": 0, "y": 0, "width": 50, "height": 20, "rectanglelabels": ["total"]})
    files = {"page.png": image_bytes(), "export.json": tasks}
    summary, pages = bring(files)
    assert (texts(pages), summary.undecided) == ({"page": ""}, {"total": 1})
    _, pages = bring(files | {"page.json": funsd("9.50", "thanks")})
    assert pages["page"].labels["Label Studio 3"] == {"total": Label("ok", [[0]])}


def test_label_studio_uploads_may_keep_their_prefix(bring):
    _, pages = bring({"0a1b2c3d-page.png": image_bytes(), "export.json": SAMPLES["Label Studio"]})
    assert texts(pages) == {"0a1b2c3d-page": "제목 a&b"}


def test_what_was_assumed_is_said_once_for_all_files(bring):
    cut = SAMPLES["Textract"] | {"NextToken": "t"}
    images = {"a.png": image_bytes(), "b.png": image_bytes(shade=1)}
    [note] = bring(images | {"a.json": cut, "b.json": cut})[0].notes
    assert note.startswith("in/a.json and 1 more: Words may be missing")


def test_without_tesseract_a_scan_is_kept_and_the_way_to_get_it_is_given(bring, monkeypatch):
    monkeypatch.setenv("PATH", "")
    summary, pages = bring({"a.png": image_bytes()}, use_ocr=True)
    assert texts(pages) == {"a": ""}
    assert "apt install tesseract-ocr" in summary.notes[0]


@needs_tesseract
def test_tesseract_reads_a_scanned_pdf_into_whole_korean_words(bring):
    scan, font = Image.new("L", (900, 200), 255), hangul_font(48)
    pen, wanted = ImageDraw.Draw(scan), {}
    for text, x in [("배출시설", 40), ("설치", 250), ("관련입니다", 370), ("Total", 640)]:
        pen.text((x, 70), text, 0, font)
        wanted[text] = pytest.approx(pen.textbbox((x, 70), text, font)[::2], abs=15)
    scan.save(file := io.BytesIO(), "PDF", resolution=300)
    _, pages = bring({"a.pdf": file.getvalue()}, use_ocr=True)
    assert {word.text: word.box[::2] for word in pages["a"].words} == wanted
    with pytest.raises(UserError, match="no language xyz"):
        bring({"a.pdf": b""}, use_ocr=True, languages="eng+xyz")


def test_pages_read_side_by_side_keep_their_order_and_a_bad_one_ends_its_file(bring, monkeypatch):
    read = []

    def recognise(image, *, languages, name):
        read.append(name)
        if name.endswith(".tif"):
            raise UserError(f"{name} is unreadable.")
        time.sleep(0.05 * name.endswith("a.png"))
        sheet = FilePage()
        sheet.add(name[-5], (10, 10, 50, 30))
        return sheet

    monkeypatch.setattr(ocr, "installed_languages", lambda: ["eng"])
    monkeypatch.setattr(ocr, "recognise", recognise)
    files = {f"{name}.png": image_bytes(shade=shade) for shade, name in enumerate("acd")}
    summary, pages = bring(
        files | {"b.tif": tiff(*range(60)), "e.png": files["c.png"]}, use_ocr=True
    )
    assert list(texts(pages).values()) == ["a", "c", "d"]
    assert (summary.added, summary.present, len(summary.skips)) == (3, 1, 1)
    assert len(read) < 30


@pytest.mark.parametrize(
    ("images", "word_files", "stray"),
    [
        (["img/cat/1", "img/dog/2"], ["ocr/cat/1"], "ocr/dog/1"),
        (["img/cat/1", "img/dog/2"], ["ocr/dog/2"], "ocr/dog/1"),
        (["a/img/1", "b/img/2"], ["b/ocr/2"], "b/ocr/1"),
        (["img/val/1"], [], "ocr/train/1"),
        (["scan"], ["scan"], "scan.2"),
    ],
)
def test_words_whose_image_is_missing_go_to_no_namesake(bring, images, word_files, stray):
    files = {f"{name}.png": image_bytes(shade=shade) for shade, name in enumerate(images)}
    files |= {f"{name}.json": funsd("own") for name in word_files}
    summary, pages = bring(files | {f"{stray}.json": funsd("of another page")})
    assert [text for text in texts(pages).values() if text] == ["own"] * len(word_files)
    assert [skip.name for skip in summary.skips + summary.unused] == [f"in/{stray}.json"]


def test_the_words_of_a_damaged_image_go_to_no_namesake(bring):
    files = {"a/1.png": image_bytes(), "b/1.png": image_bytes()[:20], "b/1.json": funsd("of b")}
    assert texts(bring(files)[1]) == {"1": ""}


def test_a_list_of_images_gives_a_missing_ones_words_to_no_namesake(bring):
    def line(image, text):
        box = [[10, 10], [90, 10], [90, 30], [10, 30]]
        return f"{image}\t{json.dumps([{'transcription': text, 'points': box}])}\n"

    listed = line("a/1.png", "own") + line("b/1.png", "of b") + line("c/1.png", "of c")
    files = {"a/1.png": image_bytes(), "b/2.png": image_bytes(shade=0), "Label.txt": listed}
    assert texts(bring(files)[1]) == {"1": "own", "2": ""}


def test_a_page_that_gets_its_words_later_keeps_its_folder(bring):
    bring({"cat/1.png": image_bytes()})
    page = bring({"read/x.png": image_bytes(), "read/x.json": funsd("own")})[1]["1"]
    assert (page.word_count, page.meta["file"], page.meta["folder"]) == (
        1,
        "in/cat/1.png",
        "in/cat",
    )
