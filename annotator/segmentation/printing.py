"""A segmentation run's figures in the terminal."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import click
from sqlalchemy.orm import Session

from annotator.runs.tables import Run
from annotator.segmentation.results import results_of
from annotator.segmentation.summary import Row
from annotator.terminal import print_table
from assessment.titles import title
from xai_core.segmentation.accuracy import CLASS_METRICS, Accuracy


def figures(session: Session, run: Run) -> dict[str, Any]:
    return asdict(results_of(session, run))


def print_tables(session: Session, run: Run) -> None:
    results = results_of(session, run)
    if results.metrics:
        predicted, in_mask = results.tables["predicted"], results.tables["in_mask"]
        _print_means(predicted, results.metrics, "Predicted classes (A: all; fA: foreground)")
        if in_mask and [row.means for row in in_mask] != [row.means for row in predicted]:
            _print_means(in_mask, results.metrics, "\nPredicted classes that are also in the mask")
    if results.accuracy:
        print_accuracy(results.accuracy, run.settings["names"], "\nThe model on these pages")
    if results.skipped:
        click.echo(f"Skipped: {results.skipped} classes that are not predicted on their page.")
    if results.flagged:
        click.echo(f"Kept out of rating: {results.flagged} classes whose target is not positive.")
    for reason in results.refused:
        click.echo(f"Refused: {reason}")


def _print_means(rows: list[Row], metrics: list[str], heading: str) -> None:
    columns = [f"{title(metric)} {mean}" for metric in metrics for mean in ("A", "fA")]
    cells = [
        [title(row.method), row.layer, row.maps]
        + [value for mean in row.means.values() for value in (mean.all, mean.foreground)]
        for row in rows
    ]
    print_table(["Method", "Layer", "Maps", *columns], cells, heading)


def print_accuracy(scores: Accuracy, names: Sequence[str], heading: str) -> None:
    rows = [*zip(names, scores.classes, strict=True), ("mean", scores.means)]
    print_table(
        ["Class", "Precision", "Recall", "F1", "IoU"],
        [[name, *(row[metric] for metric in CLASS_METRICS)] for name, row in rows],
        heading if scores.accuracy is None else f"{heading}: pixel accuracy {scores.accuracy:.3f}",
    )
