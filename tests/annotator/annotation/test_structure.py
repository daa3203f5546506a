"""Rows, links, corrected text and whole documents, from an answer to gold, files and reports."""

import copy
import csv
import json
from dataclasses import replace

import pytest
from PIL import Image
from sqlalchemy import select

from annotator.annotation.adjudication import adjudicate, disputes, find_item
from annotator.annotation.answers import FieldDraft, PageSubmission
from annotator.annotation.checks import checked
from annotator.annotation.claims import claim, find_assignment
from annotator.annotation.content import contents_of
from annotator.annotation.design import AnnotationDesign, design_of
from annotator.annotation.document_drafts import by_document
from annotator.annotation.exchange.entries import label_entries
from annotator.annotation.guidelines import reopen
from annotator.annotation.records import study_records
from annotator.annotation.sheets import adjudicator_sheet, annotator_sheet
from annotator.annotation.spans import ocr_text, span_text
from annotator.annotation.structure import linked_spans, rows_of
from annotator.core.errors import UserError
from annotator.core.validation import validate
from annotator.formats.labels import Label
from annotator.kie.gold import gold_of
from annotator.pages.tables import Page
from assessment import analyse_spans
from assessment.analysis import Upload
from assessment.report.annotations import annotation_report
from tests.factories.analysis import table_of
from tests.factories.annotation import (
    ABSENT,
    annotation_study,
    annotators,
    answer_next,
    current_gold,
    submission,
)
from tests.factories.pages import typed, write
from tests.factories.structure import (
    COLUMNS,
    FIRST_PAGE,
    LABELS,
    LINKS,
    NEXT_PAGE,
    PENS,
    SIZE,
    STAPLER,
    TAPE,
    WHOLE,
    at,
    invoice_study,
    invoices,
    links,
    table,
    values,
)

COLUMN_NAMES = [column["name"] for column in COLUMNS]


def changed(answer, name, place, **parts):
    answer = copy.deepcopy(answer)
    answer[name]["spans"][place] |= parts
    return answer


DATED = changed(WHOLE, "value", 1, text="2024-05-01")
SIGNATURE = {"box": [200, 100, 260, 120], "text": "Lee", "page": 1}


def check(session, study, answer):
    design = design_of(study)
    [content] = contents_of(session, design)
    return checked(PageSubmission(**submission(answer)).answer, design, content), content


def rule(session, study, organiser, answer):
    item = find_item(session, study, disputes(session, study).current)
    sheet = adjudicator_sheet(session, study, item, organiser)
    sent = PageSubmission(**submission(answer, item.revision))
    adjudicate(session, study, item.token, sent, by=organiser)
    return sheet


def test_rows_links_and_text_are_stored_in_one_form(session):
    study = invoice_study(session)
    answer, content = check(session, study, changed(DATED, "item", 0, text="Bluepens"))
    rows = rows_of(answer, COLUMN_NAMES)
    assert [[span_text(row[name][0], content) for name in row] for row in rows] == [
        ["2", "Bluepens", "9.50"],
        list(STAPLER),
        list(TAPE),
    ]
    assert [span.row for span in answer["item"].spans] == [1, 2, 3]
    date = answer["value"].spans[1]
    assert (date.text, [fix.text for fix in date.corrections]) == (None, ["2024-05-01"])
    assert ocr_text(date, content) == "2O24-05-01"
    assert linked_spans(answer, "pairs") == [(("key", n), ("value", n)) for n in range(3)]
    unchanged = changed(WHOLE, "item", 0, text=" Blue pens ")
    assert check(session, study, unchanged)[0] == check(session, study, WHOLE)[0]


def test_a_link_keeps_a_span_that_loses_its_punctuation(session):
    invoices(session, ["# Total : 9.50"])
    study = annotation_study(session, collection="invoices", fields=LABELS, links=LINKS)
    link = {"source": {"field": "key", "word": 0}, "target": {"field": "value", "word": 2}}
    given = {
        "key": {"status": "ok", "spans": [{"words": [0, 1]}]},
        "value": {"status": "ok", "spans": [{"words": [2, 3]}]},
        "pairs": {"status": "ok", "links": [link]},
    }
    [stored] = check(session, study, given)[0]["pairs"].links
    assert (stored.source.word, stored.target.word) == (1, 3)


def test_answers_that_break_a_rule_are_refused(session):
    study = invoice_study(session)
    backwards = {"source": {"field": "value", "word": 1}, "target": {"field": "key", "word": 0}}
    for answer, cause in [
        (changed(WHOLE, "item", 0, row=None), "needs a row"),
        (changed(WHOLE, "item", 0, row=9), "holds one value"),
        (changed(WHOLE, "key", 0, row=1), "no cell of a column"),
        (changed(WHOLE, "key", 0, corrections=[{"word": 3, "text": "x"}]), "not in its span"),
        (changed(WHOLE, "key", 0, boxes=[SIGNATURE | {"page": 2}]), "page that is not there"),
        (WHOLE | {"value": values("4711")}, "does not join two"),
        (WHOLE | {"pairs": {"status": "ok", "links": [backwards]}}, "cannot link value to key"),
        (WHOLE | {"pairs": values("Kim")}, "holds links"),
        (WHOLE | {"key": WHOLE["key"] | WHOLE["pairs"]}, "cannot hold links"),
    ]:
        with pytest.raises(UserError, match=cause):
            check(session, study, answer)
    design = design_of(study).model_copy(update={"corrections": False})
    with pytest.raises(UserError, match="does not take"):
        checked(check(session, study, DATED)[0], design, contents_of(session, design)[0])


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        ({"fields": ["a"], "links": ["a"]}, "Two fields are called a"),
        ({"fields": ["a"], "links": [{"name": "l", "sources": ["b"]}]}, "b, which is no field"),
        ({"fields": [{"name": "a", "group": "g", "rule": {"labels": ["A"]}}]}, "is a column"),
    ],
)
def test_a_design_that_cannot_work_is_refused(design, cause):
    with pytest.raises(UserError, match=cause):
        validate(AnnotationDesign, {"collection": "c", **design})


def test_a_document_that_is_too_long_is_refused(session, monkeypatch):
    monkeypatch.setattr("annotator.core.limits.DOCUMENT_WORDS", 40)
    with pytest.raises(UserError, match="invoice-0 has over 40 words"):
        invoice_study(session)


def test_a_dispute_takes_in_the_whole_table_and_the_links_on_its_field(session, organiser):
    study = invoice_study(session, organiser, count=3)
    (first, _), (second, _) = annotators(session, study)
    crossed = table(("2", "Blue pens", "14.25"), ("1", "Stapler", "9.50"), TAPE)
    for answer in (WHOLE | crossed, DATED, WHOLE | table(TAPE, STAPLER, PENS)):
        answer_next(session, first, WHOLE)
        answer_next(session, second, answer)
    assert (len(current_gold(session, study)), disputes(session, study).left) == (1, 2)
    assert rule(session, study, organiser, WHOLE)["editable"] == COLUMN_NAMES
    sheet = rule(session, study, organiser, DATED)
    assert [list(rival) for rival in sheet["candidates"]] == [["value", "pairs"]] * 2
    gold = current_gold(session, study).values()
    assert [len(answer["pairs"].links) for answer in gold] == [3, 3, 3]
    assert [bool(answer["value"].spans[1].corrections) for answer in gold] == [False, True, False]


def test_reopening_a_column_asks_for_its_table_and_a_skip_keeps_what_is_whole(session):
    study = invoice_study(session, count=2, double_share=0)
    [(person, _)] = annotators(session, study, 1)
    done = answer_next(session, person, WHOLE)
    skipped = answer_next(session, person, WHOLE | {"value": {"status": "ok"}}, skipped=True)
    kept = annotator_sheet(session, skipped)["answer"]
    assert list(kept) == [*COLUMN_NAMES, "key"]
    assert [span["row"] for span in kept["amount"]["spans"]] == [1, 2, 3]
    reopen(session, study, "item", [done.item.page.document.name])
    assert done.reopened == COLUMN_NAMES
    answer_next(session, person, WHOLE, token=done.token)
    reopen(session, study, "items", None)
    assert done.reopened == COLUMN_NAMES
    answer_next(session, person, WHOLE | table(PENS), token=done.token)
    [gold] = current_gold(session, study).values()
    assert (len(rows_of(gold, COLUMN_NAMES)), len(gold["pairs"].links)) == (1, 3)


def test_a_documents_words_stay_where_they_were_when_the_study_opened(session, organiser, client):
    invoices(session, (), NEXT_PAGE)
    fields = [{"name": "name", "rule": {"labels": ["Signed"]}}]
    study = annotation_study(
        session, organiser, collection="invoices", whole_documents=True, fields=fields
    )
    blank, last = session.scalars(select(Page).order_by(Page.number))
    blank.words = typed("Read later")
    [(person, _)] = annotators(session, study, 1)
    sheet = annotator_sheet(
        session, find_assignment(session, person, claim(session, person).current)
    )
    session.commit()
    [word] = sheet["answer"]["name"]["spans"][0]["words"]
    assert (sheet["words"][word]["text"], [page["start"] for page in sheet["pages"]]) == (
        "Kim",
        [0, 0],
    )
    assert client.post(f"/pages/{last.id}/delete").status_code == 409


@pytest.mark.parametrize("prefer", ["first", "last"])
def test_a_rule_drafts_one_value_for_a_whole_document(session, prefer):
    fields = [{"name": "unit", "rule": {"patterns": ["unit"], "take": "match", "prefer": prefer}}]
    study = invoice_study(session, fields=fields, links=[])
    [(person, _)] = annotators(session, study, 1)
    sheet = annotator_sheet(
        session, find_assignment(session, person, claim(session, person).current)
    )
    found = [index for index, word in enumerate(sheet["words"]) if word["text"] == "Unit"]
    entry = sheet["answer"]["unit"]
    drafted = [span["words"][0] for span in entry["spans"] + entry["secondary"]]
    assert drafted == (found if prefer == "first" else found[::-1])


@pytest.fixture
def answered(session, organiser):
    """Two annotators differ on a cell, a link and a date. One of them drew a value on page 2."""
    study = invoice_study(session, organiser)
    (first, _), (second, _) = annotators(session, study)
    drawn = copy.deepcopy(changed(DATED, "item", 0, text="Blue\npens"))
    drawn["value"]["spans"].append({"boxes": [SIGNATURE]})
    signed = {"field": "key", "word": at("Signed")[0]}
    drawn["pairs"]["links"].append(
        {"source": signed, "target": {"field": "value", "drawn": SIGNATURE}}
    )
    answer_next(session, first, drawn)
    other = table(PENS, ("1", "Stapler", None), TAPE) | {"pairs": links(("Invoice", "4711"))}
    answer_next(session, second, WHOLE | other)
    rule(session, study, organiser, drawn)
    session.commit()
    return study


def test_everything_survives_blindmark_jsonl(answered, session, blindmark, tmp_path):
    def export(title):
        text = blindmark("annotation", "export", title, "-", "--of", "all").stdout
        return [json.loads(line) for line in text.splitlines()]

    sent = export("Fields")
    for line in sent:
        for number, page in enumerate(line["pages"], 1):
            page["meta"] = {"file": "invoice-0.tif", "page": str(number)}
    file = write(tmp_path / "sent/all.jsonl", "\n".join(map(json.dumps, sent)))
    first, second = (Image.new("L", SIZE, shade) for shade in (1, 2))
    first.save(file.with_name("invoice-0.tif"), save_all=True, append_images=[second])
    blindmark("import", file.parent, "--collection", "again")
    design = design_of(answered).model_dump() | {"collection": "again"}
    annotation_study(session, title="Again", **design)
    result = blindmark("annotation", "import", "Again", file)
    assert ("stored: 3." in result.output, result.stderr.count("not read")) == (True, 0)
    back = export("Again")
    for page in (page for line in sent + back for page in line["pages"]):
        del page["meta"]
    assert back == sent
    gold = back[-1]
    assert (gold["format"], gold["doc_id"], len(gold["links"]["pairs"])) == (
        "blindmark/2",
        "invoice-0",
        4,
    )
    assert gold["fields"]["value"]["values"] == ["Lee", "4711", "2024-05-01", "Kim"]
    assert gold["fields"]["value"]["values_ocr"][2] == "2O24-05-01"
    assert gold["fields"]["item"]["values"][0] == "Blue\npens"
    assert "stored: 0." in blindmark("annotation", "import", "Again", file).output


def test_the_report_its_raw_export_and_the_annotators_files_agree(answered, session, blindmark):
    report = annotation_report(study_records(session, answered))
    files = [
        Upload(who, blindmark("annotation", "export", "Fields", "-", "--of", who).stdout.encode())
        for who in ("P1", "P2")
    ]
    characters = len("2Blue pens9.501Stapler3Tape4.20InvoiceDateSigned47112024-05-01Kim")
    expected = pytest.approx([16 / 17, 2 / 3, 2 / 5, 2 / 4, 1 / characters])
    for analysis in analyse_spans(*files), analyse_spans(Upload("raw.csv", report.raw())):
        rows, pairs = analysis.figures["line_items"]["items"], analysis.figures["links"]["pairs"]
        figures = [rows["cell_f1"], rows["row_f1"], pairs["link_f1"], pairs["link_f1_shared_spans"]]
        assert [*figures, analysis.figures["text"]["cer"]] == expected
    cells = [
        *list(table_of(report, "rows")["items", "Between annotators"].values())[2:4],
        *list(table_of(report, "links")["pairs", "Between annotators"].values())[2:],
        table_of(report, "text")["All fields"]["Between annotators"],
    ]
    assert [cell.value for cell in cells] == expected
    assert table_of(report, "text")["value"]["Of the OCR"].value == 1 / len("47112024-05-01Kim")
    assert len(table_of(report, "structure-disagreements")) == 2


def test_rows_and_links_are_reported_with_and_without_a_shared_draft(answered, session):
    study = study_records(session, answered)
    first = study.annotations[0]
    drafted = [replace(first, page="b", annotator=who, drafts=first.fields) for who in ("P1", "P2")]
    report = annotation_report(replace(study, annotations=[*study.annotations, *drafted]))
    stages = ("With a draft", "Without a draft")
    cells = [table_of(report, "rows")["items", stage]["Cell F1"].value for stage in stages]
    pairs = [table_of(report, "links")["pairs", stage]["Link F1"].value for stage in stages]
    assert cells + pairs == pytest.approx([1, 16 / 17, 1, 2 / 5])


def test_the_report_opens_with_the_agreement_on_rows_and_links(answered, session):
    opening = " ".join(annotation_report(study_records(session, answered)).opening.agreement)
    assert f"“items”, cell F1 is {16 / 17:.3f}" in opening
    assert "“pairs”, F1 is 0.400" in opening


def test_the_report_and_the_overview_count_documents(answered, session, client):
    report = annotation_report(study_records(session, answered))
    assert table_of(report, "fields")["key"]["Span Jaccard"].n_text == "n = 1 document"
    assert "on 1 document; two or more annotated 1 document." in report.methods
    assert "1 document has gold" in report.methods
    assert "<h2>Documents</h2>" in client.get(f"/annotation/{answered.id}").text


def test_an_unlabelled_page_leaves_a_documents_several_values_undecided(session):
    study = invoice_study(session, fields=[*LABELS, {"name": "number"}], links=[])
    [content] = contents_of(session, design := design_of(study))
    first, second = content.pages
    first.labels = {"Kim": {name: Label("ok", [[0]]) for name in design.names}}
    second.labels = {"Kim": {"key": Label("absent")}}
    [entry] = label_entries(session, study, "Kim", print)
    assert entry.draft.keys() == {"key", "number"}


def test_a_models_pages_become_the_draft_of_their_document(session):
    [content] = contents_of(session, design_of(invoice_study(session)))

    def found(word, confidence):
        return FieldDraft(status="ok", spans=[{"words": [word]}], confidence=confidence, cues=[0])

    absent, (first, second) = FieldDraft(status="absent"), (page.id for page in content.pages)
    drafts = {
        first: {"one": found(1, 0.4), "many": found(2, 0.5), "none": absent, "unsure": absent},
        second: {"one": found(3, 0.9), "many": found(4, 0.7), "none": absent},
    }
    whole, start = by_document([content], drafts, ["many"])[first], content.starts[1]
    assert {name: (entry.words, entry.confidence) for name, entry in whole.items()} == {
        "one": ((start + 3,), 0.9),
        "many": ((2, start + 4), 0.5),
        "none": ((), None),
    }
    assert whole["one"].cues == (start,)


def test_one_unreadable_cell_does_not_take_its_column_from_a_parse(session, blindmark, tmp_path):
    study = invoice_study(session, double_share=0)
    smudged = WHOLE | {"amount": WHOLE["amount"] | {"status": "string_na"}}
    answer_next(session, annotators(session, study, 1)[0][0], smudged)
    session.commit()
    blindmark("annotation", "export", "Fields", tmp_path / "out", "--format", "donut")
    row = json.loads((tmp_path / "out/train/metadata.jsonl").read_text().splitlines()[0])
    items = json.loads(row["ground_truth"])["gt_parse"]["items"]
    assert [tuple(item.values()) for item in items] == [PENS, STAPLER]


def test_formats_of_one_page_get_each_page_of_a_document(answered, blindmark):
    text = blindmark("annotation", "export", "Fields", "-", "--format", "bio").stdout
    tagged = [
        [
            (token, tag)
            for token, tag in zip(row["tokens"], row["ner_tags"], strict=True)
            if tag != "O"
        ]
        for row in map(json.loads, text.splitlines())
    ]
    assert ("2024-05-01", "B-value") in tagged[0]
    assert [token for token, _tag in tagged[1]] == [*TAPE, "Signed", "Kim", "Lee"]


def test_a_layout_model_takes_columns_as_fields_and_refuses_whole_documents(answered, session):
    with pytest.raises(UserError, match="whole documents"):
        gold_of(session, answered)
    design = {
        "collection": "invoices",
        "fields": COLUMNS + LABELS,
        "links": LINKS,
        "double_share": 0,
    }
    pages = annotation_study(session, title="Pages", **design)
    [(person, _)] = annotators(session, pages, 1)
    nothing = dict.fromkeys(WHOLE, ABSENT)
    while token := claim(session, person).current:
        is_first = find_assignment(session, person, token).item.page.number == 1
        answer_next(session, person, nothing | table(PENS, STAPLER) if is_first else nothing)
    truth = gold_of(session, pages)[1]
    assert list(truth) == [*COLUMN_NAMES, "key", "value"]
    assert list(truth["item"].words) == at("Blue pens") + at("Stapler")


def test_the_form_and_a_study_file_give_the_same_design(session, client, blindmark, tmp_path):
    invoices(session, FIRST_PAGE)
    form = {"title": "Form", "collection": "invoices", "whole_documents": "on", "corrections": "on"}
    form |= {
        "fields.0.name": "a",
        "fields.0.group": "items",
        "fields.1.name": "b",
        "fields.1.group": "",
    }
    form |= {"links.3.name": "pairs", "links.3.sources": "a | b", "links.3.targets": ""}
    address = client.post("/annotation/new", data=form).location
    assert 'value="a | b"' in client.get(f"{address}/edit").text
    written = blindmark("study", "design", "Form").stdout
    blindmark("study", "create", write(tmp_path / "a.toml", written.replace('"Form"', '"File"')))
    assert blindmark("study", "design", "File").stdout == written.replace('"Form"', '"File"')
    for setting in ('group = "items"', 'sources = ["a", "b"]', "whole_documents = true"):
        assert setting in written


def test_csv_has_the_links_between_pages(session, blindmark):
    study = invoice_study(session, double_share=0)
    answer = WHOLE | {"pairs": links(("Invoice", "4711"), ("Signed", "2O24-05-01"))}
    answer_next(session, annotators(session, study, 1)[0][0], answer)
    text = blindmark("annotation", "export", "Fields", "-", "--format", "csv").stdout
    rows = csv.DictReader(text.lstrip("\ufeff").splitlines())
    keys = ("page", "status", "value", "target_page", "target_value", "target_words")
    assert [[row[key] for key in keys] for row in rows if row["field"] == "pairs"] == [
        ["invoice-0 p1", "ok", "Invoice", "invoice-0 p1", "4711", "1"],
        ["invoice-0 p2", "ok", "Signed", "invoice-0 p1", "2O24-05-01", "3"],
    ]
