"""Runs the R script that a report comes with."""

import subprocess

import pytest

from assessment.report.formats import save
from benchmarks.r_fits import has_r


def run_script(report, folder):
    """What R prints."""
    if not has_r():
        pytest.skip("needs R with lmerTest and ordinal")
    save(report, [folder / "report.R", folder / "report.raw.csv"])
    return subprocess.check_output(["Rscript", "report.R"], cwd=folder, text=True)
