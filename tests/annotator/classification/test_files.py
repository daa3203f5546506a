"""Explanations in files, by the command and by the browser's form."""

import io
import json

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from sqlalchemy import select

from annotator.classification.loading import load_levels, load_picture
from annotator.classification.records import PageNotes
from annotator.jobs import uploads
from annotator.jobs.tables import Job
from annotator.pages.tables import Page
from annotator.runs.tables import Explanation, Run
from tests.factories.classification import classifier_run, images

TABLE = """index,image,prediction,truth,confidence,left,top,right,bottom
0,in/a.png,invoice,invoice,0.9,0,0,24,16
1,in/b.png,memo,letter,0.6,0,0,24,16
2,in/c.png,letter,,0.5,,,,
"""
# Each page's map is 1 in one quarter of its own: top left, top right, bottom left.
MAPS = np.eye(3, 4).reshape(3, 2, 2).repeat(16, 1).repeat(24, 2)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "cams" / "in").mkdir(parents=True)
    for name, pixels in zip("abc", images(3), strict=True):
        Image.fromarray(pixels).save(folder / f"{name}.png")
    (folder.parent / "answers.csv").write_text(TABLE)
    np.save(folder.parent / "gradcam.npy", MAPS)
    return folder.parent


def stored(session, candidate=0):
    session.rollback()
    rows = session.execute(
        select(Page.name, Explanation).join(Page, Page.id == Explanation.page_id)
    )
    return {
        (name, row.method): (load_levels(session, row, candidate) / 127).tolist()
        for name, row in rows
        if row.candidates[candidate : candidate + 1] and row.candidates[candidate].is_explained
    }


def expected(*methods):
    return {(name, m): MAPS[i].tolist() for i, name in enumerate("abc") for m in methods}


def test_each_batch_is_a_method(blindmark, session, folder):
    torch.save(torch.tensor(MAPS)[:, None].repeat(1, 3, 1, 1).requires_grad_(), folder / "ig.pt")
    np.savez(folder / "more.npz", lrp=MAPS[:, None], rise=MAPS)
    batches = [folder / name for name in ("gradcam.npy", "ig.pt", "more.npz")]
    command = ["run", "bring", folder / "answers.csv", *batches, "--json"]
    run = json.loads(blindmark(*command).stdout)

    assert stored(session) == expected("gradcam", "ig", "lrp", "rise")
    assert (run["name"], run["accuracy"], run["accuracy_n"]) == ("answers", 0.5, 2)
    assert [(row["pg"], row["pg_n"]) for row in run["methods"]] == [(0.5, 2)] * 4
    assert json.loads(blindmark(*command).stdout)["id"] == run["id"]


def test_an_index_lets_rows_come_in_any_order_and_classes_have_numbers(blindmark, session, folder):
    rows = {"image": ["in/c.png", "in/a.png", "in/b.png"], "prediction": [1, 0, 1]}
    rows |= {"truth": [None, 0, 0], "index": [2, 0, 1]}
    pd.DataFrame(rows).to_csv(table := folder / "sorted.csv")
    (folder / "classes.txt").write_text("name\ninvoice\nmemo\n")
    own = np.array([0, 1, 1])[:, None, None, None, None] == np.arange(2)
    np.save(folder / "shap.npy", np.where(own, MAPS[:, None, ..., None], -1))
    said = blindmark(
        "run", "bring", table, folder / "shap.npy", "--classes", folder / "classes.txt"
    )
    assert stored(session) == expected("shap")
    assert "Accuracy: 50.0%" in said.stdout


def test_a_file_for_each_map_with_rivals_on_a_collections_pages(blindmark, session, folder):
    blindmark("import", folder / "in", "--no-ocr")
    for number in range(3):
        np.save(folder / f"{number}.npy", MAPS[number])
    (table := folder / "maps.csv").write_text(
        "page,prediction,class,confidence,method,map\n"
        "a,memo,form,0.2,cam,2.npy\na,memo,memo,0.7,cam,0.npy\nb.png,memo,,,cam,1.npy\n"
    )
    blindmark("run", "bring", table, "--collection", "in")
    assert stored(session) == {("a", "cam"): MAPS[0].tolist(), ("b", "cam"): MAPS[1].tolist()}
    assert stored(session, candidate=1) == {("a", "cam"): MAPS[2].tolist()}


def test_a_batch_of_three_in_the_map_column_is_not_taken_for_channels(blindmark, session, folder):
    rows = {"image": [f"in/{name}.png" for name in "abc"], "prediction": "memo", "method": "cam"}
    frame, table = pd.DataFrame(rows | {"map": "gradcam.npy"}), folder / "maps.csv"
    frame.to_csv(table, index=False)
    assert "may be a batch" in blindmark("run", "bring", table, fails=True).stderr
    frame.to_csv(table, index_label="index")
    blindmark("run", "bring", table)
    assert stored(session) == expected("cam")


@pytest.mark.parametrize("name", ["texts.jsonl", "texts.csv"])
def test_scored_tokens_as_pandas_saves_them(blindmark, session, tmp_path, name):
    rows = {"tokens": [["it's", "좋다", ","]] * 2, "scores": [[1, -1, 0], [0, 0.5, 0]]}
    frame = pd.DataFrame(rows | {"prediction": "good", "method": ["lime", "ig"]})
    save = frame.to_csv if name.endswith("csv") else lambda to: frame.to_json(to, orient="records")
    save(tmp_path / name)
    blindmark("run", "bring", tmp_path / name)
    assert stored(session) == {("0", "lime"): [1, -1, 0], ("0", "ig"): [0, 1, 0]}
    summary = session.scalar(select(Explanation)).run_page.summary
    assert summary.read(PageNotes).pieces == ["it's", " 좋다", " ,"]


def test_finished_pictures(blindmark, session, folder):
    Image.new("RGB", (90, 30), "red").save(folder / "lime.png")
    (table := folder / "shown.csv").write_text(
        "image,prediction,method,picture\nin/a.png,x,m,lime.png"
    )
    assert "only as blind as their look" in " ".join(
        blindmark("run", "bring", table).stdout.split()
    )
    assert load_picture(session, session.scalar(select(Explanation))).size == (90, 30)


def test_a_fault_names_its_line_and_stores_nothing(blindmark, session, home, folder):
    faults = {
        ("2,in/c.png,letter,,0.5,,,,\n", ""): "gradcam.npy has 3 maps, and the table needs a row",
        ("index", "number"): "add a column “index”",
        ("2,in/c", "0,in/c"): "line 4: an earlier row has the same index",
        ("2,in/c", "3,in/c"): "gradcam.npy, from 0 to 2",
        ("b.png,memo", "b.png,"): "line 3: the prediction is empty",
        ("b.png", "z.png"): "line 3: ",
        ("0.6", "60"): "line 3: confidence is 60",
        ("0.6,0,0,24", "0.6,0,0,99"): "line 3: the box is [[0.0, 0.0, 99.0, 16.0]]",
        ("in/b.png", "in/a.png"): "line 3: the prediction is “memo”, and an earlier row",
        ("memo,letter", "memo,Invoice"): "“Invoice” and “invoice” may be one class",
        ("prediction", "answer"): "there is no column “prediction”",
        ("truth", "map"): "give a column “map”, “picture” or “scores”, or else batches",
    }
    for change, message in faults.items():
        (table := folder / "answers.csv").write_text(TABLE.replace(*change))
        assert (
            message in blindmark("run", "bring", table, folder / "gradcam.npy", fails=True).stderr
        )
    assert (session.scalar(select(Run)), session.scalar(select(Page))) == (None, None)
    assert home.files.names() == []


def test_the_browser_imports_a_dropped_folder(
    client, session, home, folder, finish_jobs, blindmark
):
    (folder / "answers.csv").write_text(TABLE.replace("memo", "Größe"), "cp1252")
    for path in folder.rglob("*.*"):
        name = path.relative_to(folder.parent).as_posix()
        uploads.receive(home, "a" * 32, name, io.BytesIO(path.read_bytes()))
    form = {"upload": "a" * 32, "encoding": "cp1252"}
    assert client.post("/classification/import", data=form).status_code == 302
    finish_jobs()
    assert session.execute(select(Job.state, Job.error)).all() == [("done", None)]
    assert stored(session) == expected("gradcam")
    assert "Größe" in session.scalars(select(Explanation.target)).all()
    assert "Imported explanations" in client.get("/runs").text
    assert not any(home.uploads.iterdir())

    for group in "run", "collection":
        blindmark(group, "delete", "Imported explanations", "--yes")
    assert session.scalar(select(Job).filter_by(kind="explanation_import")) is None


@pytest.mark.parametrize("argument", ["maps", "scores", "pictures"])
def test_a_runs_page_shows_each_candidate_under_each_method(client, session, argument):
    run = classifier_run(session, pages=4, argument=argument)
    page = client.get(f"/runs/{run.id}", follow_redirects=True).text
    assert "Accuracy: 50.0%" in page
    assert page.count('class="scored"' if argument == "scores" else "&amp;large=1") == 4 * 3
    statuses = [client.get(f"/classification/explanations/1/{i}").status_code for i in (3, 4)]
    assert statuses == [404 if argument == "scores" else 200, 404]
    assert "letter" in client.get(f"/classification/runs/{run.id}/grid?page=2").json["html"]


def test_positions_are_not_mixed_with_classes_that_numbers_name(blindmark, folder):
    """Position 0 and the name “1” would be one class, so a wrong prediction would be right."""
    (table := folder / "one.csv").write_text("index,image,prediction,truth\n0,in/a.png,0,1\n")
    np.save(batch := folder / "cam.npy", MAPS[:1])
    command = ["run", "bring", table, batch, "--classes", classes := folder / "classes.txt"]
    for text, cause in {
        "name\n1\n2\n3\n": "could be a name or a position",
        "Documents\ninvoice\nmemo\n": "may be a title",
        "1 invoice\n2 memo\n": "must count from 0",
    }.items():
        classes.write_text(text)
        assert cause in blindmark(*command, fails=True).stderr
    classes.write_text("name\n0\n1\nother\n")
    assert json.loads(blindmark(*command, "--json").stdout)["accuracy"] == 0
