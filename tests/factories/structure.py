"""An invented invoice, and studies of its line items, links and text."""

from annotator.pages.storing import NewPage, PageWriter
from tests.factories.annotation import ABSENT, annotation_study
from tests.factories.pages import image_bytes, typed

SIZE = (560, 400)
FIRST_PAGE = (
    "Invoice 4711        Date 2O24-05-01",
    "",
    "Qty  Item                   Unit     Amount",
    "  2  Blue pens              box        9.50",
    " 12  Copy paper, recycled   ream     120.00",
    "     in white",
    "  1  Stapler                each      14.25",
    "     Total                           143.75",
    "",
    "Pay within 30 days to account 12 3456 78",
)
NEXT_PAGE = (
    "Qty  Item                   Unit     Amount",
    "  3  Tape                   roll       4.20",
    "  5  Red folders            each      11.00",
    "Signed Kim",
)
COLUMNS = [{"name": name, "group": "items"} for name in ("quantity", "item", "amount")]
LABELS = [{"name": "key", "multiple": True}, {"name": "value", "multiple": True}]
LINKS = [{"name": "pairs", "sources": ["key"], "targets": ["value"]}]
WORDS = [word.text for page in (FIRST_PAGE, NEXT_PAGE) for word in typed(*page)]


def at(text):
    """The indices, in the whole document, of the words where `text` first stands."""
    tokens = text.split()
    start = next(i for i in range(len(WORDS)) if WORDS[i : i + len(tokens)] == tokens)
    return list(range(start, start + len(tokens)))


def invoices(session, *pages, count=1):
    """The collection "invoices", of `count` documents that each have these pages."""
    writer = PageWriter(session, "invoices")
    for copy in range(count):
        for number, rows in enumerate(pages, 1):
            picture = image_bytes(SIZE, 250 - 10 * copy - number)
            name, origin = f"invoice-{copy} p{number}", f"{copy}:{number}"
            page = NewPage(name, origin, SIZE, typed(*rows), {}, {}, picture, ".png")
            page.document, page.number = f"invoice-{copy}", number
            writer.add(page)
    writer.flush()


def invoice_study(session, *owners, count=1, **design):
    """Whole documents of two pages, with everything that a study can ask for."""
    invoices(session, FIRST_PAGE, NEXT_PAGE, count=count)
    usual = {"fields": COLUMNS + LABELS, "links": LINKS, "corrections": True}
    design = usual | {"collection": "invoices", "whole_documents": True} | design
    return annotation_study(session, *owners, **design)


def values(*texts):
    return {"status": "ok", "spans": [{"words": at(text)} for text in texts]}


def table(*rows):
    """Each row is its cells' texts, with None for a cell that it lacks."""
    answer = {}
    for place, column in enumerate(COLUMNS):
        cells = [(row[place], 10 - number) for number, row in enumerate(rows) if row[place]]
        spans = [{"words": at(text), "row": row} for text, row in cells]
        answer[column["name"]] = {"status": "ok", "spans": spans} if spans else ABSENT
    return answer


def links(*pairs):
    made = [
        {
            "source": {"field": "key", "word": at(key)[-1]},
            "target": {"field": "value", "word": at(value)[-1]},
        }
        for key, value in pairs
    ]
    return {"status": "ok", "links": made}


PENS, STAPLER, TAPE = ("2", "Blue pens", "9.50"), ("1", "Stapler", "14.25"), ("3", "Tape", "4.20")
WHOLE = table(PENS, STAPLER, TAPE) | {
    "key": values("Invoice", "Date", "Signed"),
    "value": values("4711", "2O24-05-01", "Kim"),
    "pairs": links(("Invoice", "4711"), ("Date", "2O24-05-01"), ("Signed", "Kim")),
}
