import json
import shutil
import unicodedata
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from PIL import Image
from sqlalchemy import select

from annotator.core.errors import UserError
from annotator.runs.operations import all_runs
from annotator.runs.tables import Explanation
from annotator.segmentation.map_tables import uploaded_table
from annotator.segmentation.means import ClassMean, Tally, summarise
from annotator.segmentation.pictures import load_map, load_prediction, load_region
from annotator.segmentation.set_files import unpacked
from tests.factories.runs import masked_collection, page_labels, write_dataset, write_maps

TEXT = page_labels(0) == 1


@pytest.fixture
def table(session, tmp_path):
    masked_collection(session, tmp_path / "blocks")
    return write_maps(tmp_path / "maps")


def test_maps_are_scored_like_our_own(blindmark, table):
    run = json.loads(blindmark("run", "maps", table, "blocks", "--json").stdout)
    exact, everywhere = (row["means"]["acs"]["all"] for row in run["tables"]["predicted"])
    shares = [(page_labels(number) == 1).mean() for number in range(3)]
    assert (run["explanations"], exact) == (6, 1)
    assert everywhere == pytest.approx(np.mean([2 * share / (share + 1) for share in shares]))


def test_files_are_found_as_macos_and_windows_spell_them(blindmark, session, table):
    (table.parent / "0.npy").rename(table.parent / unicodedata.normalize("NFD", "지도.npy"))
    table.write_text("file,page,class,method,layer\n지도.npy,p0,text,m,Dec1\n1.npy,p1,text,m,dec1")
    blindmark("run", "maps", table, "blocks")
    assert session.scalars(select(Explanation.layer)).all() == ["Dec1", "Dec1"]
    with unpacked([table.parent]) as sources:
        assert uploaded_table(sources).locate("C:\\Maps\\지도.NPY").name == "maps/지도.npy"


def test_archives_and_grey_images_give_the_same_map(blindmark, session, table):
    signed = np.where(TEXT, 1, -1)
    np.savez_compressed(table.parent / "all.npz", first=signed[None], second=-signed)
    Image.fromarray((128 + 100 * signed).astype(np.uint8)).save(table.parent / "grey.png")
    table.write_text(
        "Map;Image;Class;Method;Key;Zero\n"
        "all.npz;images\\p0.png;Text;archive;first;\n"
        "..\\maps\\grey.png;p0;text;picture;;128\n"
    )
    blindmark("run", "maps", table, "blocks")
    explanations = session.scalars(select(Explanation)).all()
    assert len(explanations) == 2
    for explanation in explanations:
        assert np.array_equal(load_map(session, explanation), 127 * signed)
        assert np.array_equal(load_region(session, explanation), TEXT)
        assert load_prediction(session, explanation) is None


def test_no_column_is_dropped_without_a_word(blindmark, session, table):
    table.write_text(
        "file,page,class,method,correct,truth\n"
        "0.npy,p0,text,m,yes,text\n1.npy,p1,text,m,no,seal\n2.npy,p2,text,m,,"
    )
    assert "not read: “truth”." in blindmark("run", "maps", table, "blocks").stderr
    marks = session.scalars(select(Explanation.correct).order_by(Explanation.id)).all()
    assert marks == [True, False, None]


def test_without_masks_maps_are_unscored_and_ratable(blindmark, session, tmp_path):
    shutil.rmtree(write_dataset(tmp_path / "bare") / "masks")
    blindmark("run", "maps", write_maps(tmp_path / "maps"), tmp_path / "bare")
    rows = session.execute(select(Explanation.scores, Explanation.ratable)).all()
    assert rows == [({}, True)] * 6


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("missing.npy,p2,seal,m", "missing.npy"),
        ("0.npy,p9,seal,m", "no “p9”"),
        ("0.npy,p2,stamp,m", "no “stamp”"),
        ("0.npy,p2,seal,", "the method is empty"),
        ("0.npy,p2,text,exact", "an earlier row"),
        ("colour.png,p2,seal,m", "in colour"),
        ("two.npz,p2,seal,m", "holds the arrays a, b"),
    ],
)
def test_one_bad_row_stores_nothing(blindmark, home, session, table, row, cause):
    np.savez(table.parent / "two.npz", a=TEXT, b=TEXT)
    Image.new("RGB", (32, 48), "red").save(table.parent / "colour.png")
    table.write_text(f"{table.read_text()}\n{row}")
    stored = home.files.names()
    message = blindmark("run", "maps", table, "blocks", fails=True).output
    assert "maps.csv, line 8" in message
    assert cause in message
    assert (all_runs(session), home.files.names()) == ([], stored)


@pytest.mark.parametrize(
    ("shape", "classes", "cause"),
    [
        ((3,), ["text"], "A map is one 2-D array"),
        ((1, 3), ["text"], "has 3 channels"),
        ((1, 2), ["text", "background"], "has 2 channels"),
    ],
)
def test_several_classes_maps_in_one_array_are_not_summed(blindmark, table, shape, classes, cause):
    np.save(table.parent / "all.npy", np.resize([TEXT - 0.5, 0.5 - TEXT], (*shape, *TEXT.shape)))
    rows = "".join(f"\nall.npy,p0,{name},m" for name in classes)
    table.write_text(f"file,page,class,method{rows}")
    said = blindmark("run", "maps", table, "blocks", fails=True).stderr
    assert "line 2: all.npy" in said
    assert cause in said


def test_a_file_of_many_maps_is_loaded_once(blindmark, session, table, monkeypatch):
    torch.save({f"m{i}": torch.tensor(TEXT - i / 9) for i in range(9)}, table.parent / "all.pt")
    rows = "".join(f"\nall.pt,m{i},p{i % 2},text,m{i}" for i in range(9))
    table.write_text(f"file,key,page,class,method{rows}")
    monkeypatch.setattr(torch, "load", load := Mock(wraps=torch.load))
    blindmark("run", "maps", table, "blocks")
    assert load.call_count == 1
    assert len(session.scalars(select(Explanation)).all()) == 9


def test_files_that_every_page_needs_are_not_all_open_at_once(blindmark, table):
    resource = pytest.importorskip("resource")
    for i in range(150):
        np.savez(table.parent / f"m{i}.npz", p0=TEXT, p1=TEXT)
    rows = "".join(f"\nm{i}.npz,{p},{p},text,m{i}" for i in range(150) for p in ("p0", "p1"))
    table.write_text(f"file,key,page,class,method{rows}")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    open_now = len(list(Path("/dev/fd").iterdir()))
    resource.setrlimit(resource.RLIMIT_NOFILE, (open_now + 130, limits[1]))
    try:
        run = json.loads(blindmark("run", "maps", table, "blocks", "--json").stdout)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert run["explanations"] == 300


def test_an_uploaded_table_names_only_uploaded_files(table):
    outside = table.parents[1] / "outside.npy"
    np.save(outside, TEXT)
    with unpacked([table.parent]) as sources:
        locate = uploaded_table(sources).locate
    assert locate("C:\\work\\maps\\0.npy").path == table.parent / "0.npy"
    for name in (str(outside), "../outside.npy"):
        with pytest.raises(UserError, match="0 of the uploaded files"):
            locate(name)


def test_classes_weigh_the_same_and_undefined_scores_are_left_out():
    sums = [
        ("background", 1, (1, 1)),
        ("text", 2, (0.6, 2)),
        ("seal", 1, (0.5, 1)),
        ("seal", 1, (0, 0)),
    ]
    tallies = [Tally("lrp", "FL", target, maps, {"acs": acs}) for target, maps, acs in sums]
    [row] = summarise(tallies, ["acs"], background="background")
    assert (row.maps, row.means["acs"]) == (5, ClassMean(pytest.approx(0.6), pytest.approx(0.4), 4))


def test_one_loose_file_does_not_stand_for_two_folders(table):
    with unpacked([table, table.parent / "0.npy"]) as sources:
        locate = uploaded_table(sources).locate
        assert locate("lrp/0.npy") == locate("lrp\\0.npy")
        with pytest.raises(UserError, match="would be the same uploaded file"):
            locate("rise/0.npy")
