"""The server is up, but cannot store anything."""

from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from annotator.core.database import connect
from annotator.rating.tables import Judgment
from tests.conftest import POSTGRES_URL
from tests.factories.annotation import annotation_study, annotators
from tests.factories.editor import Editor
from tests.factories.pace import look_at_item
from tests.factories.rating import NO_CONTROLS, opened_study, small_map_run

resource = pytest.importorskip("resource")


@contextmanager
def full_disk(server):
    """The kernel refuses the server's processes every write to a file."""
    if not hasattr(resource, "prlimit"):
        pytest.skip("needs Linux")
    tasks = Path(f"/proc/{server.process.pid}/task").glob("*/children")
    children = [int(pid) for task in tasks for pid in task.read_text().split()]
    unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
    for pid in children:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, unlimited[1]))
    yield
    for pid in children:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, unlimited)


@contextmanager
def unreachable_database(name):
    engine = connect(POSTGRES_URL)
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as admin:
        admin.exec_driver_sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        admin.exec_driver_sql(
            f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'"
        )
        yield
        admin.exec_driver_sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    engine.dispose()


@pytest.fixture
def outage(home, session, server):
    @contextmanager
    def during():
        session.commit()
        with (
            unreachable_database(home.engine.url.database)
            if home.database_url
            else full_disk(server)
        ):
            yield

    return during


def test_a_raters_answers_wait_in_the_browser(session, join_page, outage):
    design = NO_CONTROLS | {"items": 2, "background": []}
    _study, [token] = opened_study(session, small_map_run(session), people=1, **design)
    page = join_page(token)
    page.get_by_role("button", name="I agree").click()
    page.wait_for_selector("#work[data-state=ready]")
    page.wait_for_load_state("networkidle")
    with outage():
        for key in "31":
            look_at_item(page)
            page.keyboard.press(key)
        expect(page.locator("#trouble")).to_be_visible()
        expect(page.locator("#completion")).to_be_hidden()
    page.reload()
    expect(page.locator("#completion")).to_be_visible(timeout=30_000)
    answers = session.scalars(select(Judgment.answers).order_by(Judgment.position)).all()
    assert answers == [{"score": "✓✓"}, {"score": "×"}]


def test_an_annotator_is_told_and_loses_nothing(session, join_page, outage):
    [(_person, token)] = annotators(session, annotation_study(session), 1)
    editor = Editor(join_page(token))
    editor.press("Digit2")
    editor.click(5)
    editor.press("Digit1", "KeyA")
    with outage():
        editor.press("Enter")
        expect(editor.page.get_by_text("nothing was saved")).to_be_visible()
    editor.page.reload()
    editor.wait()
    expect(editor.value(2)).to_have_text("9.50")
