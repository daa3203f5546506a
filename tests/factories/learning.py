"""Invented invoices, with their true answers, from which drafts can be learned."""

from random import Random

from annotator.formats.labels import Label
from annotator.formats.words import Word
from annotator.pages.storing import NewPage, PageWriter
from tests.factories.annotation import annotation_study, span
from tests.factories.pages import image_bytes, typed

SIZE = 900, 600
COVER = typed("Dear customer,", "we enclose 1 invoice.")


def invoice(seed):
    """(words in reading order, labels). A third have no order number, and the total is repeated."""
    random, words, top = Random(seed), [], 20

    def name():
        return "".join(random.choices("abdeiklmnorstu", k=random.randint(4, 7))).title()

    def put(left, *texts):
        start = len(words)
        for text in texts:
            words.append(Word(text, (left, top, left + 10 * len(text), top + 20)))
            left += 10 * len(text) + 8
        return list(range(start, len(words)))

    put(300, name(), "Invoice")
    top += 70
    buyer = put(20, name(), name(), "Ltd")
    put(600, "Phone", str(random.randint(1000, 9999)))
    top += 25
    buyer += put(20, str(random.randint(1, 99)), name(), "Street")
    top += 70
    order = Label("absent")
    if seed % 3:
        order = Label("ok", [put(20, "Order", f"PO-{random.randint(100, 999)}")[1:]])
    items, total = [], 0
    for _row in range(random.randint(2, 4)):
        top += 45
        items.append(put(20, "*", *(name() for _word in range(random.randint(1, 2))))[1:])
        put(600, f"{(price := random.randint(100, 5000)) / 100:.2f}")
        total += price
    top += 60
    due = put(500, "Total", f"{total / 100:.2f}")[1:]
    top += 45
    paid = put(500, "Paid", f"{total / 100:.2f}")[1:]
    return words, {
        "buyer": Label("ok", [buyer]),
        "order": order,
        "items": Label("ok", items),
        "total": Label("ok", [due], [paid]),
    }


FIELDS = ["buyer", "order", {"name": "items", "multiple": True}, "total"]


def invoices(session, seeds):
    """Committed pages of `invoices`, each named by its seed and labelled by `truth`."""
    writer = PageWriter(session, "invoices")
    for seed in seeds:
        words, labels = invoice(seed)
        image = image_bytes()
        writer.add(NewPage(str(seed), str(seed), SIZE, words, {"truth": labels}, {}, image, ".png"))
    writer.flush()


def documents(session, seeds):
    """Committed `documents` of two pages, each named by its seed: `COVER`, then an invoice."""
    writer = PageWriter(session, "documents")
    for seed in seeds:
        for number, words in enumerate([COVER, invoice(seed)[0]], start=1):
            name, origin = f"{seed} p{number}", f"{seed}:{number}"
            page = NewPage(name, origin, SIZE, words, {}, {}, image_bytes(), ".png")
            page.document, page.number = str(seed), number
            writer.add(page)
    writer.flush()


def learning_study(session, *owners, pages=12, **design):
    invoices(session, range(pages))
    own = {"collection": "invoices", "fields": FIELDS, "drafts": "learned", "double_share": 0}
    return annotation_study(session, *owners, **own | design)


def true_answer(name):
    """As the editor sends it, for the page of this name."""
    return {
        field: {
            "status": label.status,
            "spans": [span(*words) for words in label.spans],
            "secondary": [span(*words) for words in label.secondary],
        }
        for field, label in invoice(int(name))[1].items()
    }
