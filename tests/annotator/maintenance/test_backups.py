import shutil
import zipfile

import pytest
from sqlalchemy import select, text

from annotator.annotation.adjudication import adjudicate, disputes, find_item
from annotator.annotation.answers import PageSubmission
from annotator.annotation.tables import Item
from annotator.app import create_app
from annotator.core.database import Base
from annotator.core.home import Home
from annotator.studies.participants import invite
from annotator.studies.tables import Participant, Study
from tests.factories.annotation import (
    ABSENT,
    RIGHT,
    annotation_study,
    annotators,
    answer_next,
    ok,
    submission,
)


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


@pytest.fixture
def restored(request, blindmark, tmp_path, monkeypatch):
    """restored() is a new home on the same kind of database, filled from a backup."""

    def restore():
        blindmark("backup", tmp_path / "moved.zip")
        url = None
        if request.config.getoption("postgres"):
            url = request.getfixturevalue("new_postgres_url")()
            monkeypatch.setenv("BLINDMARK_DATABASE_URL", url)
        blindmark("restore", tmp_path / "moved.zip", "--home", tmp_path / "moved")
        return Home(tmp_path / "moved", url)

    return restore


def test_a_change_of_mind_reopens_a_ruling_on_erased_work(session, organiser, blindmark, restored):
    study = annotation_study(session, organiser, pages=1)
    (first, _), (second, _) = annotators(session, study)
    token = answer_next(session, first).token
    answer_next(session, second, RIGHT | {"total": ABSENT})
    item = find_item(session, study, disputes(session, study).current)
    ruling = PageSubmission(**submission(revision=item.revision))
    adjudicate(session, study, item.token, ruling, by=organiser)
    session.commit()
    blindmark("study", "erase", 1, "P2", "--yes")
    with restored() as moved, moved.session() as there:
        answer_next(there, there.get(Participant, first.id), RIGHT | {"total": ok(4)}, token=token)
        assert there.get(Item, item.id).state == "disputed"


def test_a_deleted_study_keeps_its_number(session, organiser, blindmark, restored):
    annotation_study(session, organiser)
    blindmark("study", "delete", 1, "--yes")
    with restored() as moved, moved.session() as there:
        assert annotation_study(there).id == 2


def test_a_page_from_after_the_backup_erases_nobody(home, session, organiser, client, restored):
    """Whoever is invited after a restore can get the number of someone whom it forgot."""
    study = annotation_study(session, organiser)
    with restored() as moved, moved.session() as there:
        shutil.copy(home.root / "secret-key", moved.root)
        [(newcomer, _token)] = annotators(there, there.get(Study, study.id), 1)
        app = create_app(moved)
        app.config.update(WTF_CSRF_ENABLED=False)
        tab, cookie = app.test_client(), app.config["SESSION_COOKIE_NAME"]
        tab.set_cookie(cookie, client.get_cookie(cookie).value)
        assert tab.post(f"/studies/{study.id}/people/{newcomer.id}/erase").location == "/sign-in"


def test_an_empty_database_is_not_backed_up(blindmark, tmp_path):
    refusal = blindmark("backup", tmp_path / "backup.zip", "--home", tmp_path / "typo", fails=True)
    assert f"{tmp_path / 'typo'} is empty" in refusal.stderr
    assert not (tmp_path / "backup.zip").exists()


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


@pytest.mark.parametrize("damage", ["is missing", "does not match its hash", "cannot be read"])
def test_a_home_that_lost_a_file_is_saved_and_never_passes_as_whole(
    home, backup, blindmark, client, tmp_path, monkeypatch, damage
):
    name, *others = home.files.names()
    (lost := home.files.path(name)).unlink()
    if damage == "does not match its hash":
        lost.write_bytes(b"other")
    elif damage == "cannot be read":
        lost.mkdir()
    said = blindmark("backup", tmp_path / "part.zip", fails=True)
    assert f"{lost} {damage}" in said.stderr
    assert "not a whole backup" in said.stderr
    assert "incomplete backup written" in client.get("/log").text

    saved, there = rows(home) | {"sign_in": []}, ("--home", tmp_path / "other")
    monkeypatch.delenv("BLINDMARK_DATABASE_URL", raising=False)
    said = blindmark("restore", tmp_path / "part.zip", *there, fails=True)
    assert name in said.stderr
    assert "was restored" in said.stderr
    with Home(tmp_path / "other") as other, zipfile.ZipFile(backup) as earlier:
        assert rows(other) == saved
        assert other.files.names() == ([name, *others] if lost.is_file() else others)
        blindmark("report", 1, "-o", tmp_path / "raw.csv", *there)
        assert name in blindmark("check", *there, fails=True).stderr
        other.files.path(name).write_bytes(earlier.read(f"files/{name}"))
    assert "sound" in blindmark("check", *there).stdout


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
