import zipfile

import pytest
from sqlalchemy import select, text

from annotator.core.database import Base
from annotator.core.home import Home
from annotator.studies.participants import invite
from annotator.studies.tables import Study
from tests.factories.annotation import annotation_study, annotators, answer_next


@pytest.fixture
def backup(session, organiser, blindmark, tmp_path):
    for person, _token in annotators(session, annotation_study(session, organiser)):
        answer_next(session, person)
    blindmark("backup", tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def rows(home):
    with home.engine.connect() as connection:
        return {
            table.name: connection.execute(select(table).order_by(*table.primary_key)).all()
            for table in Base.metadata.sorted_tables
            if table.name != "event"
        }


def test_a_home_moves_to_postgresql(
    home, backup, blindmark, new_postgres_url, monkeypatch, tmp_path
):
    report = blindmark("report", 1, "--json").stdout
    monkeypatch.setenv("BLINDMARK_DATABASE_URL", url := new_postgres_url())
    blindmark("restore", backup, "--home", tmp_path / "moved")
    assert blindmark("report", 1, "--json", "--home", tmp_path / "moved").stdout == report
    with Home(tmp_path / "moved", url) as moved, moved.session() as session:
        assert rows(moved) == rows(home)
        [(newcomer, _token)] = invite(session, session.get(Study, 1), [None])
        assert newcomer.id == 3


def test_json_is_copied_as_it_is_stored(session, organiser, blindmark, tmp_path, monkeypatch):
    annotation_study(session, organiser)
    classes = '[{"name":"ink","background":false,"unknown":1}]'
    session.execute(text("UPDATE collection SET classes = :classes"), {"classes": classes})
    session.commit()
    blindmark("backup", tmp_path / "backup.zip")
    monkeypatch.delenv("BLINDMARK_DATABASE_URL", raising=False)
    blindmark("restore", tmp_path / "backup.zip", "--home", tmp_path / "copy")
    with Home(tmp_path / "copy") as copy, copy.session() as restored:
        assert restored.scalar(text("SELECT classes FROM collection")) == classes


def test_nothing_is_overwritten(backup, blindmark):
    assert "is in use" in blindmark("restore", backup, fails=True).stderr
    assert "the file exists" in blindmark("backup", backup, fails=True).stderr


@pytest.mark.parametrize("damage", ["cut", "no files", "no database", "bad database"])
def test_a_damaged_backup_restores_nothing(backup, blindmark, tmp_path, monkeypatch, damage):
    monkeypatch.delenv("BLINDMARK_DATABASE_URL", raising=False)
    damaged, other = tmp_path / "damaged.zip", ("--home", tmp_path / "other")
    with zipfile.ZipFile(backup) as whole, zipfile.ZipFile(damaged, "w") as archive:
        if damage != "no database":
            database = whole.read("blindmark.db")
            archive.writestr("blindmark.db", b"text" * 99 if damage == "bad database" else database)
    if damage == "cut":
        damaged.write_bytes(backup.read_bytes()[:-100])
    assert str(damaged) in blindmark("restore", damaged, *other, fails=True).stderr
    blindmark("restore", backup, *other)


def test_check_finds_a_changed_and_a_missing_file(home, backup, blindmark):
    assert "sound" in blindmark("check").stdout
    changed, missing = map(home.files.path, home.files.names()[:2])
    changed.write_bytes(b"other")
    missing.unlink()
    message = blindmark("check", fails=True).stderr
    assert f"{changed} does not match its hash" in message
    assert f"{missing} is missing" in message


def test_pruning_spares_what_is_used_or_being_stored(home, backup, blindmark):
    used = set(home.files.names())
    for content in (b"forgotten", b"about to be used again"):
        home.files.put(content, ".txt")
    home.holds.forget()
    kept = {home.files.put(content, ".txt") for content in (b"about to be used again", b"new")}
    assert "deleted: 1" in blindmark("check", "--prune").stdout
    assert set(home.files.names()) == used | kept
