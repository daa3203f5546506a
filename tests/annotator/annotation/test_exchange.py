import csv
import io
import json
import shutil
import zipfile

import pytest
from PIL import Image
from sqlalchemy import func, select

from annotator.annotation.adjudication import adjudicate, disputes, find_item
from annotator.annotation.answers import PageSubmission
from annotator.annotation.content import Content
from annotator.annotation.exchange.entries import read_entries
from annotator.annotation.records import study_records
from annotator.annotation.spans import span_text
from annotator.annotation.tables import Item, Judgment
from annotator.pages.tables import Page
from assessment.statistics.values import value_norm
from tests.factories.annotation import (
    ABSENT,
    RIGHT,
    RULED_FIELDS,
    annotation_study,
    annotators,
    answer_next,
    current_gold,
    ok,
    span,
    submission,
)
from tests.factories.pages import image_bytes, write

FIELDS = [RULED_FIELDS[0] | {"multiple": True}, RULED_FIELDS[1]]
SEALED = {"words": [5], "boxes": [{"box": [140, 40, 170, 60], "text": "=원"}]}
RICH = {
    "title": {"status": "string_na", "spans": [span(0), span(1, 2)], "evidence": [0]},
    "total": {"status": "ok", "spans": [SEALED], "secondary": [span(3)], "evidence": [3, 4]},
}


@pytest.fixture
def study(session, organiser):
    """The first page is in agreement, the second adjudicated and the third skipped."""
    made = annotation_study(session, organiser, fields=FIELDS, evidence=True)
    (first, _), (second, _) = annotators(session, made)
    for answer in (RICH, RICH | {"total": ABSENT}):
        answer_next(session, first, RICH, seconds=3.5, flagged=True, note="도장")
        answer_next(session, second, answer)
    answer_next(session, second, {}, skipped=True, note="Blank")
    item = find_item(session, made, disputes(session, made).current)
    sent = PageSubmission(**submission({"total": ABSENT}, item.revision, note="No sum", seconds=2))
    adjudicate(session, made, item.token, sent, by=organiser)
    session.commit()
    return made


@pytest.fixture
def export(blindmark, tmp_path):
    def run(form="blindmark", whose="gold", title="Fields"):
        file = tmp_path / f"{title}-{whose}.{form}"
        blindmark("annotation", "export", title, file, "--format", form, "--of", whose)
        return file

    return run


def lines(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def count(session, table):
    return session.scalar(select(func.count()).select_from(table))


def test_an_export_imports_with_its_images_and_nothing_lost(
    study, session, home, blindmark, export, tmp_path
):
    everything = export(whose="all")
    assert [line.get("origin") for line in lines(everything)][-2:] == ["agreement", "adjudication"]
    (folder := tmp_path / "sent").mkdir()
    shutil.copy(everything, folder / "all.jsonl")
    for page in session.scalars(select(Page)):
        shutil.copy(home.files.path(page.image), folder / f"{page.name}.png")
    blindmark("import", folder, "--collection", "again")
    annotation_study(session, title="Again", collection="again", fields=FIELDS)
    assert "stored: 7." in blindmark("annotation", "import", "Again", everything).output
    copies = lines(export(whose="all", title="Again"))
    assert [line | {"meta": 0} for line in copies] == [
        line | {"meta": 0} for line in lines(everything)
    ]
    for title in ("Again", "Fields"):
        assert "stored: 0." in blindmark("annotation", "import", title, everything).output


def test_erasure_does_the_same_in_a_study_that_was_moved(study, session, blindmark, export):
    moved = annotation_study(session, title="Moved", collection="pages", fields=FIELDS)
    blindmark("annotation", "import", "Moved", export(whose="all"))
    for title in ("Fields", "Moved"):
        blindmark("study", "erase", title, "P1", "--yes")
    session.expire_all()
    [ruled] = current_gold(session, study).items()
    assert current_gold(session, moved) == dict([ruled])
    half_done = select(Item.wanted).filter_by(taken=1, state="waiting")
    assert session.scalars(half_done).all() == [2, 2]


def test_pages_fields_and_values_may_be_spelled_loosely(session):
    study = annotation_study(session)
    spellings = [
        {"doc_id": "page-1", "fields": {"title": {"words": [2]}, "total": {"words": [5]}}},
        {"doc_id": "C:\\scans\\Page-1.png", "fields": {"Title": 1, "TOTAL": ["9.50"]}},
    ]
    clean, loose = read_entries(session, study, json.dumps(spellings).encode(), name="a.json")
    assert loose == clean


def test_bio_tags_follow_the_words_and_the_drawn_boxes(study, export):
    row = lines(export("bio"))[0]
    assert row["tokens"][3:] == ["Total", ":", "9.50", "=원"]
    assert row["ner_tags"] == ["B-title", "B-title", "I-title", "O", "O", "B-total", "I-total"]
    assert row["secondary"] == [False, False, False, True, False, False, False]
    assert row["bboxes"][-1] == [350, 200, 425, 300]


def test_bio_ignores_a_word_under_a_drawn_box(session, study, export):
    page = session.scalars(select(Page).filter_by(name=lines(export("bio"))[0]["id"])).one()
    page.words = [*page.words, page.words[5]._replace(text="원", box=(142, 42, 171, 59))]
    session.commit()
    row = lines(export("bio"))[0]
    assert row["tokens"][-2:] == ["=원", "원"]
    assert row["secondary"][-2:] == [False, True]


def test_funsd_holds_every_word_once_and_imports_again(study, export, blindmark, tmp_path):
    file = export("funsd").rename(tmp_path / "funsd.zip")
    with zipfile.ZipFile(file) as archive:
        form = json.loads(archive.read(archive.namelist()[0]))["form"]
    assert [entity["label"] for entity in form] == ["title", "title", "total", "other"]
    assert [entity["text"] for entity in form[2:]] == ["9.50 =원", "Total :"]
    assert form[2]["box"] == [90, 40, 170, 60]
    blindmark("import", file, "--collection", "funsd")


def test_csv_tells_absent_from_skipped(study, export):
    rows = list(csv.DictReader(io.StringIO(export("csv", "P2").read_text("utf-8-sig"))))
    totals = [(r["status"], r["role"], r["value_norm"]) for r in rows if r["field"] == "total"]
    assert totals == [
        ("ok", "value", "9.50=원"),
        ("ok", "secondary", "Total"),
        ("absent", "", ""),
        ("skipped", "", ""),
    ]


def test_the_layer_has_indices_and_hashes_but_no_text(study, export):
    file = export("kodocxai", "P1")
    row = lines(file)[0]
    assert row["fields"]["total"] == {"status": "ok", "annotation_ids": [5], "drawn_boxes": 1}
    assert row["secondary_spans"] == [{"field": "total", "annotation_ids": [3]}]
    assert len(row["source"]["words_sha256"]) == 64
    assert not any(text in file.read_text() for text in ("9.50", "Title", "원", "도장"))


@pytest.mark.parametrize("form", ["blindmark", "kodocxai"])
def test_agreement_reads_two_annotators_exports(study, export, blindmark, form):
    result = blindmark("agreement", "spans", export(form, "P1"), export(form, "P2"), "--json")
    fields = json.loads(result.stdout)["fields"]
    assert (fields["title"]["span_jaccard"], fields["total"]["status_agreement"]) == (1, 0.5)


def test_the_browser_exports_and_imports_as_the_commands_do(study, export, client, session):
    url = f"/annotation/{study.id}"
    with client.post(f"{url}/export", data={"format": "blindmark", "whose": "P1"}) as response:
        content = response.data
    assert content == export(whose="P1").read_bytes()
    form = {"file": (io.BytesIO(content), "a.jsonl"), "into": "annotator", "annotator": "Guest"}
    assert "stored: 2." in client.post(f"{url}/import", data=form, follow_redirects=True).text
    assert lines(export(whose="Guest"))[0]["fields"] == lines(export(whose="P1"))[0]["fields"]
    refused = client.post(f"{url}/export", data={"format": "bio", "whose": "all"})
    assert "one answer for a page" in client.get(refused.location).text


def test_a_second_annotators_file_never_silently_becomes_gold(session, blindmark, tmp_path):
    study = annotation_study(session, pages=1, double_share=0)
    for name, title, has_gold in (("A1", ok(1), True), ("A2", ok(2), False)):
        line = {"doc_id": "page-1", "annotator": name, "fields": RIGHT | {"title": title}}
        blindmark("annotation", "import", "Fields", write(tmp_path / "a.jsonl", line))
        assert bool(current_gold(session, study)) == has_gold


def test_a_bad_file_names_its_line_and_stores_nothing(study, session, blindmark, tmp_path):
    good = {"doc_id": "page-1", "annotator": "New", "fields": RIGHT}
    before = count(session, Judgment)
    for change, cause in [
        ({"doc_id": "page-9"}, "line 2: “pages” has no page called page-9"),
        ({"fields": {"tax": ABSENT}}, "line 2: This study has no field tax"),
        ({"fields": {"tax": {"value": "nowhere"}}}, "line 2: This study has no field tax"),
        ({"fields": {"total": ok(6)}}, "line 2: total names a word"),
        ({"fields": {"total": {"status": "fine"}}}, "line 2: fields.total.status"),
        ({"words": []}, "line 2: Its size or words are not those of the page"),
        ({"width": 800}, "line 2: Its size"),
        ({"annotator": None}, "does not say whose work"),
        ({"annotator": "P2"}, "P2 is already someone with other work"),
        ({}, "several answers for the page page-1"),
    ]:
        file = write(tmp_path / "bad.jsonl", f"{json.dumps(good)}\n{json.dumps(good | change)}")
        output = blindmark("annotation", "import", "Fields", file, fails=True).output
        assert (cause in output, "bad.jsonl" in output) == (True, True), output
    assert count(session, Judgment) == before


def test_indices_follow_the_words_that_a_line_lists(session, blindmark, tmp_path):
    study = annotation_study(session, pages=1)
    backwards = [word._asdict() for word in reversed(session.scalar(select(Page)).words)]
    line = {"doc_id": "page-1", "words": backwards, "fields": {"total": {"words": [0]}}}
    blindmark("annotation", "import", "Fields", write(tmp_path / "a.jsonl", line), "--as", "gold")
    assert [gold["total"].words for gold in current_gold(session, study).values()] == [(5,)]


def test_a_long_import_is_committed_in_batches(session, blindmark, tmp_path):
    study = annotation_study(session, pages=120, sample=110)
    rows = [{"doc_id": f"page-{number}", "fields": RIGHT} for number in range(1, 121)]
    file = write(tmp_path / "gold.json", rows)
    output = blindmark("annotation", "import", "Fields", file, "--as", "gold").output
    assert "stored: 110. Already there: 0. Outside the study's sample: 10." in output
    assert len(current_gold(session, study)) == 110


def test_predictions_may_be_plain_strings(session, blindmark, tmp_path, join):
    study = annotation_study(session, pages=1, opened=False)
    fields = {"title": "Chapter", "total": {"status": "OK ", "value": " 9.50.", "confidence": 0.4}}
    file = write(tmp_path / "p.jsonl", {"doc_id": "page-1", "fields": fields})
    output = blindmark("annotation", "import", "Fields", file, "--as", "drafts").output
    assert "undecided: 1." in output
    blindmark("study", "open", "Fields")
    client = join(annotators(session, study, 1)[0][1])
    url = client.work
    answer = client.get(f"{url}/{client.post(url).json['current']}").json["answer"]
    assert {name: entry["spans"] for name, entry in answer.items()} == {"total": [span(5)]}


def test_sroie_keys_become_gold_with_the_same_values(shared, session, blindmark):
    blindmark("import", shared / "sroie", "--collection", "sroie")
    fields = ["company", "date", "address", "total"]
    study = annotation_study(session, collection="sroie", fields=fields)
    blindmark("annotation", "import", "Fields", "--labels", "SROIE", "--as", "gold")
    gold, matched = current_gold(session, study), 0
    for item in session.scalars(select(Item)):
        key = json.loads((shared / "sroie" / "key" / f"{item.page.name}.json").read_text())
        for name, entry in gold[item.page_id].items():
            value = value_norm(span_text(entry.spans[0], Content.of_page(item.page)))
            assert value.casefold() == value_norm(key[name]).casefold()
            matched += 1
    assert (len(gold), matched > 130) == (40, True)


def two_columns(tmp_path):
    """Reading order runs through both values, and the date's last word lies highest."""
    date = [("08/", [10, 22, 40, 42]), ("14/", [45, 20, 75, 40]), ("87", [80, 2, 100, 18])]
    address = [("Mill", [200, 20, 240, 40]), ("Lane", [200, 50, 240, 70])]
    other = [("fax", [10, 50, 40, 70])]
    form = [
        {"label": label, "words": [{"text": text, "box": box} for text, box in words]}
        for label, words in (("answer", date), ("answer", address), ("other", other))
    ]
    write(tmp_path / "form/a.jpg", image_bytes(format="JPEG"))
    return write(tmp_path / "form/a.json", {"form": form}).parent


def test_a_span_keeps_its_own_order_and_has_one_beginning(session, blindmark, export, tmp_path):
    blindmark("import", two_columns(tmp_path))
    annotation_study(session, collection="form", fields=[{"name": "answer", "multiple": True}])
    blindmark("annotation", "import", "Fields", "--labels", "FUNSD", "--as", "gold")
    [line], [row] = lines(export()), lines(export("bio"))
    assert [word["text"] for word in line["words"]] == ["87", "08/", "14/", "Mill", "fax", "Lane"]
    assert line["fields"]["answer"]["values"] == ["08/ 14/ 87", "Mill Lane"]
    assert row["tokens"] == ["08/", "14/", "87", "Mill", "Lane", "fax"]
    assert [tag[0] for tag in row["ner_tags"]] == list("BIIBIO")
    assert row["word_indices"] == [1, 2, 0, 3, 5, 4]
    with zipfile.ZipFile(export("funsd")) as archive:
        assert Image.open(archive.open("images/a.png")).format == "PNG"


def test_the_same_words_in_another_order_are_no_disagreement(session, blindmark, tmp_path):
    study = annotation_study(session, pages=1, double_share=1.0)
    for name, title in (("A1", ok(2, 1)), ("A2", ok(1, 2))):
        line = {"doc_id": "page-1", "annotator": name, "fields": RIGHT | {"title": title}}
        blindmark("annotation", "import", "Fields", write(tmp_path / "a.jsonl", line))
    assert [gold["title"].words for gold in current_gold(session, study).values()] == [(2, 1)]
    first, second = study_records(session, study).annotations
    assert first.fields["title"] == second.fields["title"]


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        ({"words": [5], "value": "12.00"}, "value “12.00”, but its words read “9.50”"),
        ({"spans": [span(5)], "values": ["12.00"]}, "value “12.00”"),
        ({"spans": [span(5)], "words": [3]}, "other words than its spans"),
        ({"words": [4, 5], "value": "$9.50"}, None),
    ],
)
def test_a_field_that_contradicts_itself_is_refused(session, blindmark, tmp_path, field, cause):
    annotation_study(session, pages=1)
    line = {"doc_id": "page-1", "model": "v2", "fields": {"total": field | {"score": 1}}}
    command = "annotation", "import", "Fields", write(tmp_path / "a.jsonl", line), "--as", "gold"
    said = blindmark(*command, fails=bool(cause)).stderr
    assert (cause or "these keys were not read: fields.score, model.") in said
