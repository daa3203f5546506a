import csv
import io

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import select

from annotator.core.errors import ConflictError
from annotator.runs import operations
from annotator.runs.tables import Explanation, Run
from tests.factories.classification import classifier_run
from tests.factories.runs import imported_run, page_labels, unet


@pytest.fixture
def run(session, tmp_path):
    return imported_run(session, tmp_path)


def test_the_export_has_a_row_for_each_explanation(client, blindmark, run, tmp_path):
    content = client.get(f"/runs/{run.id}/scores.csv").data
    rows = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
    exact = [(row["page"], float(row["acs"])) for row in rows if row["method"] == "exact"]
    assert (len(rows), exact) == (6, [("p0", 1), ("p1", 1), ("p2", 1)])
    blindmark("run", "export", run.name, tmp_path / "scores.csv")
    assert (tmp_path / "scores.csv").read_bytes() == content


def test_the_page_and_the_terminal_show_the_same_mean(client, blindmark, run):
    shares = [(page_labels(number) == 1).mean() for number in range(3)]
    mean = f"{np.mean([2 * share / (share + 1) for share in shares]):.3f}"
    assert mean in client.get(f"/runs/{run.id}", follow_redirects=True).text
    assert mean in blindmark("run", "show", run.id).stdout


def test_the_restricted_view_is_tinted_only_on_the_class(client, session, run):
    everywhere = session.scalar(select(Explanation).filter_by(method="everywhere"))
    address = f"/segmentation/maps/{everywhere.id}"
    picture = Image.open(io.BytesIO(client.get(f"{address}/map?view=restricted").data))
    red, green, _blue = np.asarray(picture, int).transpose(2, 0, 1)
    assert np.array_equal(red - green > 50, page_labels(0) == 1)
    assert client.get(f"{address}/map?view=other").status_code == 400
    assert client.get(f"{address}/prediction").status_code == 404


def test_a_default_name_is_numbered_and_a_chosen_one_must_be_free(session, run):
    assert operations.free_name(session, Run, None, run.name) == f"{run.name} (2)"
    with pytest.raises(ConflictError):
        operations.free_name(session, Run, f" {run.name} ", "default")


def test_a_model_can_be_deleted_only_after_its_runs(client, session, run):
    run.model = unet(session)
    session.commit()
    assert client.post(f"/runs/models/{run.model_id}/delete").status_code == 409
    assert client.post(f"/runs/{run.id}/delete").status_code == 302
    assert client.post(f"/runs/models/{run.model_id}/delete").status_code == 302
    assert (session.scalars(select(Explanation)).all(), operations.all_models(session)) == ([], [])


def test_a_refused_form_keeps_what_was_typed(client, run):
    form = {"collection": "blocks", "name": "<my net>", "crop": "8"}
    response = client.post("/segmentation/train", data=form)
    assert response.status_code == 400
    assert "crop: this should be greater than or equal to 32" in response.text
    assert 'value="&lt;my net&gt;"' in response.text


def test_forms_for_images_offer_no_collection_of_texts(session, client):
    images = classifier_run(session, "photos", pages=2).collection.name
    texts = classifier_run(session, "reviews", pages=2, argument="scores").collection.name
    form = client.get("/segmentation/maps").text
    assert (images in form, texts in form) == (True, False)
