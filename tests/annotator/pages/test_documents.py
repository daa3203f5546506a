import json
import sqlite3
from contextlib import closing

from alembic import command
from alembic.config import Config
from PIL import Image
from sqlalchemy import select

from annotator.core.database import connect
from annotator.core.home import Home
from annotator.core.schema import MIGRATIONS
from annotator.pages.tables import Document, Page
from tests.factories.pages import image_bytes, write


def documents(session):
    query = select(Document.name, Page.number, Page.name).outerjoin(Page)
    return sorted(map(tuple, session.execute(query)))


def test_a_tiff_is_one_document_that_goes_with_its_last_page(session, blindmark, client, tmp_path):
    first, second = (Image.new("L", (40, 40), shade) for shade in (1, 2))
    write(tmp_path / "in/a.png", image_bytes())
    first.save(tmp_path / "in/a.tif", save_all=True, append_images=[second])
    whole = [("a", 1, "a"), ("in/a", 1, "a p1"), ("in/a", 2, "a p2")]

    def delete(name):
        client.post(f"/pages/{session.scalar(select(Page.id).filter_by(name=name))}/delete")

    for _attempt in range(2):
        blindmark("import", tmp_path / "in", "--no-ocr")
        assert documents(session) == whole
        delete("a p1")
    delete("a p2")
    assert documents(session) == whole[:1]


def test_an_upgrade_groups_the_pages_that_there_are(tmp_path):
    engine = connect(f"sqlite:///{tmp_path / 'blindmark.db'}")
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, "0001")
    engine.dispose()
    pages = [("a", "x:0", {}), ("mask", None, {})]
    pages += [(name, f"y:{n}", {"file": "in/a.pdf", "page": n}) for name, n in ("p2", "q1", "r2")]
    with closing(sqlite3.connect(tmp_path / "blindmark.db")) as database, database:
        database.execute("INSERT INTO collection VALUES (1, 'c', NULL, '2026-01-01')")
        database.executemany(
            "INSERT INTO page (collection_id, name, origin, meta, width, height, image, "
            "word_count, stored_words, stored_labels) VALUES (1, ?, ?, ?, 9, 9, '', 0, '[]', '{}')",
            [(name, origin, json.dumps(meta)) for name, origin, meta in pages],
        )
        database.execute("UPDATE sqlite_sequence SET seq = 70 WHERE name = 'page'")
    with Home(tmp_path) as home, home.session() as session:
        assert documents(session) == [
            ("a", 1, "a"),
            ("a (2)", 1, "q"),
            ("a (2)", 2, "p"),
            ("a (3)", 2, "r"),
            ("mask", 1, "mask"),
        ]
        page = Page(name="new", width=9, height=9, image="")
        page.stand_alone(session.scalar(select(Document)).collection)
        session.add(page)
        session.flush()
        # A browser may have cached the image of a deleted page under its number.
        assert page.id == 71
