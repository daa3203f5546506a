"""DocILE's annotations: fields and line items, each a text and a box in shares of its page.

The words are in a file of their own, which is docTR's.
"""

import json
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter

from annotator.core import limits
from annotator.formats.folders import InputFile
from annotator.formats.labels import REST, Entity, Label
from annotator.formats.readers.file_page import FilePage, ShapeError, clean, polygon
from assessment.files.text import decode, read_bytes
from assessment.language import gettext as _

AUTHOR = "DocILE"
FIELDS, CELLS = "field_extractions", "line_item_extractions"

_GROUP = "line_items"
_FACTS = ("document_type", "language", "currency", "source", "cluster_id")
_SPLITS = ("train.json", "val.json", "test.json")
_IDS = TypeAdapter(list[str])
_LONGEST_TEXT = 1000
_MOST_TYPES = 200
# The data set is labelled in full, so a type that a document lacks is absent from it.
_FIELD_TYPES = """
    account_num amount_due amount_paid amount_total_gross amount_total_net amount_total_tax
    bank_num bic currency_code_amount_due customer_billing_address customer_billing_name
    customer_delivery_address customer_delivery_name customer_id customer_order_id
    customer_other_address customer_other_name customer_registration_id customer_tax_id date_due
    date_issue document_id iban order_id payment_reference payment_terms tax_detail_gross
    tax_detail_net tax_detail_rate tax_detail_tax vendor_address vendor_email vendor_name
    vendor_order_id vendor_registration_id vendor_tax_id
"""
_COLUMN_TYPES = """
    amount_gross amount_net code currency date description discount_amount discount_rate hts_number
    order_id person_name position quantity tax tax_rate unit_price_gross unit_price_net
    units_of_measure weight
"""


def read(data: Any) -> list[FilePage]:
    metadata = data.get("metadata") or {}
    entries = [(entry, None) for entry in data[FIELDS]] + [(e, _GROUP) for e in data.get(CELLS, ())]
    places = [int(entry["page"]) for entry, _group in entries]
    count = int(metadata.get("page_count") or max(places, default=0) + 1)
    if not 0 < count <= limits.FILE_PAGES or not all(0 <= place < count for place in places):
        raise ShapeError(_("its pages do not agree with its page_count"))
    groups: dict[str, str | None] = dict.fromkeys(_FIELD_TYPES.split())
    if CELLS in data:
        groups |= {f"line_item_{name}": _GROUP for name in _COLUMN_TYPES.split()}
    groups |= {clean(entry["fieldtype"]): group for entry, group in entries}
    if len(groups) > _MOST_TYPES:
        raise ShapeError(_("it has more than %(limit)d field types", limit=_MOST_TYPES))
    facts = {key: clean(str(metadata[key])) for key in _FACTS if metadata.get(key) is not None}
    pages = [FilePage(size=(1, 1), scale=None, frame=place, meta=facts) for place in range(count)]
    for page in pages:
        page.boxed[AUTHOR] = {name: Label("absent", group=group) for name, group in groups.items()}
    for number, ((entry, group), place) in enumerate(zip(entries, places, strict=True)):
        name = clean(entry["fieldtype"])
        if name == REST or groups[name] != group:
            raise ShapeError(_("“%(name).80s” is empty, or both a field and a column", name=name))
        pages[place].boxed[AUTHOR][name].add(_entity(number, entry, is_cell=bool(group)))
    rest = {key: value for key, value in data.items() if key not in {FIELDS, CELLS}}
    record = json.dumps(rest, allow_nan=False)
    pages[0].boxed[AUTHOR][REST] = Label("absent", entities=[Entity(-1, record=record)])
    return pages


def split_ids(source: InputFile) -> set[str]:
    """The documents that the file lists, if it is the list of a split."""
    if source.name.rpartition("/")[2] in _SPLITS:
        with suppress(ValueError):
            content = read_bytes(source.path, limit=limits.WORD_FILE_BYTES)
            return set(_IDS.validate_json(decode(content, name=source.name)))
    return set()


def _entity(number: int, entry: Any, *, is_cell: bool) -> Entity:
    box = polygon(entry["bbox"])
    if max(box) > 1.5:
        raise ShapeError(_("a bbox is not in shares of the page"))
    text = "\n".join(map(clean, (entry.get("text") or "").splitlines())).strip()
    if len(text) > _LONGEST_TEXT:
        raise ShapeError(_("a text has more than %(limit)d characters", limit=_LONGEST_TEXT))
    row = int(entry["line_item_id"]) if is_cell else None
    return Entity(number, (), row, text or None, box, json.dumps(entry, allow_nan=False))
