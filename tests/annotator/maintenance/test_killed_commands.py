"""A command that is killed leaves nothing that the next start does not remove."""

import json
import signal
import subprocess
import sys
import zipfile
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from annotator.core.database import now
from annotator.core.home import Home
from annotator.jobs.tables import Step
from annotator.maintenance.backups import write_backup
from annotator.pages.tables import Page
from benchmarks.live import BLINDMARK
from tests.factories.pages import funsd, image_bytes, small_collection

# The command signals itself as it is about to sync its nth file.
DYING = """
import os, pathlib, sys
from annotator.cli import main

calls, fsync = [], os.fsync
def die(file):
    calls.append(file)
    if len(calls) == int(sys.argv[2]):
        os.kill(os.getpid(), int(sys.argv[1]))
    fsync(file)
os.fsync = die
main(sys.argv[3:])
"""
USUAL = {"blindmark.db", "blindmark.db-wal", "blindmark.db-shm"}


def files_under(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.name for path in files} - USUAL


@pytest.fixture(params=[signal.SIGKILL, signal.SIGTERM], ids=["KILL", "TERM"])
def killed(request, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))

    def run(at, *arguments):
        command = [sys.executable, "-c", DYING, *map(str, (request.param.value, at, *arguments))]
        ended = subprocess.run(command, capture_output=True, text=True)
        assert ended.returncode in {-request.param, 128 + request.param}, ended.stderr
        assert list(temporary.iterdir()) == []

    return run


def test_a_zip_import(home, blindmark, killed, tmp_path):
    with zipfile.ZipFile(tmp_path / "scans.zip", "w") as archive:
        for number in range(4):
            archive.writestr(f"{number}.png", image_bytes(shade=number))
            archive.writestr(f"{number}.json", json.dumps(funsd("word")))
    killed(4, "import", tmp_path / "scans.zip")
    blindmark("collection", "list")
    assert files_under(home.root) == set()


def test_a_backup(home, session, blindmark, killed, tmp_path):
    small_collection(session)
    home.holds.forget()
    before = files_under(home.root)
    killed(1, "backup", tmp_path / "out" / "backup.zip")
    blindmark("collection", "list")
    assert (files_under(home.root), files_under(tmp_path / "out")) == (before, set())


def test_a_restore(home, blindmark, killed, tmp_path, monkeypatch):
    with Home(tmp_path / "old") as old, old.session() as session:
        small_collection(session)
        write_backup(old, tmp_path / "backup.zip")
    killed(2, "restore", tmp_path / "backup.zip")
    blindmark("collection", "list")
    assert files_under(home.root) == set()
    blindmark("restore", tmp_path / "backup.zip")
    blindmark("check")


def test_a_living_process_keeps_its_files(home, session, blindmark):
    small_collection(session, count=1)
    session.commit()
    name = home.files.put(b"no row names this yet", ".txt")
    (home.scratch.folder() / "unpacked.png").touch()
    subprocess.run([*BLINDMARK, "check", "--prune"], check=True, capture_output=True)
    assert {name, "unpacked.png"} <= files_under(home.root)


def test_a_deletion(home, session, blindmark, killed):
    small_collection(session)
    home.holds.forget()
    killed(1, "collection", "delete", "pages", "--yes")
    assert home.files.names()
    session.execute(
        update(Step)
        .where(Step.holder.is_not(None))
        .values(leased_until=now() + timedelta(seconds=2))
    )
    session.commit()
    assert json.loads(blindmark("collection", "list", "--json").stdout) == []
    assert (files_under(home.root), session.scalar(select(Page.id))) == (set(), None)


def test_an_empty_database_prunes_nothing(home, blindmark):
    name = home.files.put(b"a page that another database names", ".png")
    assert "may be the wrong one" in blindmark("check", "--prune", fails=True).stderr
    assert name in files_under(home.root)
