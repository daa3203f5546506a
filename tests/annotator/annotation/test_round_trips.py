"""FUNSD and DocILE go in, become gold, and come out as they were."""

import copy
import csv
import io
import json
import zipfile

import pytest
from lxml import html
from PIL import Image
from sqlalchemy import select
from werkzeug.datastructures import MultiDict

from annotator.annotation.design import design_of
from annotator.pages.tables import Page
from annotator.studies.operations import find_study
from tests.factories.annotation import (
    annotation_study,
    annotators,
    answer_next,
    gold_from_labels,
    ok,
)
from tests.factories.forms import Form
from tests.factories.labelled import FORM, INVOICE, write_form, write_invoice
from tests.factories.pages import write


def read(path):
    return json.loads(path.read_text("utf-8"))


def forms_in(path):
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".json")]
        return {name.rpartition("/")[2]: json.loads(archive.read(name))["form"] for name in names}


def gold_line(blindmark):
    return json.loads(blindmark("annotation", "export", "Gold", "-").stdout)


def replace_gold(blindmark, tmp_path, line):
    blindmark("annotation", "import", "Gold", write(tmp_path / "l.jsonl", line), "--as", "gold")


def test_a_form_comes_out_as_it_went_in(blindmark, tmp_path):
    gold_from_labels(blindmark, write_form(tmp_path / "form"), "FUNSD")
    links = gold_line(blindmark)["links"]["links"]
    assert [(link["source"]["field"], link["target"]["field"]) for link in links] == [
        ("header", "question"),
        ("header", "question"),
        ("question", "answer"),
    ]
    blindmark("annotation", "export", "Gold", tmp_path / "out.zip")
    assert forms_in(tmp_path / "out.zip") == {"fax.json": FORM}
    table = blindmark("annotation", "export", "Gold", "-", "--format", "csv").stdout
    rows = [row for row in csv.DictReader(io.StringIO(table)) if row["role"] == "link"]
    assert [(row["value"], row["target_value"]) for row in rows][2] == ("To", "Mill")


def test_a_changed_answer_wins_over_the_file(blindmark, tmp_path):
    gold_from_labels(blindmark, write_form(tmp_path / "form"), "FUNSD")
    line = gold_line(blindmark)
    line["fields"]["header"], line["links"]["links"] = {"status": "absent"}, []
    replace_gold(blindmark, tmp_path, line)
    blindmark("annotation", "export", "Gold", tmp_path / "out.zip")
    [form] = forms_in(tmp_path / "out.zip").values()
    assert [
        (entity["id"], entity["label"], entity["text"], entity["linking"]) for entity in form
    ] == [
        (0, "answer", "Mill", []),
        (1, "question", "To :", []),
        (2, "question", "Signed", [[2, 3]]),
        (3, "answer", "", [[2, 3]]),
        (4, "other", "page 1", []),
        (5, "other", "Fax", []),
    ]


def test_a_study_without_links_says_that_it_drops_them(blindmark, tmp_path):
    fields = 'fields = ["question", "answer"]'
    said = gold_from_labels(blindmark, write_form(tmp_path / "form"), "FUNSD", fields)
    assert "its design needs: links." in said.stderr


@pytest.mark.parametrize(
    ("change", "note", "count"),
    [({"linking": [[5, 9]]}, "an id that no entity has", 5), ({"id": 4}, "the same id", 0)],
)
def test_links_that_name_no_one_entity_are_not_guessed(
    blindmark, session, tmp_path, change, note, count
):
    folder = write_form(tmp_path / "form")
    write(folder / "annotations/fax.json", {"form": [*FORM[:5], FORM[5] | change]})
    assert note in blindmark("import", folder).output
    assert len(session.scalar(select(Page)).labels["FUNSD"]["links"].links) == count


def test_an_invoice_becomes_rows_and_comes_out_as_it_went_in(blindmark, session, tmp_path):
    gold_from_labels(blindmark, given := write_invoice(tmp_path / "in"), "DocILE")
    fields = gold_line(blindmark)["fields"]
    assert (fields["document_id"]["values"], fields["document_id"]["values_ocr"]) == (
        ["107"],
        ["1O7"],
    )
    assert fields["vendor_name"]["values"] == ["Paper\n상사"]
    descriptions = fields["line_item_description"]
    assert descriptions["values"] == ["Pens", "Ink", "blue", "Tape"]
    assert [span["row"] for span in descriptions["spans"]] == [1, 2, 2, 3]
    assert {page.meta["document_type"] for page in session.scalars(select(Page))} == {"order"}
    blindmark("annotation", "export", "Gold", out := tmp_path / "out", "--format", "docile")
    assert read(out / "annotations/a1.json") == INVOICE
    for name in ("pdfs/a1.pdf", "ocr/a1.json"):
        assert (out / name).read_bytes() == (given / name).read_bytes()
    assert read(out / "train.json") == ["a1"]
    again = blindmark("annotation", "export", "Gold", out, "--format", "docile", fails=True)
    assert "is not empty" in again.stderr


def test_a_changed_cell_gets_its_own_box_and_the_rest_keep_theirs(blindmark, tmp_path):
    gold_from_labels(blindmark, write_invoice(tmp_path / "in"), "DocILE")
    line = gold_line(blindmark)
    spans = [*line["fields"]["line_item_quantity"]["spans"], {"words": [8], "row": 3}]
    line["fields"]["line_item_quantity"] = {"status": "ok", "spans": spans}
    replace_gold(blindmark, tmp_path, line)
    blindmark("annotation", "export", "Gold", out := tmp_path / "out", "--format", "docile")
    *kept, added = read(out / "annotations/a1.json")["line_item_extractions"]
    assert [cell["bbox"] for cell in kept] == [c["bbox"] for c in INVOICE["line_item_extractions"]]
    assert [cell["line_item_id"] for cell in [*kept, added]] == [1, 1, 2, 2, 2, 3, 3]
    assert (added["text"], added["page"]) == ("1", 1)
    assert added["bbox"] == pytest.approx([60 / 400, 10 / 200, 70 / 400, 30 / 200], abs=0.002)


def test_a_moved_invoice_does_not_get_the_export_for_its_ocr(blindmark, session, tmp_path):
    gold_from_labels(blindmark, given := write_invoice(tmp_path / "in"), "DocILE")
    blindmark("annotation", "export", "Gold", file := tmp_path / "all.jsonl", "--of", "all")
    blindmark("import", file, given / "pdfs", "--collection", "moved")
    own = {"collection": "moved", "labels": None, "drafts": "rules"}
    annotation_study(session, title="Moved", **find_study(session, "Gold").design.root | own)
    blindmark("annotation", "import", "Moved", file)
    blindmark("annotation", "export", "Moved", out := tmp_path / "out", "--format", "docile")

    def words(folder):
        blocks = (b for page in read(folder / "ocr/a1.json")["pages"] for b in page["blocks"])
        return sorted(w["value"] for b in blocks for line in b["lines"] for w in line["words"])

    assert words(out) == words(given)


def test_dociles_lists_of_ids_are_its_splits(blindmark, tmp_path):
    """Dealt afresh, the first document would go to train and the second to test."""
    for stem in "a1", "b2":
        write_invoice(tmp_path / "in", names=(f"pdfs/{stem}", f"ocr/{stem}", f"annotations/{stem}"))
    with (tmp_path / "in/pdfs/b2.pdf").open("ab") as other:
        other.write(b"\n")
    lists = {"train.json": ["b2"], "val.json": ["a1"]}
    for name, ids in lists.items():
        write(tmp_path / "in" / name, json.dumps(ids))
    gold_from_labels(blindmark, tmp_path / "in", "DocILE")
    blindmark("annotation", "export", "Gold", out := tmp_path / "out", "--format", "docile")
    assert {path.name: read(path) for path in out.glob("*.json")} == lists


def test_any_study_is_written_as_docile_that_imports_again(blindmark, session, tmp_path):
    study = annotation_study(session, pages=1, double_share=0)
    answer_next(session, annotators(session, study, 1)[0][0])
    blindmark("annotation", "export", "Fields", tmp_path / "out.docile.zip")
    gold_from_labels(blindmark, tmp_path / "out.docile.zip", "DocILE")
    fields = gold_line(blindmark)["fields"]
    assert {name: field["values"] for name, field in fields.items()} == {
        "title": ["Page 1"],
        "total": ["9.50"],
    }
    assert [field["words"] for field in fields.values()] == [[1, 2], [5]]


def test_the_form_starts_from_an_invoices_structure(blindmark, client, session, tmp_path):
    names = ("one/document", "one/ocr", "one/annotation")
    blindmark("import", write_invoice(tmp_path / "in", names=names))
    started = Form(client, "/annotation/new?collection=in", "Create study").fields
    page = client.post(
        "/annotation/new?collection=in&labels=DocILE", data=started | {"started_from": ""}
    )
    [form] = html.fromstring(page.text).xpath("//form[@id='design']")
    client.post(form.action, data=MultiDict(form.form_values()))
    design = design_of(find_study(session, "in"))
    assert (design.corrections, design.whole_documents, design.drafts) == (True, True, "labels")
    assert design.groups == {"line_items": ["line_item_description", "line_item_quantity"]}
    assert [field.name for field in design.fields if field.multiple] == ["line_item_description"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"page": 2}, "do not agree with its page_count"),
        ({"bbox": [10, 10, 90, 30]}, "not in shares of the page"),
        ({"fieldtype": "line_item_quantity"}, "both a field and a column"),
        ({"text": "x" * 1001}, "more than 1000 characters"),
    ],
)
def test_a_bad_annotation_names_its_file_and_the_cause(blindmark, tmp_path, change, cause):
    annotation = copy.deepcopy(INVOICE)
    annotation["field_extractions"][0] |= change
    said = blindmark("import", write_invoice(tmp_path / "in", annotation), fails=True).output
    assert ("annotations/a1.json" in said, cause in said) == (True, True)


def as_a_set_of_links(form):
    return [entity | {"linking": {tuple(link) for link in entity["linking"]}} for entity in form]


def test_funsds_own_forms_lose_nothing(blindmark, shared, tmp_path):
    folder = shared / "funsd" / "testing_data"
    gold_from_labels(blindmark, folder, "FUNSD")
    blindmark("annotation", "export", "Gold", tmp_path / "out.zip")
    written = forms_in(tmp_path / "out.zip")
    given = {path.name: read(path)["form"] for path in folder.glob("annotations/*.json")}
    assert written.keys() == given.keys()
    for name, form in given.items():
        assert as_a_set_of_links(written[name]) == as_a_set_of_links(form), name


def test_dociles_own_invoice_loses_nothing(blindmark, shared, tmp_path):
    gold_from_labels(blindmark, shared / "docile", "DocILE")
    cells = [s for f in gold_line(blindmark)["fields"].values() if "group" in f for s in f["spans"]]
    assert (len(cells), len({cell["row"] for cell in cells})) == (40, 8)
    blindmark("annotation", "export", "Gold", out := tmp_path / "out", "--format", "docile")
    assert read(out / "annotations/document.json") == read(shared / "docile" / "annotation.json")


def test_a_faxs_pages_become_one_pdf(blindmark, session, tmp_path):
    first, second = (Image.new("1", (400, 200), shade) for shade in (1, 0))
    first.save(tmp_path / "fax.tif", save_all=True, append_images=[second])
    ocr = write_invoice(tmp_path / "in") / "ocr/a1.json"
    blindmark(
        "import", tmp_path / "fax.tif", ocr.rename(tmp_path / "fax.json"), "--collection", "x"
    )
    study = annotation_study(session, collection="x", whole_documents=True, double_share=0)
    answer_next(session, annotators(session, study, 1)[0][0], {"title": ok(1), "total": ok(6, 7)})
    blindmark("annotation", "export", "Fields", tmp_path / "out.docile.zip")
    gold_from_labels(blindmark, tmp_path / "out.docile.zip", "DocILE")
    line = gold_line(blindmark)
    assert [len(page["words"]) for page in line["pages"]] == [7, 4]
    assert line["fields"]["total"]["values"] == ["5", "Tape"]
