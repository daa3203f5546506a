"""Ports, disks and libraries that are not as the server would like them."""

import os
import socket
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from sqlalchemy import event, select

from annotator.core import limits, mounts
from annotator.core.home import Home
from annotator.pages.tables import Page
from annotator.server import reserved_address
from benchmarks.live import BLINDMARK, HOST, Visitor, free_port
from tests.conftest import PASSWORD
from tests.factories.annotation import annotation_study


def test_a_port_is_refused_before_the_first_server_listens(tmp_path):
    port = free_port()
    with reserved_address(HOST, port):
        command = [*BLINDMARK, "serve", "--port", str(port)]
        second = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert second.returncode == 1
    assert f"Cannot listen on {HOST}:{port}" in second.stderr


def test_health_needs_a_write(app, home, monkeypatch):
    visitor = app.test_client()
    assert [visitor.get("/healthz").status_code for _ in range(2)] == [200, 200]

    def refuse_writes(connection):
        statement = "SET TRANSACTION READ ONLY" if home.database_url else "PRAGMA query_only=ON"
        connection.exec_driver_sql(statement)

    event.listen(home.engine, "begin", refuse_writes)
    assert visitor.get("/healthz").status_code == 503


def test_health_fails_for_a_while_after_a_save_has(tmp_path, monkeypatch):
    from annotator.app import create_app
    from annotator.maintenance import views

    with Home(tmp_path / "home") as home, home.engine.connect() as connection:
        visitor = create_app(home).test_client()
        connection.exec_driver_sql("PRAGMA max_page_count=1")
        with pytest.raises(Exception, match="disk is full"):
            connection.exec_driver_sql("CREATE TABLE large AS SELECT zeroblob(10000000)")
        assert visitor.get("/healthz").status_code == 503
        later = views.time.monotonic() + 11
        monkeypatch.setattr(views, "time", SimpleNamespace(monotonic=lambda: later))
        assert visitor.get("/healthz").status_code == 200


def test_a_lost_image_points_to_the_check(client, session, home, blindmark):
    annotation_study(session, pages=1)
    page = session.scalars(select(Page)).one()
    home.files.path(page.image).unlink()
    refusal = client.get(f"/pages/{page.id}/image")
    assert (refusal.status_code, "blindmark check" in refusal.text) == (503, True)
    assert page.image in blindmark("check", fails=True).stderr


def test_an_old_sqlite_gets_one_line(blindmark, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    [line] = blindmark("study", "list", fails=True).stderr.splitlines()
    assert "needs 3.35 or later" in line


@pytest.fixture
def share(tmp_path, monkeypatch):
    """A folder that Linux lists as NFS, with a local disk mounted inside it."""
    at = str(tmp_path / "a share").replace(" ", r"\040")
    rows = ["/dev/sda1 / ext4", f"auto {at} autofs", f"nas:/ {at} nfs4", f"/dev/sdb {at}/own xfs"]
    (tmp_path / "mounts").write_text("".join(f"{row} rw 0 0\n" for row in rows))
    monkeypatch.setattr(mounts, "_LINUX_MOUNTS", tmp_path / "mounts")
    monkeypatch.setattr(mounts, "sys", SimpleNamespace(platform="linux"))
    return tmp_path / "a share"


def test_sqlite_on_a_share_gets_one_line(blindmark, share):
    [line] = blindmark("study", "list", "--home", share / "home", fails=True).stderr.splitlines()
    assert "network file system (nfs4)" in line
    assert not (share / "home" / "blindmark.db").exists()
    blindmark("study", "list", "--home", share / "own" / "home")
    blindmark("study", "list", "--home", f"{share}d")


def test_postgresql_may_keep_its_files_on_a_share(home, blindmark, share):
    blindmark("study", "list", "--home", share / "home", fails=not home.database_url)


def test_a_share_is_known_on_macos(monkeypatch):
    listing = (
        "/dev/disk3s1s1 on / (apfs, sealed, local, read-only, journaled)\n"
        "//me@nas/lab on /Volumes/lab (2) (smbfs, nodev, nosuid, mounted by me)\n"
    )
    monkeypatch.setattr(mounts, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: SimpleNamespace(stdout=listing))
    assert mounts.network_file_system(Path("/Volumes/lab (2)/home")) == "smbfs"
    assert mounts.network_file_system(Path("/Users/me/home")) is None


def test_one_secret_key_is_made_without_hard_links(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "link")
    Home(tmp_path).close()

    def key(_number):
        with Home(tmp_path) as home:
            return home.secret_key

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(key, range(8)))) == 1


@pytest.mark.parametrize("path", ["/pages/uploads", "/kie/import"])
def test_an_upload_over_the_limit_is_refused_unread(server, organiser, path):
    with Visitor(server.url) as visitor:
        visitor.submit("/sign-in", name=organiser.name, password=PASSWORD)
    head = {
        "Host": HOST,
        "Cookie": visitor.cookie,
        "X-CSRFToken": visitor.csrf,
        "X-Upload": "a" * 32,
        "X-File-Name": "huge.zip",
        "Content-Type": "multipart/form-data; boundary=x" if "kie" in path else "application/zip",
        "Content-Length": limits.UPLOAD_BYTES + 1,
    }
    lines = [f"POST {path} HTTP/1.1", *(f"{name}: {value}" for name, value in head.items())]
    with socket.create_connection((HOST, server.port), timeout=20) as connection:
        connection.sendall("\r\n".join([*lines, "", "the first bytes"]).encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
