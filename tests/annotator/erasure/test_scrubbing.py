"""SQLite leaves old copies of rows in its pages. Scrubbing removes them, and nothing else."""

import random
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from annotator.erasure import scrubbing

ROWS = 60_000


def connect(path):
    connection = sqlite3.connect(path, timeout=60)
    for pragma in ("journal_mode=WAL", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
    return closing(connection)


def row(generator, who):
    return (
        who,
        f"MARK{who}" + "x" * generator.choice([9, 90, 300]),
        f"{generator.random()}MARK{who}",
    )


def copies_left(path):
    """Read by a child, since closing the file would end this process's locks."""
    content = subprocess.run(["cat", path, f"{path}-wal"], capture_output=True).stdout
    return content.count(b"MARK1")


def scrub(path):
    command = [sys.executable, scrubbing.__file__, path]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.fixture
def path(tmp_path):
    generator, path = random.Random(0), tmp_path / "notes.db"
    with connect(path) as database, database:
        database.execute("CREATE TABLE note (who, text, name UNIQUE)")
        rows = [row(generator, generator.randrange(3)) for _ in range(ROWS)]
        database.executemany("INSERT INTO note VALUES (?, ?, ?)", rows)
        # Overflow pages have no gap, and are full of bytes that a page's header could have.
        database.execute("INSERT INTO note VALUES (0, ?, 'long')", [bytes([13, 0, 0, 5]) * 50_000])
        database.execute("DELETE FROM note WHERE who = 1")
    return path


def test_no_copy_is_left_and_no_row_is_harmed_while_others_write(path):
    assert copies_left(path) > 0, "secure_delete alone would do"
    everything = "SELECT * FROM note ORDER BY rowid"
    added, ended = [], threading.Event()

    def write():
        generator = random.Random(1)
        with connect(path) as writer:
            while not ended.wait(0.001):
                added.append(row(generator, 2))
                with writer:
                    writer.execute("INSERT INTO note VALUES (?, ?, ?)", added[-1])

    with connect(path) as idle:
        idle.execute("PRAGMA cache_size=-100000")
        before = idle.execute(everything).fetchall()
        (writing := threading.Thread(target=write)).start()
        with scrub(path) as process:
            trouble = process.communicate()[1]
        ended.set()
        writing.join()
        assert (process.returncode, trouble) == (0, "")
        assert idle.execute(everything).fetchall() == before + added
        # Pages that were cached before must not bring their gaps back.
        with idle:
            idle.execute("UPDATE note SET who = who + 10")
        assert idle.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert copies_left(path) == 0


def test_it_waits_for_a_reader_of_the_old_state_and_holds_up_no_writer(path):
    with connect(path) as reader, connect(path) as writer:
        reader.execute("BEGIN")
        [(count,)] = reader.execute("SELECT count(*) FROM note")
        with writer:
            writer.execute("DELETE FROM note WHERE who = 2")
        with scrub(path) as process:
            for _attempt in range(3):
                assert float(process.stdout.readline()) < 0.01
                with writer:
                    writer.execute("INSERT INTO note (who) VALUES (0)")
            assert reader.execute("SELECT count(*) FROM note").fetchall() == [(count,)]
            reader.rollback()
            process.communicate()
        assert (process.returncode, copies_left(path)) == (0, 0)


def test_a_file_with_other_kinds_of_page_is_refused(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "other.db")) as database:
        database.executescript("PRAGMA auto_vacuum=FULL; CREATE TABLE note (text)")
    with scrub(path) as process:
        assert "cannot be wiped" in process.communicate()[1]
