import os
import secrets
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

PASSWORD = "correct horse battery"
POSTGRES_URL = os.environ.get("BLINDMARK_TEST_POSTGRES_URL")
SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the public test data in ../shared is missing")
    return SHARED


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    """No test can reach the developer's own home or database."""
    monkeypatch.setenv("BLINDMARK_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("BLINDMARK_DATABASE_URL", raising=False)
    monkeypatch.delenv("BLINDMARK_URL", raising=False)
    monkeypatch.delenv("BLINDMARK_LANGUAGE", raising=False)


@pytest.fixture
def new_postgres_url():
    """Makes empty PostgreSQL databases, and drops them afterwards."""
    if not POSTGRES_URL:
        pytest.skip("BLINDMARK_TEST_POSTGRES_URL is not set")
    from annotator.core.database import connect

    engine, names = connect(POSTGRES_URL), []
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as admin:

        def create():
            names.append(f"blindmark_test_{secrets.token_hex(6)}")
            admin.exec_driver_sql(f"CREATE DATABASE {names[-1]}")
            return engine.url.set(database=names[-1]).render_as_string(hide_password=False)

        yield create
        for name in names:
            admin.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()


@pytest.fixture(scope="session")
def _empty_database(tmp_path_factory):
    """Migrating one for each test would take a quarter of the tests' time."""
    from annotator.core.home import Home

    with Home(tmp_path_factory.mktemp("empty")) as empty:
        return empty.root / "blindmark.db"


@pytest.fixture
def home(request, tmp_path, monkeypatch):
    """A fresh home, on PostgreSQL under `--postgres`. Commands and servers use it too."""
    from annotator.core.home import Home

    url = None
    if request.config.getoption("postgres"):
        url = request.getfixturevalue("new_postgres_url")()
        monkeypatch.setenv("BLINDMARK_DATABASE_URL", url)
    elif not (tmp_path / "home").exists():
        (tmp_path / "home").mkdir(mode=0o700)
        shutil.copy(request.getfixturevalue("_empty_database"), tmp_path / "home")
    with Home(tmp_path / "home", url) as opened:
        yield opened


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="run the tests that use a home on it")
    parser.addoption("--firefox", action="store_true", help="run the browser tests in Firefox")


def pytest_collection_modifyitems(config, items):
    if config.getoption("postgres"):
        items[:] = [item for item in items if "home" in item.fixturenames]


@pytest.fixture
def session(home):
    with home.session() as opened:
        yield opened


@pytest.fixture(scope="session")
def _password_hash():
    from werkzeug.security import generate_password_hash

    return generate_password_hash(PASSWORD, "pbkdf2:sha256:1")


@pytest.fixture
def organiser(session, _password_hash):
    from annotator.team.operations import add_organiser

    added = add_organiser(session, "organiser")
    added.password_hash = _password_hash
    session.commit()
    return added


@pytest.fixture(scope="session")
def _compiled_templates(tmp_path_factory):
    from jinja2 import FileSystemBytecodeCache

    return FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))


@pytest.fixture
def app(home, _compiled_templates):
    from annotator.app import create_app

    application = create_app(home)
    application.jinja_env.bytecode_cache = _compiled_templates
    application.config.update(TESTING=True, WTF_CSRF_ENABLED=False)
    return application


@pytest.fixture
def client(app, organiser):
    """A test client signed in as the organiser."""
    signed_in = app.test_client()
    signed_in.post("/sign-in", data={"name": organiser.name, "password": PASSWORD})
    return signed_in


@pytest.fixture
def join(app):
    """join(token) is a test client that has followed that personal link to `.work`."""

    def follow(token):
        participant = app.test_client()
        response = participant.post(f"/join/{token}")
        assert response.status_code == 302
        participant.work = response.location
        return participant

    return follow


@pytest.fixture
def blindmark():
    """blindmark("study", "list") runs a command in this process, and checks its exit code."""
    from click.testing import CliRunner

    from annotator.cli import main

    def run(*arguments, fails=False):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result

    return run


@pytest.fixture
def finish_jobs(home):
    """finish_jobs() does the waiting jobs in this process, as a worker would."""
    from annotator.jobs.steps import claim_step, jobs_with_free_steps

    def finish():
        with home.session() as session:
            while waiting := jobs_with_free_steps(session):
                if work := claim_step(home, waiting[0]):
                    work.perform()

    return finish


@pytest.fixture
def server(home):
    """The real server on loopback, with its worker."""
    from benchmarks.live import Server

    with Server(home.root) as running:
        yield running
