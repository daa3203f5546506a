"""For each foreign key that can refuse a deletion, the thing is deleted under its user."""

from types import SimpleNamespace

import pytest
from sqlalchemy import delete, func, select
from sqlalchemy.exc import IntegrityError

from annotator.annotation.predictions import store_predictions
from annotator.core import features
from annotator.core.database import Base
from annotator.core.errors import ConflictError
from annotator.erasure.deleting import start_deletion
from annotator.jobs.operations import stop_job
from annotator.jobs.tables import Job
from annotator.kie import operations as kie
from annotator.pages.operations import pages_of
from annotator.runs.operations import create_run, start_run
from annotator.runs.stored import Settings
from annotator.segmentation.operations import start_training
from annotator.segmentation.settings import UnetTraining
from annotator.studies.operations import create_study
from annotator.studies.tables import Study
from tests.factories import runs
from tests.factories.annotation import annotation_study
from tests.factories.kie import imported_run, small_study
from tests.factories.pages import small_collection
from tests.factories.rating import NO_CONTROLS, opened_study, small_map_run

features.import_all("tables")
KEYS = {
    f"{table.name}.{key.parent.name}": key
    for table in Base.metadata.sorted_tables
    for key in sorted(table.foreign_keys, key=lambda key: key.parent.name)
    if key.ondelete is None
}
ADDRESSES = {
    "collection": "/pages/collections/{}/delete",
    "page": "/pages/{}/delete",
    "model": "/runs/models/{}/delete",
    "run": "/runs/{}/delete",
    "study": "/studies/{}/delete",
}


def annotation_draft(world):
    return annotation_study(world.session, *world.owners, opened=False)


def open_annotation(world):
    return annotation_study(world.session, *world.owners)


def open_documents(world):
    return annotation_study(world.session, *world.owners, whole_documents=True)


def predicted_draft(world):
    study = annotation_draft(world)
    store_predictions(world.session, study, {1: {}}, source="model")
    return study


def rating_draft(world):
    design = {"runs": [str(small_map_run(world.session).id)], "protocol": "heatmap"}
    return create_study(world.session, kind="rating", title="T", design=design, owners=world.owners)


def open_rating(world):
    study, _tokens = opened_study(world.session, small_map_run(world.session), **NO_CONTROLS)
    study.owners = world.owners
    return study


def cancelled_run(world):
    collection, model = small_collection(world.session), runs.unet(world.session)
    about = {"name": "r", "kind": "segmentation", "settings": Settings()}
    run = create_run(world.session, collection=collection, model=model, **about)
    stop_job(world.session, start_run(world.session, run))
    return run


def finished_run(world):
    return runs.imported_run(world.session, world.folder)


def measured_run(world):
    return imported_run(world.session, small_study(world.session, owners=world.owners))


def cancelled_training(world):
    collection = runs.masked_collection(world.session, world.folder / "blocks")
    job = start_training(
        world.session, collection, UnetTraining(), name=None, base=runs.unet(world.session)
    )
    stop_job(world.session, job)
    return job


def waiting_kie_training(world):
    study = small_study(world.session, owners=world.owners)
    return kie.start_training(world.session, study, name=None, choices={})


#: For each key, a user that the application itself makes. A new key needs a line here.
USERS = {
    "study_source.collection_id": annotation_draft,
    "study_source.run_id": rating_draft,
    "annotation_item.page_id": open_annotation,
    "annotation_item_page.first_page_id": open_documents,
    "annotation_item_page.page_id": open_documents,
    "annotation_prediction.page_id": predicted_draft,
    "rating_slot.explanation_id": open_rating,
    "run.collection_id": finished_run,
    "run.model_id": cancelled_run,
    "run.study_id": measured_run,
    "run_page.page_id": finished_run,
    "run_gold.page_id": measured_run,
    "job_use.collection_id": cancelled_training,
    "job_use.model_id": cancelled_training,
    "job_use.page_id": cancelled_training,
    "job.study_id": waiting_kie_training,
}


@pytest.fixture
def world(session, organiser, tmp_path):
    return SimpleNamespace(session=session, owners=[organiser], folder=tmp_path)


def used_through(session, key):
    """The table and the id of the thing, which for an explanation is its run."""
    table, number = key.column.table, session.scalar(select(func.max(key.parent)))
    if table.name == "explanation":
        return Base.metadata.tables["run"], session.scalar(
            select(table.c.run_id).filter_by(id=number)
        )
    return table, number


def try_deleting(client, session, table, number):
    form = {"title": session.get(Study, number).title} if table.name == "study" else {}
    return client.post(ADDRESSES[table.name].format(number), data=form)


def counts(session):
    tables = Base.metadata.sorted_tables
    return {table.name: session.scalar(select(func.count()).select_from(table)) for table in tables}


def link_to(user):
    kind = user.__tablename__
    return {"study": "/studies/{}", "run": "/runs/{}", "job": "/jobs#job-{}"}[kind].format(user.id)


@pytest.mark.parametrize("name", KEYS)
def test_a_refusal_links_to_the_user_and_lifts_when_that_is_gone(client, session, world, name):
    user = USERS[name](world)
    session.commit()
    table, number = used_through(session, KEYS[name])
    before = counts(session)

    refusal = try_deleting(client, session, table, number)
    assert refusal.status_code == 409
    assert f'href="{link_to(user)}"' in refusal.text
    assert client.get(link_to(user)).status_code in {200, 302}
    assert counts(session) == before
    with pytest.raises(IntegrityError):
        session.execute(delete(table).filter_by(id=number))
    session.rollback()

    if isinstance(user, Job):
        client.post(f"/jobs/{user.id}/cancel")
        assert client.post(f"/jobs/{user.id}/dismiss").status_code == 302
    else:
        assert try_deleting(client, session, user.__table__, user.id).status_code == 302
    if name == "run_gold.page_id":
        try_deleting(client, session, Study.__table__, 1)
    assert try_deleting(client, session, table, number).status_code == 302
    assert session.scalar(select(table.c.id).filter_by(id=number)) is None


@pytest.mark.parametrize(
    ("make", "kind"),
    [(annotation_draft, "study"), (measured_run, "run"), (waiting_kie_training, "job")],
)
def test_another_organisers_is_not_named(client, session, world, make, kind):
    world.owners = []
    user = make(world)
    session.commit()
    refusal = client.post("/pages/collections/1/delete").text
    assert f"another organiser&#39;s {kind}" in refusal
    for secret in (link_to(user), getattr(user, "name", None) or user.title):
        assert secret not in refusal


def test_a_page_that_a_stopped_run_has_not_reached_names_the_run(client, blindmark, session, world):
    run = cancelled_run(world)
    session.commit()
    assert f'href="/runs/{run.id}"' in client.post("/pages/3/delete").text
    assert "the run “r”" in blindmark("model", "delete", "m", "--yes", fails=True).stderr


def test_a_file_that_another_collection_shares_stays(home, blindmark, session):
    small_collection(session, "first", count=3)
    kept = {page.image for page in pages_of(session, small_collection(session, "second", count=2))}
    home.holds.forget()
    blindmark("collection", "delete", "first", "--yes")
    assert set(home.files.names()) == kept


def test_nothing_can_start_to_use_what_is_being_cleared_away(client, session):
    collection = small_collection(session)
    start_deletion(session, collection)
    session.commit()
    assert client.get("/pages/1/image").status_code == 404
    assert "No pages yet" in client.get("/pages").text
    about = {"name": "r", "kind": "kie", "model": None, "settings": Settings()}
    with pytest.raises(ConflictError, match="same moment"):
        create_run(session, collection=collection, **about)


def test_pruning_takes_an_upload_that_was_only_previewed(home, client, blindmark, finish_jobs):
    for token in ("a" * 32, "b" * 32):
        client.post(
            "/pages/uploads", data=b"1", headers={"X-Upload": token, "X-File-Name": "a.png"}
        )
        client.post("/pages/import", data={"upload": token, "collection": "scans"})
    client.post("/jobs/2/cancel")
    finish_jobs()
    blindmark("check", "--prune")
    assert [folder.name for folder in home.uploads.iterdir()] == ["b" * 32]
    assert client.get("/pages/imports/1").status_code == 404
