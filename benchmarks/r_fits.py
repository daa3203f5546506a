"""lmerTest and ordinal::clmm on the same judgments, where R has them."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from assessment.statistics.inference.formula import Observations, formula_of

_LOAD = "suppressMessages({library(lmerTest); library(ordinal)})"
# Prints the seconds, then the first contrast's estimate, standard error and p, for each study.
_SCRIPT = """
arguments <- commandArgs(TRUE)
studies <- read.csv(arguments[1], colClasses = c(score = "numeric"))
for (study in split(studies, studies$study)) {
  for (name in c("factor", "rater", "page")) study[[name]] <- factor(study[[name]])
  seconds <- system.time(gcFirst = FALSE, if (arguments[2] == "linear") {
    fit <- suppressMessages(suppressWarnings(lmer(paste("score", arguments[3]), study)))
    first <- unlist(as.data.frame(difflsmeans(fit))[1, c("Estimate", "Std. Error", "Pr(>|t|)")])
  } else {
    fit <- clmm(as.formula(paste("factor(score)", arguments[3])), data = study)
    first <- coef(summary(fit))["factor1", c(1, 2, 4)] * c(-1, 1, 1)
  })[["elapsed"]]
  cat("[", paste(c(seconds, first), collapse = ","), "]\\n")
}
"""


@cache
def has_r() -> bool:
    if not shutil.which("Rscript"):
        return False
    return not subprocess.run(["Rscript", "-e", _LOAD], capture_output=True, check=False).returncode


def fits_in_r(studies: Sequence[Observations], model: str) -> list[dict[str, Any]]:
    """The studies share one design. The seconds leave out starting R and reading the table."""
    terms = " + ".join(f"(1 | {term})" for term in formula_of(studies[0]).terms)
    table = pd.concat(
        pd.DataFrame(
            {
                "study": number,
                "score": s.scores,
                "factor": s.level,
                "rater": s.rater,
                "page": s.page,
            }
        )
        for number, s in enumerate(studies)
    )
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "studies.csv"), index=False)
        (script := Path(folder, "fits.R")).write_text(_LOAD + _SCRIPT)
        line = ["Rscript", str(script), str(path), model, f"~ factor + {terms}"]
        output = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    keys = "seconds", "estimate", "se", "p"
    return [dict(zip(keys, json.loads(row), strict=True)) for row in output.splitlines()]
