import csv
import io
import json
import os
from functools import partial

import pytest
from lxml import html

from annotator.audit.log import latest_events
from annotator.core import side_process as apart
from annotator.core.errors import UserError
from annotator.demo.raters import simulate
from annotator.rating.unblinding import unblind
from annotator.reports import views
from annotator.studies.kinds import lifecycle
from annotator.studies.participants import invite
from assessment.report.formats import FORMATS
from tests.factories.annotation import RIGHT, annotation_study, annotators, answer_next, ok
from tests.factories.rating import FEW, opened_study, small_map_run

TABLE = "item;kim;lee\n1;good;good\n2;poor;good\n3;poor;poor\n"


@pytest.fixture
def rated(session, organiser):
    study, _tokens = opened_study(session, small_map_run(session), people=0, raters=3, **FEW)
    for rater, _token in invite(session, study, ["Real Name", None, None], simulated=True):
        simulate(session, rater)
    session.commit()
    return study


def download(client, study, extension):
    with client.get(
        f"/studies/{study.id}/report/download", query_string={"format": extension}
    ) as got:
        assert got.status_code == 200
        return got.data


def upload(client, text=TABLE, url="/agreement", **form):
    data = {"files": (io.BytesIO(text.encode()), "평가.csv"), **form}
    return client.post(url, data=data, headers={"Accept": "application/json"}, buffered=True)


def test_methods_appear_only_after_unblinding_which_is_stated(client, session, rated):
    def everything():
        page = client.get(f"/studies/{rated.id}/report").data
        return [
            page,
            *(download(client, rated, end) for end in ("html", "csv", "json", "tex", "raw.csv")),
        ]

    for content in everything():
        assert not any(word in content for word in (b"gradcam", b"Dec2", b"acs", b"Real Name"))
        assert not any(word in content for word in (b"Grad-CAM", b"ACS"))
    unblind(session, rated)
    session.commit()
    *reports, raw = everything()
    for content, method in zip(
        reports, [*[b"Grad-CAM"] * 2, *[b"gradcam"] * 2, b"Grad-CAM"], strict=True
    ):
        assert (method in content, b"unblinded on" in content) == (True, True)
    rows = list(csv.DictReader(io.StringIO(raw.decode("utf-8-sig"))))
    assert {row["simulated"] for row in rows} == {"yes"}
    assert {row["role"] for row in rows} == {"main", "practice", "repeat", "check", "decoy"}


def test_every_format_is_offered_and_each_download_is_logged(client, session, rated):
    def offered():
        page = html.fromstring(client.get(f"/studies/{rated.id}/report").text)
        return set(page.xpath("//button[@name='format']/@value"))

    assert offered() == set(FORMATS) - {"R"}
    address = f"/studies/{rated.id}/report/download"
    for query in "format=R", "part=tex:primary", "part=csv:scores-method-score":
        refused = client.get(f"{address}?{query}")
        assert (refused.status_code, "gradcam" in refused.text) == (400, False)
    unblind(session, rated)
    session.commit()
    with client.get(f"{address}?part=tex:primary") as chosen:
        assert chosen.text.count(r"\begin{table}") == chosen.text.count("{tab:primary}") == 1
    download(client, rated, "xlsx")
    event = latest_events(session)[0]
    assert (event.action, event.actor, event.detail) == ("exported", "organiser", "report.xlsx")
    assert client.get(f"/studies/{rated.id}/report/download?format=exe").status_code == 404


def test_a_disagreement_links_to_a_page_that_opens(client, session, organiser):
    study = annotation_study(session, organiser, pages=1)
    assert "Nothing to report yet" in client.get(f"/studies/{study.id}/report").text
    (first, _a), (second, _b) = annotators(session, study)
    answer_next(session, first)
    answer_next(session, second, RIGHT | {"title": ok(1)})
    page = html.fromstring(client.get(f"/studies/{study.id}/report").text)
    assert page.xpath("//*[@data-table='fields']//tr[th='title']/td[4]/b/text()") == ["0.500"]
    [link] = page.xpath("//*[@data-table='disagreements']//a/@href")
    assert client.get(link).status_code == 200
    assert f'href="http://127.0.0.1:8000{link}"'.encode() in download(client, study, "html")


def test_a_large_study_is_computed_only_when_asked(client, session, organiser, rated, monkeypatch):
    annotated = annotation_study(session, organiser)
    answer_next(session, annotators(session, annotated)[0][0])
    for study in rated, annotated:
        monkeypatch.setattr(lifecycle(study.kind), "QUICK_JUDGMENTS", 0)
        page = html.fromstring(client.get(f"/studies/{study.id}/report").text)
        assert not page.xpath("//table")
        [link] = page.xpath("//a[.='Show the report']/@href")
        assert "<table>" in client.get(link).text
    assert download(client, rated, "raw.csv").count(b"\n") == 1 + 3 * 11
    assert (latest_events(session)[0].action, latest_events(session)[0].actor) == (
        "exported",
        "organiser",
    )


def test_large_reports_are_computed_in_another_process_and_one_at_a_time(client, monkeypatch):
    assert apart.compute_apart(os.getpid) != os.getpid()
    with pytest.raises(UserError, match="cut off"):
        apart.compute_apart(partial(os._exit, 1))
    monkeypatch.setattr(views, "QUICK_UPLOAD", 0)
    assert "no known order" in upload(client, level="ordinal").json["error"]
    with apart._turn:
        assert upload(client).status_code == 409


def test_an_upload_is_analysed_refused_or_downloaded(client):
    assert "0.444" in upload(client).json["html"]
    refused = upload(client, level="ordinal")
    assert (refused.status_code, refused.json["error"][:7]) == (400, "평가.csv:")
    assert upload(client, scale="poor,good", format="tex").text.startswith("% !TeX")
    assert upload(client, level="loud").status_code == 400
    assert client.post("/agreement", headers={"Accept": "application/json"}).status_code == 400


def roles_shown(client, text, **form):
    reply = upload(client, text, "/agreement/columns", **form).json
    selects = html.fromstring(reply["html"]).xpath("//select")
    return reply["layout"], [select.value for select in selects]


def test_the_columns_are_shown_with_the_roles_that_the_rules_give(client, monkeypatch):
    text = "item,method,notes,hard,rater 1,rater 2\n1,lrp,<b>,1,1,1\n2,ig,,2,2,3\n"
    given = ["item", "described", "ignore", "", "answers", "answers"]
    assert roles_shown(client, text) == ("raters-in-columns", given)
    assert "<b>" not in upload(client, text, "/agreement/columns").json["html"]
    assert roles_shown(client, ",q1,q2\nkim,1,2\nlee,1,3\n") == (None, [])
    monkeypatch.setattr(views, "QUICK_UPLOAD", 0)
    assert roles_shown(client, "item,rater,value\n1,a,1\n") == (
        "long",
        ["item", "rater", "answers"],
    )


def test_roles_hold_only_while_the_file_has_the_same_columns(client):
    roles = ["rater", "answers", "ignore"]
    shown = {"layout": "raters-in-rows", "header": "item\tkim\tlee", "roles": "\t".join(roles)}
    assert roles_shown(client, TABLE, **shown) == ("raters-in-rows", roles)
    other = roles_shown(client, TABLE.replace("lee", "park"), **shown)
    assert other == ("raters-in-columns", ["item", "answers", "answers"])


def test_roles_that_cannot_be_are_refused(client):
    form = {"layout": "long", "header": "item\tkim\tlee", "roles": "item\tanswers\tanswers"}
    assert "Only one of “kim”, “lee”" in upload(client, **form).json["error"]


def test_an_upload_of_metrics(client):
    table = "rating,acs\n✓✓,0.5\n×,0.5\n"
    assert (
        "0.2500"
        in upload(
            client, table, kind="metrics", header="rating\tacs", roles="answers\tmetric"
        ).json["html"]
    )
    assert "which columns hold the answers" in upload(client, table, kind="metrics").json["error"]


def test_the_command_saves_what_agreement_reads_again(blindmark, session, rated, tmp_path):
    assert "Krippendorff's α, ordinal" in blindmark("report", rated.id).output
    raw, tables = tmp_path / "raw.csv", tmp_path / "report.json"
    blindmark("report", rated.title, "-o", raw, "-o", tables)
    assert latest_events(session)[0].detail == "report.raw.csv, report.json"
    ordinal = json.loads(tables.read_text())["tables"]["agreement-score"]["rows"][1][1]
    again = json.loads(blindmark("agreement", "ratings", raw, "--json").output)
    assert [again["alpha"], *again["alpha_ci"]] == pytest.approx(
        [ordinal[key] for key in ("value", "low", "high")]
    )
