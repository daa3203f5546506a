"""Words are stored as they are read, whichever way the file says that the text lies."""

import pytest
from PIL import Image
from sqlalchemy import select

from annotator.annotation.content import Content
from annotator.annotation.design import design_of
from annotator.annotation.drafts import rule_drafts
from annotator.annotation.spans import span_text
from annotator.pages.inspection import inspect
from annotator.pages.tables import Page
from tests.annotator.formats.test_coordinates import pdf_bytes
from tests.factories.annotation import RULED_FIELDS, annotation_study
from tests.factories.pages import image_bytes, typed, write
from tests.factories.word_files import corners, flat

ROWS = "Title Acme Trading", "Total : 9.50"
READ = " ".join(ROWS).split()
SIDE = 400


def lying(turn):
    """Each word with its corners from its own top left, after the page is turned clockwise."""
    words = []
    for word in typed(*ROWS):
        outline = corners(word.box)
        for _ in range(turn // 90):
            outline = [[SIDE - y, x] for x, y in outline]
        words.append((word.text, outline))
    return words[::-1]


def edges(outline):
    xs, ys = zip(*outline, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def points(outline):
    return [{"x": x, "y": y} for x, y in outline]


def azure(turn):
    words = [{"content": t, "polygon": flat(edges(o))} for t, o in lying(turn)]
    return {"analyzeResult": {"pages": [{"angle": (turn + 179) % 360 - 179.6, "words": words}]}}


def vision(turn):
    words = [{"description": t, "boundingPoly": {"vertices": points(o)}} for t, o in lying(turn)]
    return {"textAnnotations": [{}, *words]}


def clova(turn):
    words = [{"inferText": t, "boundingPoly": {"vertices": points(o)}} for t, o in lying(turn)]
    return {"images": [{"inferResult": "SUCCESS", "fields": words}]}


def textract(turn):
    def geometry(outline):
        left, top, right, bottom = (edge / SIDE for edge in edges(outline))
        box = {"Left": left, "Top": top, "Width": right - left, "Height": bottom - top}
        return {"BoundingBox": box, "Polygon": [{"X": x / SIDE, "Y": y / SIDE} for x, y in outline]}

    words = [{"BlockType": "WORD", "Text": t, "Geometry": geometry(o)} for t, o in lying(turn)]
    return {"Blocks": words}


def doctr(turn):
    words = [{"value": t, "geometry": [[x / SIDE, y / SIDE] for x, y in o]} for t, o in lying(turn)]
    return {"page_idx": 0, "dimensions": [SIDE, SIDE], "blocks": [{"lines": [{"words": words}]}]}


def paddle(turn):
    words = typed(*ROWS)
    return {
        "doc_preprocessor_res": {"angle": turn},
        "rec_texts": [word.text for word in words],
        "rec_polys": [corners(word.box) for word in words],
    }


def lines_of(turn):
    words = lying(turn)
    return zip(
        ROWS, (edges(words[5][1] + words[3][1]), edges(words[2][1] + words[0][1])), strict=True
    )


def hocr(turn):
    line = "<span class='ocr_line' title='bbox {} {} {} {}; textangle {}'>{}</span>"
    body = "".join(line.format(*box, -turn % 360, text) for text, box in lines_of(turn))
    return f"<html><body><div class='ocr_page'>{body}</div></body></html>"


def alto(turn):
    line = '<TextLine><String CONTENT="{}" HPOS="{}" VPOS="{}" WIDTH="{}" HEIGHT="{}"/></TextLine>'
    body = "".join(line.format(t, a, b, c - a, d - b) for t, (a, b, c, d) in lines_of(turn))
    return (
        "<alto><Description><MeasurementUnit>pixel</MeasurementUnit></Description>"
        f'<Page><TextBlock ROTATION="{-turn}">{body}</TextBlock></Page></alto>'
    )


def page_xml(turn):
    line = '<TextLine><Coords points="{},{} {},{}"/><TextEquiv><Unicode>{}</Unicode></TextEquiv>'
    body = "".join(f"{line.format(*box, text)}</TextLine>" for text, box in lines_of(turn))
    return f'<PcGts><Page orientation="{-turn}"><TextRegion>{body}</TextRegion></Page></PcGts>'


def stored_pages(session):
    return session.scalars(select(Page).order_by(Page.id)).all()


@pytest.mark.parametrize(
    "form", [azure, vision, clova, textract, doctr, paddle, hocr, alto, page_xml]
)
def test_every_format_that_tells_the_turn(blindmark, session, tmp_path, form):
    for shade, turn in enumerate((0, 90, 180, 270)):
        write(tmp_path / f"in/{turn:03}.png", image_bytes((SIDE, SIDE), shade))
        write(tmp_path / f"in/{turn:03}.txt", form(turn))
    assert "180° clockwise" in blindmark("import", tmp_path / "in").stdout
    for turn, page in zip((0, 90, 180, 270), stored_pages(session), strict=True):
        assert [word[:2] for word in page.words] == [(t, edges(o)) for t, o in lying(turn)[::-1]]


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_pdf_s_turned_text(blindmark, session, tmp_path, rotation):
    text = "BT /F 12 Tf 9 60 Td ({}) Tj 0 -20 Td ({}) Tj ET".format(*ROWS)
    blindmark("import", write(tmp_path / "a.pdf", pdf_bytes(text, page=f"/Rotate {rotation}")))
    assert [word.text for word in stored_pages(session)[0].words] == READ


def test_text_that_exif_sets_upright_has_its_boxes_turned(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 3
    write(tmp_path / "a.png", image_bytes((SIDE, SIDE), exif=exif))
    [page] = inspect(write(tmp_path / "a.json", azure(180)))
    assert (page.words[::-1], page.note) == (typed(*ROWS), None)


@pytest.mark.parametrize("turn", [90, 180])
def test_label_rules_follow_the_text(blindmark, session, tmp_path, turn):
    write(tmp_path / "in/a.png", image_bytes((SIDE, SIDE)))
    blindmark("import", write(tmp_path / "in/a.json", azure(turn)).parent)
    design = design_of(annotation_study(session, collection="in", fields=RULED_FIELDS))
    [page] = stored_pages(session)
    drafts = rule_drafts(design, Content.of_page(page))
    assert span_text(drafts["title"].spans[0], Content.of_page(page)) == "Acme Trading"
