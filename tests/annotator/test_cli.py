import socket
import subprocess
import sys
import time
from pathlib import Path

import click
import pytest

from annotator.cli import main
from benchmarks.interfaces import commands as timed
from benchmarks.live import Server
from tests.factories.kie import imported_run, small_study

HEAVY = {"torch", "transformers", "numpy", "pandas", "scipy", "matplotlib", "alembic"}


def commands(group=main, path="blindmark"):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def modules_after(code, *arguments):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(
        subprocess.check_output([sys.executable, "-c", script, *arguments], text=True).split()
    )


def test_every_command_has_help_and_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text()
    assert [path for path, command in commands() if not command.help] == []
    assert [path for path, _command in commands() if f"`{path}" not in manual] == []


def test_every_command_that_ends_is_benchmarked():
    script = "\n".join(["", timed.PREPARING, timed.READING, timed.CHANGING])
    missing = [path for path, _c in commands() if path.replace("blindmark ", "\n") not in script]
    assert missing == ["blindmark demo", "blindmark serve", "blindmark worker"]


def test_help_loads_no_feature():
    loaded = modules_after(
        "from annotator.cli import main; main(['--help'], standalone_mode=False)"
    )
    assert loaded & (HEAVY | {"flask", "sqlalchemy"}) == set()


@pytest.mark.parametrize("command", ["study list", "run list", "collection list", "job list"])
def test_listing_loads_only_the_database(home, command):
    code = "from annotator.cli import main; main(sys.argv[1:], standalone_mode=False)"
    assert modules_after(code, *command.split()) & (HEAVY | {"werkzeug", "pydantic"}) == set()


def test_an_export_takes_the_format_that_its_name_promises(blindmark, session, tmp_path):
    imported_run(session, small_study(session))
    blindmark("annotation", "export", "gold", tmp_path / "v1.2.CSV")
    assert len((tmp_path / "v1.2.CSV").read_text().splitlines()) == 1 + 4 * 2
    blindmark("annotation", "export", "gold", tmp_path / "train.bio.jsonl")
    assert "ner_tags" in (tmp_path / "train.bio.jsonl").read_text()
    for group in ("annotation", "run"):
        assert ".csv" in blindmark(group, "export", 1, tmp_path / "a.xlsx", fails=True).stderr
    assert not (tmp_path / "a.xlsx").exists()


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("model add mine best.pt", "file.py:function --weights best.pt"),
        ("model add mine net.py", "net.py:NAME"),
        ("model add mine net.py:Net --mean [123.7,116.3,103.5]", "Divide these values by 255"),
        ("run show 3", "There are: none yet"),
    ],
)
def test_a_first_guess_gets_its_remedy(blindmark, arguments, remedy):
    assert remedy in blindmark(*arguments.split(), fails=True).stderr


def test_the_web_process_starts_light(home):
    code = """
import os, pathlib
from annotator.app import create_app
from annotator.core.home import Home
create_app(Home(pathlib.Path(sys.argv[1]), os.environ.get("BLINDMARK_DATABASE_URL")))
"""
    assert modules_after(code, home.root) & HEAVY == set()


def test_home_may_be_named_before_or_after_the_command(blindmark, tmp_path):
    blindmark("--home", tmp_path / "named", "organiser", "add", "first")
    assert "first" in blindmark("organiser", "list", "--home", tmp_path / "named").stdout
    assert "first" not in blindmark("organiser", "list").stdout


@pytest.mark.parametrize(
    ("url", "cause"),
    [("nonsense", "is not a URL"), ("mysql://db/name", "must name a PostgreSQL database")],
)
def test_a_wrong_database_url(blindmark, monkeypatch, url, cause):
    monkeypatch.setenv("BLINDMARK_DATABASE_URL", url)
    assert cause in blindmark("study", "list", fails=True).stderr


def test_a_damaged_database_gets_a_message(blindmark, tmp_path):
    (tmp_path / "blindmark.db").write_text("not a database" * 100)
    assert "not a database" in blindmark("check", "--home", tmp_path, fails=True).stderr


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_a_taken_port_is_refused_and_a_killed_server_frees_it(home, blindmark):
    with Server(home.root) as server:
        refusal = blindmark("serve", "--port", server.port, fails=True).stderr
        assert "Address already in use" in refusal
        server.process.kill()
        server.process.wait()
        deadline = time.monotonic() + 20
        while is_listening(server.port):
            assert time.monotonic() < deadline, "the web process outlived its parent"
            time.sleep(0.05)
