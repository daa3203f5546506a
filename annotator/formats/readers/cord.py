"""CORD's receipts: labelled runs of words, of which a menu's are grouped into items."""

import json
from typing import Any

from annotator.formats.labels import Entity, Label
from annotator.formats.readers.file_page import FilePage, clean, page_size

_AUTHOR = "CORD"
_GROUPS = ("menu", "void_menu")
# A category that a receipt lacks is absent from it. Version 1 spells sub.nm as sub_nm.
_CATEGORIES = {
    "menu": "nm num unitprice cnt discountprice price itemsubtotal vatyn etc "
    "sub.nm sub.unitprice sub.cnt sub.price sub.etc sub_nm sub_unitprice sub_cnt sub_price sub_etc",
    "void_menu": "nm price",
    "sub_total": "subtotal_price discount_price service_price othersvc_price tax_price etc",
    "total": "total_price total_etc cashprice changeprice creditcardprice emoneyprice "
    "menutype_cnt menuqty_cnt",
}


def read(data: Any) -> list[FilePage]:
    meta = data.get("meta") or {}
    size = meta.get("image_size") or {}
    page = FilePage(size=page_size(size.get("width"), size.get("height")))
    if meta.get("split"):
        page.meta["split"] = clean(meta["split"])
    known = (f"{kind}.{name}" for kind, names in _CATEGORIES.items() for name in names.split())
    labels = page.labels[_AUTHOR] = {name: _absent(name) for name in known}
    for number, line in enumerate(data["valid_line"]):
        value = []
        for word in line["words"]:
            # A key, such as TOTAL, announces the value and is no part of it.
            if not int(word.get("is_key") or 0):
                value.append(len(page.words))
            quad = word["quad"]
            page.add_outlined(word["text"], [(quad[f"x{n}"], quad[f"y{n}"]) for n in range(1, 5)])
        if value and (name := clean(line["category"])):
            label = labels.setdefault(name, _absent(name))
            label.add(Entity(number, tuple(value), int(line["group_id"]) if label.group else None))
    return [page]


def read_row(row: Any) -> list[FilePage]:
    """A line of a metadata.jsonl, with the receipt as the text of its `ground_truth`."""
    given = row["ground_truth"]
    [page] = read(json.loads(given) if isinstance(given, str) else given)
    page.image = clean(row["file_name"])
    return [page]


def _absent(name: str) -> Label:
    kind = name.partition(".")[0]
    return Label("absent", group=kind if kind in _GROUPS else None)
