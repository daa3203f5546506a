"""Boxes land on their ink, and sheets on their pages, whatever the engine did to the image."""

import io
import json
import zlib

import pytest
from PIL import Image, ImageDraw, ImageOps

from annotator.core import limits
from annotator.core.errors import UserError
from annotator.formats import pdf
from annotator.formats.images import read_image
from annotator.formats.words import hull
from annotator.pages.inspection import inspect
from tests.factories.pages import image_bytes, write
from tests.factories.word_files import SAMPLES, WORDS, corners, hocr, label_studio

FONT = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
HELLO = "BT /F 24 Tf 60 60 Td (Hello) Tj ET"


def pdf_bytes(content="", *, page="", objects="", trailer=""):
    """One page of 192 x 96 points, which is 800 x 400 pixels."""
    stream = zlib.compress(content.encode()).hex()
    return (
        "%PDF-1.7\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        "2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1/MediaBox[0 0 192 96]>>endobj\n"
        f"3 0 obj<</Type/Page/Parent 2 0 R/Contents 4 0 R{FONT}{page}>>endobj\n"
        f"4 0 obj<</Length {len(stream)}/Filter[/ASCIIHexDecode/FlateDecode]>>stream\n{stream}\n"
        f"endstream endobj\n{objects}trailer<</Root 1 0 R{trailer}>>\n%%EOF"
    ).encode()


def ink(page):
    picture = read_image(page.scan.picture(page.frame).data).convert("L")
    return picture.point(lambda value: 255 * (value < 128)).getbbox()


def covers_its_ink(page):
    left, top, right, bottom = hull(word.box for word in page.words)
    return ink(page) == pytest.approx((left, top, right, bottom), abs=30)


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
@pytest.mark.parametrize("name", ["XFUND", "FUNSD"])
def test_boxes_of_an_engine_that_ignored_exif_are_turned(tmp_path, orientation, name):
    stored, exif = Image.new("L", (400, 200), 255), Image.Exif()
    stored.paste(0, WORDS[1][1])
    exif[0x0112] = orientation
    stored.save(tmp_path / "page.png", exif=exif)
    [page] = inspect(write(tmp_path / "page.json", SAMPLES[name]))
    assert page.words[1].box == ink(page)


@pytest.mark.parametrize("box", [(20, 10, 40, 150), (10, 20, 150, 40)])
def test_boxes_that_fit_either_way_are_turned_only_if_they_lie_sideways(tmp_path, box):
    stored, exif = Image.new("L", (400, 200), 255), Image.Exif()
    exif[0x0112] = 6
    stored.save(tmp_path / "page.png", exif=exif)
    words = {"form": [{"words": [{"text": "total", "box": box}]}]}
    [page] = inspect(write(tmp_path / "page.json", words))
    assert page.words[0].box == ((50, 20, 190, 40) if box[0] == 20 else box)


@pytest.mark.parametrize("orientation", [2, 3, 4, 6, 8])
@pytest.mark.parametrize("is_on_shown", [True, False])
def test_boxes_that_miss_a_turned_photo_s_print_are_refused(tmp_path, orientation, is_on_shown):
    stored, exif = Image.new("L", (300, 300), 255), Image.Exif()
    ImageDraw.Draw(stored).text((20, 30), "No\n12", font_size=20)
    exif[0x0112] = orientation
    stored.save(tmp_path / "page.png", exif=exif)
    seen = read_image(tmp_path / "page.png") if is_on_shown else stored
    box = ImageOps.invert(seen).getbbox()
    file = write(tmp_path / "page.json", {"form": [{"words": [{"text": "No", "box": box}]}]})
    if is_on_shown:
        [page] = inspect(file)
        assert (page.words[0].box, page.note) == (box, None)
    else:
        with pytest.raises(UserError, match=r"page\.png is turned by its EXIF tag"):
            inspect(file)


@pytest.mark.parametrize("angle", [-1, 0, 90, 180, 270])
def test_paddle_s_boxes_are_turned_back(tmp_path, angle):
    image = Image.new("L", (400, 200), 0)
    image.paste(255, WORDS[1][1])
    image.save(tmp_path / "page.png")
    result = {
        "doc_preprocessor_res": {"angle": angle, "model_settings": {"use_doc_unwarping": False}},
        "rec_texts": ["a"],
        "rec_polys": [corners(image.rotate(max(angle, 0), expand=True).getbbox())],
    }
    [page] = inspect(write(tmp_path / "page.json", result))
    assert page.words[0].box == WORDS[1][1]


@pytest.mark.parametrize(
    ("content", "remedy"),
    [
        (SAMPLES["Azure: OCR"] | {"textAngle": 0.05}, "use the Read API"),
        (SAMPLES["Azure: OCR"] | {"orientation": "Down"}, "use the Read API"),
        (
            {"rec_texts": [], "doc_preprocessor_res": {"model_settings": {"use_doc_unwarping": 1}}},
            "use_doc_unwarping=False",
        ),
    ],
)
def test_boxes_on_a_straightened_copy_are_refused(tmp_path, content, remedy):
    with pytest.raises(UserError, match=remedy):
        inspect(write(tmp_path / "page.json", content))


@pytest.mark.parametrize(
    ("title", "box"),
    [("file a.png", (10, 160, 90, 180)), ("bbox 0 0 400 200", (10, 20, 90, 40))],
)
def test_ocropys_y_axis_runs_upwards_unless_it_gives_the_pages_box(tmp_path, title, box):
    Image.new("L", (400, 200)).save(tmp_path / "a.png")
    content = (
        "<html><head><meta name='ocr-system' content='ocropus-0.4'/></head><body>"
        f"<div class='ocr_page' title='{title}'>"
        "<span class='ocr_line' title='bbox 10 20 90 40'>Total</span></div></body></html>"
    )
    [page] = inspect(write(tmp_path / "a.html", content))
    assert page.words[0].box == box


@pytest.mark.parametrize("width", [20.0, 20.1, 20.2])
def test_a_very_tall_page_is_drawn_to_its_last_row(tmp_path, width):
    content = pdf_bytes("0 0 20 1 re f", page=f"/MediaBox[0 0 {width} 5000]")
    [page] = inspect(write(tmp_path / "a.pdf", content), use_ocr=False)
    _left, top, _right, bottom = ink(page)
    assert (bottom, bottom - top) == (page.frame.size[1], pytest.approx(300 / 72, abs=1))


def test_pixels_with_no_page_size_on_a_pdf(tmp_path):
    write(tmp_path / "a.pdf", pdf_bytes())
    result = {"page_index": 0, "rec_texts": ["a"], "rec_polys": [corners((0, 0, 192, 96))]}
    [page] = inspect(write(tmp_path / "a.json", result))
    assert (page.words[0].box, page.note) == ((0, 0, 400, 200), None)
    with pytest.raises(UserError, match="gives no page size"):
        inspect(write(tmp_path / "a.json", SAMPLES["FUNSD"]))


def hocr_pages(*titles):
    word = "<span class='ocrx_word' title='bbox 0 0 9 9'>a</span>"
    pages = "".join(f"<div class='ocr_page' title='{title}'>{word}</div>" for title in titles)
    return hocr("").replace("<div class='ocr_page' title='bbox 0 0 400 200'></div>", pages)


def textract(number):
    return {"Blocks": [block | {"Page": number} for block in SAMPLES["Textract"]["Blocks"]]}


def label_studio_pages():
    [task] = json.loads(json.dumps(SAMPLES["Label Studio"]))
    results = task["annotations"][0]["result"]
    results += [r | {"id": item, "item_index": item} for item in (1, 2) for r in results]
    return [task | {"data": {"pages": ["1.png", "2.png", "3.png"]}}]


@pytest.mark.parametrize(
    ("content", "places"),
    [
        (hocr_pages("ppageno 2"), [2]),
        (hocr_pages("ppageno 1", "ppageno 2", "ppageno 3"), [0, 1, 2]),
        (hocr_pages(*(f'image "{name}.png"; ppageno 0' for name in "xyz")), [0, 1, 2]),
        (SAMPLES["Tesseract TSV"] * 3, [0, 1, 2]),
        ("5\t3\t1\t1\t1\t1\t0\t0\t9\t9\t90\ta", [2]),
        ([textract(1)] * 3, [0, 1, 2]),
        ([SAMPLES["Textract"]] * 3, [0, 1, 2]),
        ([textract(1), textract(3)], [0, 2]),
        ([SAMPLES["Azure: client"]] * 3, [0, 1, 2]),
        ([SAMPLES["Google Vision"] | {"context": {"pageNumber": n}} for n in (3, 1)], [2, 0]),
        (label_studio_pages(), [0, 1, 2]),
    ],
    ids=range(11),
)
def test_each_sheet_finds_its_page(tmp_path, content, places):
    blank = Image.new("L", (400, 200))
    blank.save(file := io.BytesIO(), "TIFF", save_all=True, append_images=[blank, blank])
    pages = inspect(write(tmp_path / "x", content), image=write(tmp_path / "a", file.getvalue()))
    assert [page.frame.place for page in pages] == places
    assert {len(page.words) for page in pages} in ({1}, {2})


@pytest.mark.parametrize("titles", [[""], ["", ""], ["ppageno 0", "ppageno 0"]])
def test_some_sheets_with_no_numbers_are_not_laid_on_the_first_pages(tmp_path, titles):
    blank = Image.new("L", (400, 200))
    blank.save(tmp_path / "a.tif", save_all=True, append_images=[blank, blank])
    with pytest.raises(UserError, match=r"of the 3 pages of a\.tif, and does not say which"):
        inspect(write(tmp_path / "a.hocr", hocr_pages(*titles)))


def test_untranscribed_regions_are_shown_by_label_with_a_note(tmp_path):
    write(tmp_path / "page.png", image_bytes())
    tasks = label_studio({"x": 0, "y": 0, "width": 50, "height": 150, "labels": ["total", "x"]})
    [page] = inspect(write(tmp_path / "page.json", tasks))
    assert [word[:2] for word in page.words] == [("total", (0, 0, 200, 200))]
    assert "does not store them" in page.note


@pytest.mark.parametrize("entries", ["", "/CropBox[40 30 180 90]/Rotate 270", "/UserUnit 2"])
def test_a_pdf_s_words_follow_its_crop_box_and_rotation(tmp_path, entries):
    [page] = inspect(write(tmp_path / "a.pdf", pdf_bytes(HELLO, page=entries)))
    assert covers_its_ink(page)


def test_what_is_typed_into_a_pdf_form_is_read(tmp_path):
    shown = "BT /F 12 Tf 2 10 Td (Filled in) Tj ET"
    content = pdf_bytes(
        HELLO,
        page="/Annots[<</Subtype/Widget/FT/Tx/T(a)/F 4/Rect[10 5 110 35]/AP<</N 5 0 R>>>>]",
        objects=f"5 0 obj<</Subtype/Form/BBox[0 0 100 30]{FONT}/Length {len(shown)}>>stream\n"
        f"{shown}\nendstream endobj\n",
    )
    [page] = inspect(write(tmp_path / "a.pdf", content))
    assert [word.text for word in page.words] == ["Hello", "Filled", "in"]
    assert covers_its_ink(page)


def test_a_pdf_with_a_password_is_refused(tmp_path):
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'1' * 64}>/U<{'2' * 64}>>>"
    with pytest.raises(UserError, match=r"a\.pdf has a password"):
        inspect(write(tmp_path / "a.pdf", pdf_bytes(trailer=lock)))


def test_a_page_that_is_slow_to_draw_or_to_read_is_refused(tmp_path, monkeypatch):
    content = pdf_bytes(HELLO + " 0 0 m 192 95 l 0 96 l 191 0 l f" * 20_000)
    [page] = inspect(file := write(tmp_path / "a.pdf", content))
    monkeypatch.setattr(pdf, "SECONDS_A_PAGE", 0.2)
    with pytest.raises(UserError, match=r"Page 1 of a\.pdf takes over"):
        page.scan.picture(page.frame)
    monkeypatch.setattr(pdf, "SECONDS_A_PAGE", 0.001)
    with pytest.raises(UserError, match=r"Page 1 of a\.pdf takes over"):
        inspect(file)


def test_a_pdf_page_past_the_limit_of_words_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_WORDS", 2)
    with pytest.raises(UserError, match=r"a\.pdf has a page of more than 2 words"):
        inspect(write(tmp_path / "a.pdf", pdf_bytes("BT /F 12 Tf 9 9 Td (a b c) Tj ET")))
