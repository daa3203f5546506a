import json

import pytest
from sqlalchemy import insert, select

from annotator.audit.log import latest_events
from annotator.core.side_process import in_this_process
from annotator.demo.raters import simulate
from annotator.rating.tables import Judgment
from annotator.rating.unblinding import unblind
from annotator.reports import keeping, operations
from annotator.studies.kinds import lifecycle
from annotator.studies.operations import close_study
from annotator.studies.participants import invite
from annotator.translations import speaking
from tests.factories.rating import FEW, opened_study, small_map_run


@pytest.fixture
def study(session, organiser, monkeypatch):
    """It counts as large, and is open and blind."""
    study, _tokens = opened_study(session, small_map_run(session), people=0, raters=3, **FEW)
    for rater, _token in invite(session, study, [None] * 3, simulated=True):
        simulate(session, rater)
    session.commit()
    monkeypatch.setattr(lifecycle("rating"), "QUICK_JUDGMENTS", 0)
    return study


@pytest.fixture
def computed(monkeypatch):
    """An entry for each report that is computed."""
    made, compute = [], operations.study_report
    monkeypatch.setattr(operations, "study_report", lambda *own: made.append(1) or compute(*own))
    return made


def export(session, study, extension="json"):
    [content] = operations.export_report(session, study, [extension])
    session.commit()
    return content


def test_one_computation_serves_the_page_and_every_logged_download(
    client, session, study, computed, monkeypatch
):
    close_study(session, study)
    session.commit()
    address = f"/studies/{study.id}/report"
    assert "<table>" not in client.get(address).text
    with in_this_process():
        client.get(f"{address}?full=1")
    assert "Grad-CAM" in client.get(address).text
    ends = ["json", "tex", "csv", "raw.csv"]
    files = [export(session, study, end) for end in ends]
    assert len(computed) == 1
    assert [e.detail for e in latest_events(session)[3::-1]] == [f"report.{end}" for end in ends]
    monkeypatch.undo()
    assert operations.export_report(session, study, ends) == files


def test_whatever_changes_the_report_drops_it(session, study, computed, monkeypatch):
    def is_computed():
        computed.clear()
        export(session, study)
        return bool(computed)

    assert [is_computed(), is_computed()] == [True, False]
    first = session.execute(select(Judgment.__table__)).mappings().first()
    session.execute(insert(Judgment).values({**first, "revision": 2, "answers": {}}))
    session.commit()
    assert [is_computed(), is_computed()] == [True, False]
    with speaking("ko"):
        assert [is_computed(), is_computed()] == [True, False]
    for change in unblind, close_study:
        change(session, study)
        session.commit()
        assert [is_computed(), is_computed()] == [True, False]
    monkeypatch.setattr(keeping, "_release", lambda: ["another"])
    assert is_computed()


def test_a_blind_study_never_gets_an_unblinded_report(client, session, study):
    assert b"gradcam" not in export(session, study)
    study.state = "closed"
    session.commit()
    with in_this_process():
        assert "Grad-CAM" in client.get(f"/studies/{study.id}/report?full=1").text
    assert b"gradcam" in export(session, study)
    study.state = "open"
    session.commit()
    assert b"gradcam" not in export(session, study)
    assert "Grad-CAM" not in client.get(f"/studies/{study.id}/report").text


@pytest.mark.parametrize("command", ["study erase Ratings P2 --yes", "study delete Ratings --yes"])
def test_nothing_kept_outlives_a_deletion(blindmark, home, session, study, command):
    export(session, study)
    [file] = home.kept_reports.iterdir()
    assert b"P2 (simulated)" in file.read_bytes()
    blindmark(*command.split())
    assert not list(home.kept_reports.glob("*"))


def test_a_report_that_an_erasure_overtakes_is_not_kept(blindmark, home, session, study):
    def make():
        blindmark("study", "erase", "Ratings", "P2", "--yes")
        return "P2"

    keeping.kept(session, study, "report", make)
    assert not list(home.kept_reports.glob("*"))
    session.refresh(study)
    raters = json.loads(export(session, study))["tables"]["raters"]["rows"]
    assert [row[0] for row in raters] == ["P1 (simulated)", "P3 (simulated)"]


def test_a_study_without_judgments_has_a_report_and_an_export(session, organiser):
    study, _tokens = opened_study(session, small_map_run(session), people=1, raters=3, **FEW)
    assert json.loads(export(session, study))["findings"] == ["No main item has been rated yet."]
    assert export(session, study, "raw.csv").count(b"\n") == 1
