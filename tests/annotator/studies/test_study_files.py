import json
import unicodedata
from io import BytesIO

import pytest
from sqlalchemy import select

from annotator.audit.tables import Event
from annotator.core.errors import ConflictError
from annotator.studies.operations import revise_study
from annotator.studies.tables import Participant, Study
from tests.factories.kie import imported_run, small_study
from tests.factories.pages import small_collection, write

STUDY = """\
kind = "annotation"
title = "공문 다섯 항목"
seed = 7
participants = ["첫째", "second"]
adjudicators = 1
collection = "공문"
fields = ["제목", "total"]
"""


@pytest.fixture(autouse=True)
def _pages(session):
    small_collection(session, "공문")


@pytest.mark.parametrize(
    "saved",
    [
        STUDY.encode(),
        STUDY.replace("\n", "\r\n").encode("utf-8-sig"),
        STUDY.encode("utf-16"),
        STUDY.encode("cp949"),
        unicodedata.normalize("NFD", STUDY).encode(),
    ],
    ids=["plain", "notepad", "powershell", "cp949", "decomposed"],
)
def test_however_it_is_saved(blindmark, session, tmp_path, saved):
    made = blindmark("study", "create", write(tmp_path / "s.toml", saved), "--open", "--json")
    people = [(p["name"], p["role"]) for p in json.loads(made.stdout)["participants"]]
    assert people == [("첫째", "participant"), ("second", "participant"), (None, "adjudicator")]
    study = session.scalars(select(Study)).one()
    assert (study.title, study.seed, study.state) == ("공문 다섯 항목", 7, "open")
    assert [field["name"] for field in study.design.root["fields"]] == ["제목", "total"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("seed = 7", "seed = ", "not valid TOML"),
        ("seed = 7", "seed = -1", "seed must be between"),
        ("seed = 7", "sead = 7", "sead: there is no such setting"),
        ('kind = "annotation"', "", "kind: this is required"),
        ('collection = "공문"', 'collection = "other"', "other"),
        ('"second"', '"첫째"', "is listed more than once"),
        ("adjudicators = 1", "adjudicators = 1_000_000_000", "at most 1000"),
    ],
)
def test_a_faulty_file_is_named_and_stores_nothing(blindmark, session, tmp_path, old, new, cause):
    file = write(tmp_path / "s.toml", STUDY.replace(old, new))
    message = blindmark("study", "create", file, fails=True).stderr
    assert str(file) in message
    assert cause in message
    assert session.scalars(select(Study)).all() == session.scalars(select(Participant)).all() == []


def test_an_uploaded_study_is_frozen_by_opening_and_deleted_on_record(client, session):
    page = client.post(
        "/studies/new", data={"file": (BytesIO(STUDY.encode()), "s.toml")}, follow_redirects=True
    )
    assert page.text.count('value="http://localhost/join/') == 3
    study = session.scalars(select(Study)).one()
    client.post(f"/studies/{study.id}/open")
    with pytest.raises(ConflictError, match="frozen"):
        revise_study(session, study, title="Other", design=study.design.root)
    session.rollback()

    for typed, left in (("공문", [study.id]), (study.title, [])):
        client.post(f"/studies/{study.id}/delete", data={"title": typed})
        assert session.scalars(select(Study.id)).all() == left
    logged = select(Event.actor, Event.detail).filter_by(action="study deleted")
    assert session.execute(logged).all() == [("organiser", "#1")]


TYPED = """\
Kind = “Annotation”
Title = ‘Ann’s 2024’  # it’s “ours”
Participants = "first, second"
adjudicators = "2"
Collection = "공문"
Double-Share\u00a0= 50%
withheld_share = 20 %
Evidence = True
guideline = "Keep “this”, 5% and True."

[[Fields]]
Name = 2024
rule = { labels = "Total", Prefer = "Last", top = "0,25" }
"""


def test_slips_with_one_meaning_are_read_as_meant(blindmark, session, tmp_path):
    made = blindmark("study", "create", write(tmp_path / "s.toml", TYPED), "--json")
    names = [person["name"] for person in json.loads(made.stdout)["participants"]]
    assert names == ["first", "second", None, None]
    study = session.scalars(select(Study)).one()
    assert study.title == "Ann’s 2024"
    meant = {"collection": "공문", "double_share": 0.5, "withheld_share": 0.2, "evidence": True}
    assert study.design.root.items() >= (meant | {"guideline": "Keep “this”, 5% and True."}).items()
    [field] = study.design.root["fields"]
    assert field["name"] == "2024"
    assert field["rule"].items() >= {"labels": ["Total"], "prefer": "last", "top": 0.25}.items()


@pytest.mark.parametrize(
    ("added", "cause"),
    [
        ("duble_share = 1", "duble_share: there is no such setting. Try: double_share."),
        ("Seed = 8", "seed is given twice"),
        ("sample = true", "sample: this should be a whole number"),
        ("double_share = 1.5", "double_share: a share lies between 0 and 1"),
        ("double_share = 2", "or has a sign: 0.2 or 20%"),
        ("sample = 1.000", "sample: write a whole number in digits alone"),
        ('sample = "1.000"', "sample: write a whole number in digits alone"),
        ("guideline = “Unclosed\nsample = 2\ndrafts = “none”", "not valid TOML"),
        ("double_share = 150%", "a share lies between 0 and 1"),
        ("drafts = none", 'line 7, column 10). Write each setting once, as in: title = "Text"'),
        (r'guideline = "See C:\data"', "backslashes in single quotation marks"),
        ('guideline = "guide.docx"', "the text itself"),
        ('[[fields]]\nname = "a"\nsample = 2', "fields.1.sample: this belongs above"),
        ('[[fields]]\nname = "a"\nrule.labels = "b, c"', "rule.labels: this should be a list"),
    ],
)
def test_slips_with_no_sure_meaning_are_refused(blindmark, tmp_path, added, cause):
    text = STUDY.replace('fields = ["제목", "total"]', added)
    text += "" if "fields" in added else 'fields = "a"'
    assert (
        cause in blindmark("study", "create", write(tmp_path / "s.toml", text), fails=True).stderr
    )


@pytest.mark.parametrize("path", [r"C:\data\receipts", r"C:\\new\\receipts", "data/Receipts/"])
def test_a_path_stands_for_the_collection_named_after_it(blindmark, session, tmp_path, path):
    small_collection(session, "receipts")
    text = f'kind = "annotation"\ntitle = "T"\ncollection = "{path}"\nfields = "a"'
    blindmark("study", "create", write(tmp_path / "s.toml", text))
    assert session.scalars(select(Study)).one().design.root["collection"] == "receipts"


def test_a_file_typed_on_a_french_or_german_windows(blindmark, session, tmp_path):
    small_collection(session, "receipts")
    text = (
        'kind = «\u00a0annotation\u00a0»\ntitle = "T"\ncollection = "Receipts"\n'
        'seed = 1000\ndouble_share = 0,5\nfields = "a; b"\nparticipants = """\nKim\nLee\n"""'
    )
    made = blindmark("study", "create", write(tmp_path / "s.toml", text), "--json")
    assert [person["name"] for person in json.loads(made.stdout)["participants"]] == ["Kim", "Lee"]
    study = session.scalars(select(Study)).one()
    assert study.seed == 1000
    assert (study.design.root["collection"], study.design.root["double_share"]) == ("receipts", 0.5)
    assert [field["name"] for field in study.design.root["fields"]] == ["a", "b"]


@pytest.mark.parametrize(("typed", "share"), [("1", 1), ("1%", 0.01), ("2%", 0.02), ("0", 0)])
def test_a_share_is_a_percentage_only_with_its_sign(blindmark, session, tmp_path, typed, share):
    blindmark("study", "create", write(tmp_path / "s.toml", f"{STUDY}double_share = {typed}"))
    assert session.scalars(select(Study)).one().design.root["double_share"] == share


def test_a_rating_study_plans_for_the_people_that_it_lists(blindmark, session, tmp_path):
    imported_run(session, small_study(session))
    text = 'kind = "Rating"\ntitle = "R"\nruns = "imported"\nparticipants = 5\nbalance = "Method"\n'
    file = write(tmp_path / "s.toml", text)
    assert (
        "protocol: give one of heatmap, rubric"
        in blindmark("study", "create", file, fails=True).stderr
    )
    write(file, text + 'protocol = "rubric"\n[exclusions]\nmin_completed = 80%')
    assert "the runs can give 4" in blindmark("study", "create", file).stderr
    design = session.scalars(select(Study).filter_by(title="R")).one().design.root
    assert (design["runs"], design["raters"], design["balance"]) == (["Imported"], 5, ["method"])
    assert design["exclusions"]["min_completed"] == 0.8


def test_a_draft_is_revised_from_its_file_and_keeps_its_links(blindmark, session, tmp_path):
    blindmark("study", "create", file := write(tmp_path / "s.toml", STUDY))
    links = session.scalars(select(Participant.link_hash)).all()
    write(file, STUDY.replace('"total"]', '{ name = "total", rule.labels = "Total" }]'))
    blindmark("study", "revise", 1, file)
    assert "9.50" in blindmark("annotation", "drafts", 1).stdout
    assert session.scalars(select(Participant.link_hash)).all() == links
    blindmark("study", "open", 1)
    assert "frozen" in blindmark("study", "revise", 1, file, fails=True).stderr
