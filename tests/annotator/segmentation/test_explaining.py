"""Runs of a hand-weighted model whose predictions are known, and of a U-Net trained on the spot."""

import json
import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from sqlalchemy import select
from transformers import MobileViTImageProcessorPil, SegformerForSemanticSegmentation

from annotator.core.json_columns import Variant
from annotator.jobs.steps import claim_step
from annotator.jobs.tables import Step
from annotator.pages.tables import Page
from annotator.runs.operations import find_model, find_run
from annotator.runs.tables import Explanation, RunPage
from annotator.segmentation.models import open_model
from annotator.segmentation.pictures import load_map, load_prediction
from annotator.segmentation.stored import source_of
from tests.factories.runs import page_labels, write_dataset
from tests.xai_core.segmentation.test_loading import CONFIG
from xai_core.maps.postprocess import ClippedMap, clip, normalise
from xai_core.segmentation import Preprocessing, explain
from xai_core.segmentation.metrics.scoring import Scorer
from xai_core.segmentation.models.checkpoints import load_checkpoint

# Its outputs are seal, background and text. Text is dark in red, and a seal in blue.
FACTORY = """
import torch
from torch import nn

def build():
    model = nn.Sequential(nn.Conv2d(3, 3, 1), nn.ReLU())
    model[0].weight.data = torch.tensor([[0., 0, -4], [0, 0, 0], [-4, 0, 0]])[..., None, None]
    model[0].bias.data = torch.tensor([4., 1, 4])
    return model
"""


@pytest.fixture
def folder(home, tmp_path):
    return write_dataset(tmp_path / "blocks")


@pytest.fixture
def own_model(blindmark, folder, tmp_path):
    (tmp_path / "net.py").write_text(FACTORY)
    (tmp_path / "outputs.txt").write_text("name\nSeal\nbackground\ntext")
    source, classes = f"{tmp_path / 'net.py'}:build", tmp_path / "outputs.txt"
    blindmark("model", "add", "mine", source, "--classes", classes)
    return "mine"


def run_json(blindmark, *arguments):
    return json.loads(blindmark(*arguments, "--json").stdout)


def test_a_trained_unets_run_stores_the_librarys_maps(blindmark, session, folder, tmp_path):
    training = "train", "segmentation", folder, "--crop", 32, "--batch-size", 4
    assert (
        run_json(blindmark, *training, "--name", "light", "--steps", 60)["scores"]["accuracy"] > 0.9
    )
    run = run_json(blindmark, "run", "segmentation", "light", folder, "--held-out")
    assert (run["state"], run["explanations"]) == ("done", 4 * 5 * 3)
    assert [row["layer"] for row in run["tables"]["predicted"][:5]] == [
        "Dec4",
        "Dec3",
        "Dec2",
        "Dec1",
        "FL",
    ]

    blindmark("model", "save", "light", tmp_path / "light.safetensors")
    [name] = session.scalar(select(Step.result).order_by(Step.id)).root["validated"]
    pixels = (
        torch.tensor(np.array(Image.open(folder / f"images/{name}.png"))).permute(2, 0, 1) / 255
    )
    model = load_checkpoint(tmp_path / "light.safetensors").model
    [(_, raw)] = explain(model, pixels, methods=["deeplift"], layers=["dec.2.0"], classes=[2])
    row = session.scalar(
        select(Explanation).filter_by(method="deeplift", layer="Dec2", target="seal")
    )
    expected = Scorer(page_labels(int(name[1]))).score(ClippedMap(raw.numpy()), 2)
    assert row.scores == pytest.approx(expected.figures(), abs=1e-4)
    assert load_map(session, row) == pytest.approx(127 * normalise(clip(raw.numpy())), abs=0.51)

    blindmark("model", "add", "copy", tmp_path / "light.safetensors")
    assert find_model(session, "copy").digest == run["model_hash"]
    tuned = run_json(blindmark, *training, "--base", "copy", "--steps", 1)
    assert tuned["scores"]["accuracy"] > 0.9


def test_no_held_out_image_was_learned_as_a_copy_or_by_the_base(blindmark, session, tmp_path):
    folder, copies = write_dataset(tmp_path / "blocks", 5), tmp_path / "copies"
    for part in ("a", "b"):
        shutil.copytree(folder, copies / part, ignore=shutil.ignore_patterns("*.csv"))
    shutil.copy(folder / "classes.csv", copies)
    quick = "--crop", 32, "--batch-size", 2, "--steps", 1

    def held_out(source, *options):
        model = run_json(blindmark, "train", "segmentation", source, *quick, *options)
        named = Page.name.in_(model["validation_pages"])
        images = set(session.scalars(select(Page.image).where(named)))
        return images, set(source_of(find_model(session, model["id"])).learned)

    images, learned = held_out(copies, "--name", "first")
    assert (len(images), len(learned), images & learned) == (2, 3, set())
    for seed in range(3):
        images, learned = held_out(folder, "--base", "first", "--seed", seed)
        assert (len(images), images & learned) == (1, set())

    seen = write_dataset(tmp_path / "seen", 5)
    for page in session.scalars(select(Page).where(Page.name.like("p_"))):
        if page.image not in source_of(find_model(session, "first")).learned:
            (seen / f"images/{page.name}.png").unlink()
            (seen / f"masks/{page.name}.png").unlink()
    refused = blindmark("train", "segmentation", seen, "--base", "first", *quick, fails=True)
    assert "trained on every page" in refused.stderr


def test_unknown_training_pages_cannot_be_left_out(blindmark, folder, own_model):
    refused = blindmark("run", "segmentation", own_model, folder, "--held-out", fails=True)
    assert "training pages are not known" in refused.stderr


def test_a_models_classes_meet_the_masks_by_name(blindmark, session, folder, own_model):
    options = (
        "--methods",
        "gradient_x_input,random",
        "--layers",
        "1",
        "--infidelity",
        "--sensitivity",
    )
    run = run_json(blindmark, "run", "segmentation", own_model, folder, *options)
    assert run["accuracy"]["accuracy"] == 1
    real, control = (row["means"] for row in run["tables"]["predicted"])
    assert real["acs"] == {"all": 1, "foreground": 1, "maps": 9}
    assert control["acs"]["all"] < 0.6
    assert real["infidelity"]["all"] > 0 < real["sensitivity"]["all"]
    row = session.scalar(select(Explanation).filter_by(target="seal").order_by(Explanation.id))
    assert row.correct
    assert np.array_equal(load_prediction(session, row), page_labels(0) == 2)


def test_a_page_too_large_to_score_at_once_gives_the_same_run(
    blindmark, session, folder, own_model, monkeypatch
):
    arguments = "run", "segmentation", own_model, folder, "--page", "p0", "--layers", "0,1"
    together = run_json(blindmark, *arguments)
    monkeypatch.setattr("annotator.segmentation.explaining._BATCH_BYTES", 0)
    apart = run_json(blindmark, *arguments)
    assert (apart["explanations"], apart["tables"]) == (3 * 4 * 2, together["tables"])
    first, second = session.scalars(select(RunPage.file))
    assert first == second


def test_perturbation_methods_explain_the_input(blindmark, folder, own_model):
    options = "--methods", "rise,misure", "--rise-masks", 200, "--rise-cell", 8, "--misure-steps", 5
    run = run_json(blindmark, "run", "segmentation", own_model, folder, "--page", "p0", *options)
    rows = [(row["method"], row["layer"], row["maps"]) for row in run["tables"]["predicted"]]
    assert rows == [("rise", "input", 3), ("misure", "input", 3)]
    assert run["settings"]["rise_cell"] == 8


def test_classes_missing_from_the_mask_or_the_prediction(blindmark, session, folder, own_model):
    Image.new("RGB", (32, 48), "red").save(folder / "masks/p0.png")
    Image.new("RGB", (32, 48), "white").save(folder / "images/p1.png")
    options = "--methods", "lrp", "--layers", "0", "--page", "p0", "--page", "p1"
    run = run_json(blindmark, "run", "segmentation", own_model, folder, *options)
    maps = {choice: rows[0]["maps"] for choice, rows in run["tables"].items()}
    assert (run["skipped"], maps) == (2, {"predicted": 4, "in_mask": 2})
    seal = session.scalar(select(Explanation).filter_by(target="seal"))
    assert (seal.correct, set(seal.scores.values())) == (False, {None})


def test_maps_of_a_negative_target_are_not_ratable(blindmark, session, folder, tmp_path):
    (tmp_path / "low.py").write_text(
        FACTORY.replace(", nn.ReLU()", "").replace("4., 1, 4", "2., -1, 2")
    )
    blindmark("model", "add", "low", f"{tmp_path / 'low.py'}:build")
    run = run_json(blindmark, "run", "segmentation", "low", folder, "--methods", "random")
    unratable = session.scalars(select(Explanation.target).filter_by(ratable=False))
    assert (run["flagged"], set(unratable)) == (3, {"text"})


def test_a_cancelled_run_resumes_with_no_gap_or_repeat(blindmark, home, session, folder, own_model):
    blindmark("run", "segmentation", own_model, folder, "--name", "long", "--background")
    job_id = find_run(session, "long").job_id
    claim_step(home, job_id).perform()
    interrupted = claim_step(home, job_id)
    blindmark("run", "cancel", "long")
    interrupted.perform()
    [listed] = run_json(blindmark, "run", "list")
    assert (listed["state"], listed["pages"]) == ("cancelled", 1)
    assert "covers 1 of its 3 pages" in blindmark("run", "show", "long").stdout
    run = run_json(blindmark, "run", "resume", "long")
    assert (run["state"], run["explanations"]) == ("done", 3 * 3 * 4 * 2)
    assert len(session.scalars(select(RunPage)).all()) == 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--layers", "Dec4"], "no “Dec4”"),
        (["--methods", "shap"], "no “shap”"),
        (["--class", "stamp"], "no “stamp”"),
        (["--methods", "rise", "--layers", "0"], "only the input"),
    ],
)
def test_a_wrong_choice_starts_no_run(blindmark, folder, own_model, options, cause):
    assert cause in blindmark("run", "segmentation", own_model, folder, *options, fails=True).output
    assert run_json(blindmark, "run", "list") == []


def test_a_model_whose_code_has_changed_is_refused(blindmark, folder, own_model, tmp_path):
    (tmp_path / "net.py").write_text(FACTORY.replace("ReLU", "Tanh"))
    assert "has changed" in blindmark("run", "segmentation", own_model, folder, fails=True).output


def test_layers_and_patch_sizes_are_listed(blindmark, folder, own_model):
    layers = run_json(blindmark, "model", "layers", own_model)
    assert [layer["name"] for layer in layers] == ["input", "0", "1"]
    effects = run_json(blindmark, "model", "patches", own_model, folder, "--draws", 2)
    assert [effect["side"] for effect in effects] == [2, 4, 8, 16, 32, 64]
    # A square of 64 blacks out the whole page, where the first output, seal, wins.
    assert effects[-1]["pixel_change_ratio"]["mean"] == pytest.approx((page_labels(0) != 2).mean())


def test_a_model_that_shares_only_the_background_starts_no_run(blindmark, folder, own_model):
    (folder / "classes.csv").write_text("name,color\nbackground,black\ncar,red\nbus,blue")
    refused = blindmark("run", "segmentation", own_model, folder, fails=True)
    assert "do not match those of blocks" in refused.output
    assert run_json(blindmark, "run", "list") == []


def test_a_checkpoints_other_tensors_are_named(blindmark, own_model, tmp_path):
    state = torch.nn.Conv2d(3, 3, 1).state_dict(prefix="model.0.") | {"std": torch.ones(3)}
    torch.save({"state_dict": state}, tmp_path / "last.ckpt")
    source = f"{tmp_path / 'net.py'}:build"
    added = blindmark("model", "add", "tuned", source, "--weights", tmp_path / "last.ckpt")
    assert "also holds state_dict.std," in added.stdout


def test_a_stored_model_keeps_its_preprocessing(blindmark, home, session, tmp_path):
    SegformerForSemanticSegmentation(CONFIG).save_pretrained(tmp_path / "hub")
    blindmark("model", "add", "hub", tmp_path / "hub")
    model = find_model(session, "hub")
    stored = {"channels": 3, "mean": [0.5], "std": [0.2], "size": None, "multiple": 1}
    model.source = Variant(model.source.root | {"preprocessing": stored})
    MobileViTImageProcessorPil().save_pretrained(tmp_path / "hub")
    assert open_model(home.files, model).preprocessing == Preprocessing(**stored)
