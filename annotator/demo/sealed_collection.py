"""The collection of sealed documents, of which half bear another class's seal."""

from random import Random

from sqlalchemy.orm import Session

from annotator.core.home import home_of
from annotator.demo.sealed_pages import CLASSES, SEALS, SIZE, draw_document
from annotator.formats.images import encode
from annotator.pages.operations import ensure_collection
from annotator.pages.tables import Collection, Page


def store_documents(session: Session, count: int) -> Collection:
    """Each class is as often true as sealed. Names and order tell nothing of either."""
    random, pairs = Random(1), []
    for number in range(count):
        turn, kind = divmod(number, len(CLASSES))
        shift = 1 + turn // 2 % (len(CLASSES) - 1) if turn % 2 else 0
        pairs.append((CLASSES[kind], CLASSES[(kind + shift) % len(CLASSES)]))
    random.shuffle(pairs)
    collection = ensure_collection(session, "Sealed documents")
    for number, (kind_name, seal) in enumerate(pairs, 1):
        image = draw_document(kind_name, seal, random)
        page = Page(
            name=f"scan {number:02}",
            width=SIZE[0],
            height=SIZE[1],
            image=home_of(session).files.put(*encode(image, lossy=True)),
            meta={"folder": kind_name, "seal": SEALS[seal][0]},
        )
        page.stand_alone(collection)
        session.add(page)
    session.flush()
    return collection
