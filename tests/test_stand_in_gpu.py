"""The GPU's tests, and a job of each kind of model, on the stand-in of `stand_in_gpu.py`."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch

ROOT = Path(__file__).parents[1]
JOBS = {
    "segmentation/test_explaining.py": "test_a_models_classes_meet_the_masks_by_name",
    "classification/test_explaining.py": "test_a_cancelled_run_is_resumed",
    "kie/test_commands.py": "test_from_gold_to_tables_and_a_review_queue",
}


@pytest.mark.skipif(torch.cuda.is_available(), reason="the tests have a real GPU")
def test_every_path_runs_on_another_device(tmp_path):
    tests = [*ROOT.glob("tests/**/test_gpu.py")]
    tests += [f"tests/annotator/{file}::{name}" for file, name in JOBS.items()]
    options = ["-p", "tests.stand_in_gpu", "-p", "no:cacheprovider", f"--basetemp={tmp_path}"]
    command = [sys.executable, "-m", "pytest", *options, *tests]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "needs a GPU" not in done.stdout
