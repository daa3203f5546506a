"""Blindmark as an Intel Mac has it. Where torch is installed, one test runs the rest without it."""

import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from packaging.requirements import Requirement
from PIL import Image

from annotator.api import Blindmark
from annotator.core.torch_support import has_torch
from annotator.demo.colour_counter import build_counter_run
from annotator.demo.sealed_pages import SEALS
from annotator.jobs.operations import start_job
from annotator.jobs.params import JobParams
from annotator.runs.tables import Run
from tests.factories.classification import images

ROOT = Path(__file__).parents[1]
INTEL_MAC = {"sys_platform": "darwin", "platform_machine": "x86_64"}
REFUSAL = "This needs PyTorch, which is not installed."

without_torch = pytest.mark.skipif(has_torch(), reason="another test runs it without torch")


def left_out_on_an_intel_mac():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    needs = map(Requirement, project["dependencies"])
    return tuple(
        need.name
        for need in needs
        if need.marker and "darwin" in str(need.marker) and not need.marker.evaluate(INTEL_MAC)
    )


@pytest.mark.skipif(not has_torch(), reason="the other tests run here")
def test_the_other_tests_pass_in_an_environment_without_torch(tmp_path):
    left_out = left_out_on_an_intel_mac()
    assert "torch" in left_out
    venv.create(tmp_path, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": tmp_path}))
    for folder in (Path(folder) for folder in sys.path if folder.endswith("site-packages")):
        for entry in folder.iterdir():
            adds_folders = entry.suffix == ".pth" and "blindmark" not in entry.name
            link = packages / entry.name
            if not (entry.name.startswith(left_out) or adds_folders or link.exists()):
                link.symlink_to(entry)
    command = [tmp_path / "bin/python", "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert " passed, 1 skipped" in done.stdout


@without_torch
def test_commands_that_need_a_model_say_so_in_one_line(blindmark, tmp_path):
    for command in [
        f"train segmentation {tmp_path}",
        "train kie Gold",
        "model add mine microsoft/resnet-50",
        "model kie owner/model",
        "model patches 1 scans",
        "run segmentation 1 scans",
        "run classification 1 scans",
        "run kie 1",
    ]:
        [line] = blindmark(*command.split(), fails=True).output.splitlines()
        assert line.startswith(f"Error: {REFUSAL}")


@without_torch
def test_pages_and_jobs_that_need_a_model_say_so(app, client, session, finish_jobs):
    runs = client.get("/runs").text
    assert "PyTorch is not installed" in runs
    addresses = app.url_map.bind("localhost")
    for form in "segmentation.train", "kie.train", "kie.add_model", "classification.add_model":
        address = addresses.build(form)
        assert address not in runs
        assert REFUSAL in client.get(address).text
    job = start_job(session, "unet_training", title="From another machine", params=JobParams())
    session.commit()
    finish_jobs()
    session.refresh(job)
    assert job.error.startswith(REFUSAL)


@without_torch
def test_a_map_is_scored_unless_it_is_a_torch_file(blindmark, tmp_path):
    mask = np.tri(8, dtype=np.uint8)
    Image.fromarray(mask).save(tmp_path / "mask.png")
    np.save(tmp_path / "map.npy", mask.astype(float))
    (tmp_path / "map.pt").write_bytes(b"tensor")
    (tmp_path / "classes.csv").write_text("name,id\nbackground,0\ntext,1\n")
    truth = tmp_path / "mask.png", "--classes", tmp_path / "classes.csv", "--class", "text"
    assert "1.000" in blindmark("score", tmp_path / "map.npy", *truth).output
    refused = blindmark("score", tmp_path / "map.pt", *truth, fails=True)
    assert "map.pt needs PyTorch" in refused.output


@without_torch
def test_text_pictures_and_word_scores_are_brought_and_shown(home, client):
    answers = {"predictions": ["good", "bad"], "truths": ["good", "good"]}
    words = [("Total", [2, 4, 22, 12]), ("9.50", [26, 4, 46, 12])]
    scores = pd.DataFrame({"page": "0", "field": "total", "word": [0, 1], "score": [0, 1]})
    scores["text"] = ["Total", "9.50"]
    with Blindmark(home.root) as bm:
        tokens = [["so", "fine"], ["not", "fine"]]
        bm.add_explanations("text", tokens=tokens, scores={"lime": [[0, 1], [1, 0]]}, **answers)
        bm.add_explanations("pictures", pictures={"craft": images(2)}, **answers)
        bm.add_pages("scans", images(2), words=[words] * 2)
        bm.add_word_scores("words", scores, collection="scans")
        assert [len(run.scores()) for run in bm.runs()] == [2, 2, 1]
    for number in 1, 2, 3:
        assert client.get(f"/runs/{number}", follow_redirects=True).status_code == 200


@without_torch
def test_the_demos_linear_classifier_serves_every_task(home, session, organiser, tmp_path):
    run = session.get_one(Run, build_counter_run(home, pages=32))
    with Blindmark(home.root) as bm:
        scores = bm.run(run.name).scores()
        assert set(scores.target) == set(SEALS)
        assert scores.correct.mean() == 0.5
        for task in "heatmap", "pairwise", "distinction", "simulation", "decision":
            design = {"kind": "rating", "title": task, "runs": [run.name], "protocol": task}
            study = bm.create_study(design | {"participants": 12}, open=True)
            study.report().save(tmp_path / "report.html")
            assert task in (tmp_path / "report.html").read_text("utf-8")
