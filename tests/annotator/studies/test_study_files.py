import json
import unicodedata
from io import BytesIO

import pytest
from sqlalchemy import select

from annotator.audit.tables import Event
from annotator.errors import ConflictError
from annotator.studies.operations import revise_study
from annotator.studies.tables import Participant, Study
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
    assert [field["name"] for field in study.design["fields"]] == ["제목", "total"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("seed = 7", "seed = ", "not valid TOML"),
        ("seed = 7", "seed = -1", "seed must be between"),
        ("seed = 7", "sead = 7", "sead: there is no such setting"),
        ('kind = "annotation"', "", "kind: this is required"),
        ('collection = "공문"', 'collection = "other"', "other"),
        ('"second"', '"첫째"', "is in this study already"),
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
    page = client.post("/studies/new", data={"file": (BytesIO(STUDY.encode()), "s.toml")})
    assert page.text.count('value="http://localhost/join/') == 3
    study = session.scalars(select(Study)).one()
    client.post(f"/studies/{study.id}/open")
    with pytest.raises(ConflictError, match="frozen"):
        revise_study(session, study, title="Other", design=study.design)
    session.rollback()

    for typed, left in (("공문", [study.id]), (study.title, [])):
        client.post(f"/studies/{study.id}/delete", data={"title": typed})
        assert session.scalars(select(Study.id)).all() == left
    logged = select(Event.actor, Event.study_title).filter_by(action="study deleted")
    assert session.execute(logged).all() == [("organiser", "공문 다섯 항목")]
