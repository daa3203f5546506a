"""A scan's own tags, its stamps, and text that is read from the right."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from sqlalchemy import select

from annotator.formats import ocr, scans
from annotator.formats.images import read_image
from annotator.formats.readers.file_page import FilePage
from annotator.formats.words import Word, reading_order
from annotator.pages.inspection import inspect
from annotator.pages.tables import Page
from tests.annotator.formats.test_coordinates import FONT, ink, pdf_bytes
from tests.factories.pages import write
from tests.factories.word_files import corners

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")
BOX = (40, 10, 120, 30)
WORDS = {"form": [{"words": [{"text": "total", "box": BOX}]}]}


@pytest.mark.parametrize(("kind", "white"), [("u1", 255), ("<u2", 65535), ("<f4", 1)])
def test_a_tiff_that_stores_white_as_zero(kind, white):
    Image.fromarray(np.array([[0, white]], kind)).save(file := io.BytesIO(), "TIFF")
    # The tag 262, a short, goes from 1 to 0 with no change to the pixels.
    tag = b"\x06\x01\x03\x00\x01\x00\x00\x00"
    content = file.getvalue().replace(tag + b"\x01", tag + b"\x00")
    assert np.asarray(read_image(content)).tolist() == [[255, 0]]


def test_and_has_its_bytes_in_the_other_order():
    image = Image.fromarray(np.array([[0, 65535]], ">u2"))
    image.save(file := io.BytesIO(), "TIFF", tiffinfo={262: 1})
    tag = b"\x01\x06\x00\x03\x00\x00\x00\x01\x00"
    content = file.getvalue().replace(tag + b"\x01", tag + b"\x00")
    assert np.asarray(read_image(content)).tolist() == [[255, 0]]


def test_white_writing_on_a_transparent_ground_is_kept():
    Image.fromarray(np.array([[[255, 0], [255, 255]]], np.uint8)).save(file := io.BytesIO(), "PNG")
    assert np.asarray(read_image(file.getvalue())).tolist() == [[255, 0]]


def fax(path, dpi=(200, 100), **options):
    image = Image.new("1", (400, 100), 1)
    image.paste(0, BOX)
    path.parent.mkdir(exist_ok=True)
    image.save(path, dpi=dpi, compression="group4", **options)
    return path


@pytest.mark.parametrize(
    ("dpi", "orientation", "size"),
    [
        ((200, 100), 1, (400, 200)),
        ((100, 200), 1, (800, 100)),
        ((200, 100), 6, (200, 400)),
        ((300, 299), 1, (400, 100)),
        ((300, 1), 1, (400, 100)),
    ],
)
def test_oblong_pixels_are_made_square_with_their_boxes(tmp_path, dpi, orientation, size):
    fax(tmp_path / "a.tif", dpi, tiffinfo={274: orientation})
    [page] = inspect(write(tmp_path / "a.json", WORDS))
    assert page.frame.size == page.drawn().size == size
    assert page.words[0].box == ink(page)


@pytest.mark.parametrize("height", [100, 200])
def test_an_engine_may_have_read_a_fax_either_way(tmp_path, height):
    fax(tmp_path / "a.tif")
    word = {"content": "total", "polygon": np.ravel(corners(BOX, 1, 100 / height)).tolist()}
    result = {"analyzeResult": {"pages": [{"width": 400, "height": height, "words": [word]}]}}
    [page] = inspect(write(tmp_path / "a.json", result))
    assert page.words[0].box == ink(page) == (40, 20, 120, 60)


def test_a_fax_that_is_stored_oblong_stays_so(blindmark, session, tmp_path, monkeypatch):
    folder = fax(tmp_path / "in/a.tif").parent
    with monkeypatch.context() as earlier:
        earlier.setattr(scans, "_pixel_shape", lambda _image: 1)
        blindmark("import", folder, "--no-ocr")
    write(folder / "a.json", WORDS)
    blindmark("import", folder)
    exported = {"format": "blindmark/1", "doc_id": "a", "width": 400, "height": 100}
    write(folder / "a.json", exported | {"words": WORDS["form"][0]["words"]})
    blindmark("import", folder, "--collection", "again")
    pages = session.scalars(select(Page)).all()
    assert [(page.height, page.words[0].box) for page in pages] == [(100, BOX)] * 2


def scanned(text_layer, *, in_form=False):
    image = Image.new("L", (800, 400), 255)
    ImageDraw.Draw(image).text((40, 80), "Payment is overdue", font=ImageFont.load_default(60))
    pixels = image.tobytes().hex()
    drawn = f"BI /W 800 /H 400 /BPC 8 /CS /G /F /AHx ID {pixels}> EI"
    if not in_form:
        return pdf_bytes(f"q 192 0 0 96 0 0 cm {drawn} Q {text_layer}")
    form = f"5 0 obj<</Subtype/Form/BBox[0 0 1 1]/Length {len(drawn)}>>stream\n{drawn}\nendstream "
    content = pdf_bytes(f"q 192 0 0 96 0 0 cm /X Do Q {text_layer}", objects=f"{form}endobj\n")
    return content.replace(FONT.encode(), FONT.replace("<<", "<</XObject<</X 5 0 R>>", 1).encode())


STAMP = "BT /F 10 Tf 90 10 Td (Received 0042) Tj ET"


@needs_tesseract
@pytest.mark.parametrize("in_form", [False, True])
def test_a_stamp_does_not_hide_the_scan(tmp_path, in_form):
    [page] = inspect(write(tmp_path / "a.pdf", scanned(STAMP, in_form=in_form)), languages="eng")
    assert " ".join(word.text for word in page.words) == "Payment is overdue Received 0042"


def test_without_ocr_the_import_says_what_it_missed(blindmark, home, tmp_path):
    file = write(tmp_path / "a.pdf", scanned(STAMP))
    assert "a.pdf: A page may be a scan" in blindmark("import", file, "--no-ocr").stdout


def test_a_scan_that_has_been_read_is_not_read_again(tmp_path):
    hidden = f"BT 3 Tr /F 4 Tf 5 40 Td ({'word ' * 20}) Tj ET"
    [page] = inspect(write(tmp_path / "a.pdf", scanned(hidden)), use_ocr=False)
    assert (page.format, len(page.words), page.note) == ("PDF text", 20, None)


def drawn_from_the_left(glyphs, entries=""):
    """A PDF whose glyphs stand for these strings, as a typesetter would place them."""
    letters = {glyph: 65 + i for i, glyph in enumerate(dict.fromkeys(glyphs))} | {" ": 32}
    pairs = "".join(f"<{code:02x}><{g.encode('utf-16-be').hex()}>" for g, code in letters.items())
    table = f"{len(letters)} beginbfchar {pairs} endbfchar"
    codes = bytes(letters[glyph] for glyph in glyphs).hex()
    content = pdf_bytes(
        f"BT /F 8 Tf 5 50 Td <{codes}> Tj ET",
        page=entries,
        objects=f"5 0 obj<</Length {len(table)}>>stream\n{table}\nendstream endobj\n",
    )
    return content.replace(b"/Helvetica", b"/Courier/ToUnicode 5 0 R")


@pytest.mark.parametrize("entries", ["", "/Rotate 90", "/Rotate 180"])
@pytest.mark.parametrize(
    ("glyphs", "read"),
    [
        (["ر", "لا", *"ود", *" 1,250 ", *"غلبملا"], "المبلغ 1,250 دولار"),
        ([*"\ufee1\ufefc\ufeb3"], "سلام"),
        ([*"Acme Ltd ", *"רובע", *" 2024-", *"ב ", *"םולשת"], "תשלום ב-2024 עבור Acme Ltd"),
        ([*"Paid ", *"הבר הדות", *" now"], "Paid תודה רבה now"),
    ],
    ids=range(4),
)
def test_arabic_and_hebrew_read_forwards(blindmark, session, tmp_path, glyphs, read, entries):
    blindmark("import", write(tmp_path / "a.pdf", drawn_from_the_left(glyphs, entries)))
    assert [word.text for word in session.scalar(select(Page)).words] == read.split()


@pytest.mark.parametrize("word", ["شكراً", "שָׁלוֹם"], ids=["Arabic", "Hebrew"])
def test_text_with_vowel_marks_is_left_to_an_ocr_of_its_script(
    blindmark, session, tmp_path, monkeypatch, word
):
    read = FilePage([Word("pl7w", BOX)])
    monkeypatch.setattr(ocr, "choose_languages", lambda *_, **__: "eng")
    monkeypatch.setattr(ocr, "recognise", lambda *_, **__: read)
    file = write(tmp_path / "a.pdf", drawn_from_the_left([*word[::-1]]))
    assert "with vowel marks cannot be read" in blindmark("import", file).stdout
    assert session.scalar(select(Page)).words == []
    read.words = [Word(word, BOX)]
    blindmark("import", file)
    session.rollback()
    assert [each.text for each in session.scalars(select(Page)).one().words] == [word]


@pytest.mark.parametrize("line", ["תשלום עבור Acme Trading Ltd היום", "Paid תודה רבה now"])
def test_a_mixed_line_is_split_and_read_back_in_its_own_order(line):
    sheet = FilePage()
    sheet.add_line(line, (0, 0, 600, 20))
    assert [sheet.words[index].text for index in reading_order(sheet.words)] == line.split()
