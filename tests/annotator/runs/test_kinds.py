import json

import pytest

from annotator.core.json_columns import Variant
from annotator.pages.operations import pages_of
from annotator.runs.kinds import RUN_KINDS, PageResult, RunKind
from annotator.runs.operations import create_run, store_page
from annotator.runs.stored import ImportNotes
from annotator.runs.tables import Explanation
from tests.factories.pages import small_collection


class Sketches(RunKind):
    title = "Sketches"


SKETCHES = Sketches()


@pytest.fixture
def run(monkeypatch, session):
    monkeypatch.setitem(RUN_KINDS, "sketches", f"{__name__}:SKETCHES")
    collection, settings = small_collection(session, count=1), ImportNotes(notes=["Ink unread."])
    run = create_run(
        session, name="Drawn", kind="sketches", collection=collection, model=None, settings=settings
    )
    row = Explanation(method="pencil", target="cat", scores={"pg": 0.25}, data=Variant({}))
    store_page(session, run.id, pages_of(session, collection)[0].id, PageResult([row]))
    session.commit()
    return run


def test_a_kind_with_only_a_title_is_listed_shown_and_exported(client, blindmark, run, tmp_path):
    assert "<td>Sketches</td>" in client.get("/runs").text
    assert "Ink unread." in client.get(f"/runs/{run.id}").text
    assert "cat,pencil" in client.get(f"/runs/{run.id}/scores.csv").text
    assert json.loads(blindmark("run", "show", "Drawn", "--json").stdout)["explanations"] == 1
    refused = blindmark("run", "picture", "Drawn", tmp_path / "p.pdf", fails=True)
    assert "has no figure" in refused.stderr
