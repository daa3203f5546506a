import csv
import io
import json
from itertools import count

import pandas as pd
import pypdfium2
import pytest
from lxml import etree, html
from sqlalchemy import select

from annotator.audit.log import latest_events
from annotator.core.json_columns import Variant
from annotator.runs.stored import PageSummary
from annotator.runs.tables import RunPage
from tests.factories import kie
from tests.factories.runs import imported_run


@pytest.fixture
def maps(session, tmp_path):
    return imported_run(session, tmp_path)


@pytest.fixture
def words(session, organiser):
    return kie.imported_run(session, kie.small_study(session, owners=[organiser]))


def fetch(client, address):
    with client.get(address) as got:
        assert got.status_code == 200
        return got.data


def exported(client, run):
    return json.loads(fetch(client, f"/runs/{run.id}/report?format=json"))["tables"]


def text_of(pdf):
    with pypdfium2.PdfDocument(pdf) as document:
        return document[0].get_textpage().get_text_range()


@pytest.mark.parametrize("kind", ["maps", "words"])
def test_every_number_on_the_screen_is_in_the_export(request, client, session, kind):
    run = request.getfixturevalue(kind)
    page = html.fromstring(client.get(f"/runs/{run.id}", follow_redirects=True).text)
    tables, compared = exported(client, run), 0
    for block in page.xpath("//*[@data-table]"):
        rows = tables[block.get("data-table")]["rows"]
        for line, row in zip(block.xpath(".//tbody/tr"), rows, strict=True):
            for shown, cell in zip(line, row, strict=True):
                if isinstance(cell, float):
                    assert shown.text_content() == f"{cell:.3f}"
                    compared += 1
    assert compared > 20
    assert latest_events(session)[0].action == "exported a run's scores"
    parts = page.xpath("//button[@name='part']/@value")
    formats = page.xpath("//button[@name='format']/@value")
    for query in (f"part={parts[0]}", *(f"format={each}" for each in formats)):
        assert fetch(client, f"/runs/{run.id}/report?{query}")


def test_each_maps_scores_average_to_the_table_by_class(client, maps):
    raw = pd.read_csv(io.BytesIO(fetch(client, f"/runs/{maps.id}/scores.csv")))
    table = exported(client, maps)["scores-classes"]
    shown = pd.DataFrame(table["rows"], columns=table["columns"]).set_index(["class", "method"])
    means = raw.groupby(["target", "method"]).acs.mean()
    assert shown.acs.to_dict() == pytest.approx(means.to_dict())


def test_a_kie_runs_raw_export_averages_to_its_table(client, words):
    raw = pd.read_csv(io.BytesIO(fetch(client, f"/runs/{words.id}/report?format=raw.csv")))
    tables = exported(client, words)
    shown = pd.DataFrame(tables["plausibility"]["rows"], columns=tables["plausibility"]["columns"])
    means = raw[raw.metric == "iou@5"].groupby("method").value.mean()
    assert shown.set_index("method")["iou@5"].to_dict() == pytest.approx(means.to_dict())
    assert {"extraction", "predictions"} < tables.keys()


def test_times_are_shown_for_the_pages_that_have_them(blindmark, client, session, maps, tmp_path):
    assert "times" not in exported(client, maps)
    for page, seconds in zip(session.scalars(select(RunPage)).all()[1:], count(1)):
        page.summary = Variant.of(PageSummary(seconds={"lrp": seconds}))
    session.commit()
    blindmark("run", "show", maps.id, "--only", "times", "-o", tmp_path / "t.csv")
    rows = csv.DictReader(io.StringIO((tmp_path / "t.csv").read_text("utf-8-sig")))
    assert {(row["row"], row["column"]): float(row["value"]) for row in rows} == pytest.approx(
        {("lrp", "seconds"): 1.5, ("lrp", "seconds sd"): 0.5**0.5}
        | {("lrp", "total"): 3, ("lrp", "pages"): 2}
    )


def test_the_grid_of_maps_is_a_figure(blindmark, client, maps, tmp_path):
    page = html.fromstring(client.get(f"/runs/{maps.id}", follow_redirects=True).text)
    pdf, svg = (fetch(client, link) for link in page.xpath("//*[@id='grid']//a[@class]/@href"))
    assert all(text in text_of(pdf) for text in ("p0", "exact", "everywhere", "ACS 1.00"))
    assert len(etree.fromstring(svg).findall(".//{*}image")) >= 3
    blindmark("run", "picture", maps.id, tmp_path / "grid.pdf")
    assert (tmp_path / "grid.pdf").read_bytes() == pdf
    assert client.get(f"/runs/{maps.id}/pages/1/figure.pdf?target=x").status_code == 400
    for wrong in ["grid.png"], ["g.pdf", "--page", "x"], ["g.pdf", "--view", "x"]:
        blindmark("run", "picture", maps.id, tmp_path / wrong[0], *wrong[1:], fails=True)
    assert not (tmp_path / "g.pdf").exists()


def test_a_page_with_its_evidence_is_a_figure(blindmark, client, words, tmp_path):
    pdf = fetch(client, f"/runs/{words.id}/pages/2/figure.pdf?target=total&method=good")
    for text in "page-2 · total · good", "Gold", "Prediction":
        assert text in text_of(pdf)
    chosen = "--page", "page-2", "--field", "total", "--method"
    blindmark("run", "picture", words.id, tmp_path / "e.pdf", *chosen, "good")
    assert (tmp_path / "e.pdf").read_bytes() == pdf
    blindmark("run", "picture", words.id, tmp_path / "e.pdf", *chosen, "other", fails=True)


def test_only_the_golds_owners_get_a_runs_tables_and_figures(client, session):
    run = kie.imported_run(session, kie.small_study(session))
    for address in f"/runs/{run.id}/report?format=csv", f"/runs/{run.id}/pages/1/figure.svg":
        assert client.get(address).status_code == 404
