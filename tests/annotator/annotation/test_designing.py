"""Making a study, from the form or from a file, and following it."""

import json
import re

import pytest
from lxml import html
from sqlalchemy import select

from annotator.annotation.design import design_of
from annotator.annotation.tables import Item
from annotator.drafts.presets import PRESETS
from annotator.pages.tables import Page
from annotator.studies.tables import Study
from tests.factories.annotation import RIGHT, annotation_study, annotators, answer_next, ok
from tests.factories.pages import small_collection, write

HEAD = 'kind = "annotation"\ntitle = "T"\ncollection = "pages"\n'


def inputs(page):
    [form] = html.fromstring(page.text).xpath("//main//form")
    return {key: value for key, value in form.form_values() if not key.startswith("fields..")}


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_passes_through_the_form_unchanged(client, session, preset):
    small_collection(session)
    form = inputs(client.get(f"/annotation/new?collection=pages&preset={preset}"))
    overview = client.post("/annotation/new", data=form, follow_redirects=True)
    assert "Drafts on the first pages" in overview.text
    design = design_of(study := session.scalars(select(Study)).one())
    assert (design.rules, design.double_share) == (PRESETS[preset].rules, 0.2)
    url = f"/annotation/{study.id}/edit"
    client.post(url, data=inputs(client.get(url)) | {"double_share": "50"})
    session.refresh(study)
    assert design_of(study) == design.model_copy(update={"double_share": 0.5})


def test_a_refused_form_keeps_what_was_typed(client, session):
    small_collection(session)
    form = inputs(client.get("/annotation/new?collection=pages"))
    form |= {
        "fields.0.name": "<b>sum</b>",
        "fields.7.name": "date",
        "fields.7.rule.labels": "On | At",
        "sample": "9",
    }
    refused = client.post("/annotation/new", data=form)
    assert (refused.status_code, "has 3 pages" in refused.text) == (400, True)
    assert (
        inputs(refused).items()
        >= {k: v for k, v in form.items() if k not in {"csrf_token", "form_key"}}.items()
    )


def test_a_study_file_draws_a_stratified_sample(session, blindmark, tmp_path):
    small_collection(session, count=20)
    for page in session.scalars(select(Page)):
        page.meta = {"year": "1994" if page.id <= 5 else "2002"}
    session.commit()
    body = 'fields = ["a"]\nsample = 8\nstrata = "year"\nseed = 3\ndouble_share = 0.25'
    blindmark("study", "create", write(tmp_path / "s.toml", HEAD + body), "--open")
    items = session.scalars(select(Item)).all()
    assert sorted(item.page.meta["year"] for item in items) == ["1994"] * 2 + ["2002"] * 6
    assert sum(item.wanted for item in items) == 10


def test_a_bad_study_file_names_the_cause_and_stores_nothing(session, blindmark, tmp_path):
    small_collection(session)
    for body, cause in [
        ("", "fields: this is required"),
        ("fields = []", "at least one field"),
        ('fields = ["a", " a"]', "Two fields are called a"),
        ('preset = "invoices"', "dispatch, receipts"),
        ('fields = ["a"]\ndouble_share = 120', "double_share"),
        ('fields = ["a"]\nstrata = ["year"]', "no “year” to stratify by"),
        ('fields = ["a"]\nlabels = "SROIE"', "no labels by “SROIE”"),
        ('fields = ["a"]\nwithheld_share = 0.5', "no drafts to withhold"),
        ('fields = ["a"]\ndrafts = "predictions"', "Import those before opening"),
        ('fields = [{name = "a", rule = {stops = ["x"]}}]', "A rule needs"),
    ]:
        file = write(tmp_path / "s.toml", HEAD + body)
        assert cause in blindmark("study", "create", file, "--open", fails=True).output
    assert session.scalar(select(Study)) is None


def test_progress_is_the_same_on_the_page_and_in_the_terminal(
    client, session, organiser, blindmark
):
    study = annotation_study(session, organiser)
    (first, _), (second, _) = annotators(session, study)
    for answer in (RIGHT, RIGHT | {"title": ok(1)}):
        answer_next(session, first)
        answer_next(session, second, answer)
    flagged = answer_next(session, first, flagged=True, note="<i>torn</i>").item.page.name
    status = json.loads(blindmark("annotation", "status", "Fields", "--json").output)
    assert status["pages"] == {
        "all": 3,
        "waiting": 1,
        "disputed": 1,
        "gold": 1,
        "flagged": 1,
        "stranded": 0,
    }
    assert [row["answered"] for row in status["annotators"]] == [3, 2]
    assert "<i>torn</i>" in blindmark("annotation", "pages", "Fields", "--show", "flagged").output
    page = html.fromstring(client.get(f"/annotation/{study.id}?show=flagged").text)
    assert page.xpath("//*[@class='stat']/strong/text()") == ["1 / 3", "1", "1", "1", "3"]
    assert page.xpath("//input[@name='page']/@value") == [flagged]
    assert "<i>torn</i>" in page.text_content()


def test_the_guideline_is_revised_and_pages_reopened(
    client, session, organiser, blindmark, tmp_path
):
    study = annotation_study(session, organiser, guideline="One", double_share=0)
    [(person, _)] = annotators(session, study, 1)
    names = [answer_next(session, person).item.page.name for _ in range(3)]
    url = f"/annotation/{study.id}"
    assert client.post(f"{url}/guideline", data={"text": "One\r\n"}).status_code == 400
    client.post(f"{url}/guideline", data={"text": "Two"})
    file = write(tmp_path / "guideline.txt", "셋\r\n넷")
    assert blindmark("annotation", "guideline", "Fields", file).output == "Version 3.\n"
    assert blindmark("annotation", "guideline", "Fields").output == "셋\n넷\n"
    client.post(f"{url}/reopen", data={"field": "title", "page": names[:1]})
    blindmark("annotation", "reopen", "Fields", "total", names[1])
    refused = blindmark("annotation", "reopen", "Fields", "total", names[2], "x", fails=True)
    assert "The page x is not in this study" in refused.output
    states = session.scalars(select(Item.state).order_by(Item.position)).all()
    assert states == ["waiting", "waiting", "gold"]


def test_another_start_keeps_what_was_typed_and_drops_the_old_presets_fields(client, session):
    small_collection(session)
    form = inputs(client.get("/annotation/new?collection=pages&preset=dispatch"))
    form |= {
        "title": "Mine",
        "sample": "2",
        "fields.9.name": "stamp",
        "started_from": "preset=dispatch",
    }
    again = inputs(client.post("/annotation/new?collection=pages&preset=receipts", data=form))
    names = [name for key, name in again.items() if re.fullmatch(r"fields.\d+.name", key)]
    assert names == ["stamp", *(field.name for field in PRESETS["receipts"].fields)]
    assert (again["title"], again["sample"]) == ("Mine", "2")
    assert again["guideline"].split() == PRESETS["receipts"].guideline.split()
    assert session.scalar(select(Study)) is None


def test_an_emptied_share_is_refused_not_given_its_default(client, session):
    small_collection(session)
    form = inputs(client.get("/annotation/new?collection=pages")) | {"fields.0.name": "total"}
    refused = client.post("/annotation/new", data=form | {"double_share": ""})
    assert (refused.status_code, "double_share:" in refused.text) == (400, True)
