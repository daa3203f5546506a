"""A form, an invoice and a receipt, each as its data set's files give it."""

import io

from PIL import Image

from tests.factories.pages import image_bytes, typed, write
from tests.factories.word_files import corners


def _entity(number, label, words, links, text=None):
    boxes = [box for _text, box in words]
    return {
        "id": number,
        "label": label,
        "text": text or " ".join(word for word, _box in words if word),
        "box": [boxes[0][0], boxes[0][1], boxes[-1][2], boxes[-1][3]],
        "words": [{"text": word, "box": box} for word, box in words],
        "linking": links,
    }


#: With a colon to trim, a blank word, a blank entity, a text of its own and a link to itself.
FORM = [
    _entity(0, "answer", [("Mill", [90, 40, 130, 60]), ("", [140, 40, 150, 60])], [[1, 0]]),
    _entity(1, "question", [("To", [10, 40, 30, 60]), (":", [40, 40, 50, 60])], [[1, 0], [2, 1]]),
    _entity(2, "header", [("Fax", [10, 10, 40, 30])], [[2, 1], [2, 2], [2, 3]], text="FAX"),
    _entity(3, "question", [("Signed", [10, 70, 70, 90])], [[2, 3], [3, 4]]),
    _entity(4, "answer", [("", [90, 70, 190, 90])], [[3, 4]]),
    _entity(5, "other", [("page", [10, 100, 50, 120]), ("1", [60, 100, 70, 120])], []),
]


def write_form(folder):
    write(folder / "images/fax.png", image_bytes())
    write(folder / "annotations/fax.json", {"form": FORM})
    return folder


def _extraction(fieldtype, page, box, text, **row):
    shares = [(edge + 0.123) / side for edge, side in zip(box, (400, 200) * 2, strict=True)]
    return {"bbox": shares, "fieldtype": fieldtype, "page": page, "text": text, **row}


_ROWS = [["No 1O7", "Pens 2", "Ink blue 5"], ["Tape 1", "Due 8"]]
#: OCR misreads the number and misses the vendor. The rows' ids are not in reading order.
INVOICE = {
    "field_extractions": [
        _extraction("amount_due", 1, (48, 38, 64, 62), "8"),
        _extraction("document_id", 0, (38, 8, 72, 32), "107"),
        _extraction("vendor_name", 0, (200, 10, 300, 60), "Paper\n상사"),
    ],
    "line_item_extractions": [
        _extraction("line_item_description", 0, (8, 38, 52, 62), "Pens", line_item_id=7),
        _extraction("line_item_quantity", 0, (58, 38, 72, 62), "2", line_item_id=7),
        _extraction("line_item_description", 0, (8, 68, 42, 92), "Ink", line_item_id=3),
        _extraction("line_item_description", 0, (48, 68, 92, 92), "blue", line_item_id=3),
        _extraction("line_item_quantity", 0, (98, 68, 112, 92), "5", line_item_id=3),
        _extraction("line_item_description", 1, (8, 8, 52, 32), "Tape", line_item_id=9),
    ],
    "line_item_headers": [_extraction("line_item_quantity", 0, (100, 0, 140, 8), "Qty")],
    "metadata": {"page_count": 2, "document_type": "order", "page_to_table_grid": {"0": {}}},
}


def _ocr_page(place, rows):
    words = [
        {"value": word.text, "confidence": 0.5, "geometry": corners(word.box, 400, 200)[::2]}
        for word in typed(*rows)
    ]
    return {"page_idx": place, "dimensions": [200, 400], "blocks": [{"lines": [{"words": words}]}]}


def write_invoice(folder, annotation=INVOICE, names=("pdfs/a1", "ocr/a1", "annotations/a1")):
    first, second = (Image.new("L", (400, 200), shade) for shade in (255, 250))
    first.save(pdf := io.BytesIO(), "PDF", resolution=300, save_all=True, append_images=[second])
    write(folder / f"{names[0]}.pdf", pdf.getvalue())
    write(folder / f"{names[1]}.json", {"pages": [_ocr_page(*page) for page in enumerate(_ROWS)]})
    write(folder / f"{names[2]}.json", annotation)
    return folder


def receipt(split="train"):
    words = iter(typed("2 Iced tea 9,000", "less sugar", "Bun 4,000", "TOTAL 13,000"))

    def word(is_key=0):
        text, box, *_source = next(words)
        quad = {
            f"{axis}{n}": at[axis == "y"] for n, at in enumerate(corners(box), 1) for axis in "xy"
        }
        return {"quad": quad, "text": text, "is_key": is_key, "row_id": box[1]}

    lines = [
        ("menu.cnt", 3, [word()]),
        ("menu.nm", 3, [word(), word()]),
        ("menu.price", 3, [word()]),
        ("menu.sub.nm", 3, [word(), word()]),
        ("menu.nm", 1, [word()]),
        ("menu.price", 1, [word()]),
        ("total.total_price", 5, [word(is_key=1), word()]),
    ]
    return {
        "meta": {"split": split, "image_size": {"width": 400, "height": 200}},
        "valid_line": [{"category": c, "group_id": g, "words": w} for c, g, w in lines],
    }
