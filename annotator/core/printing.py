"""A report in the terminal, and the options that save it instead and choose its language."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import click

from annotator.core.terminal import json_option, language_option, options, print_table
from assessment.report.formats import FORMATS
from assessment.report.model import Cell, Grid, Number, Report
from assessment.report.opening import EXCERPT
from assessment.statistics.figures import Figure

_out_option = click.option(
    "--out",
    "-o",
    "paths",
    multiple=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help=f"Save the full report, in the format that ends the name: {', '.join(FORMATS)}.",
)
_only_option = click.option(
    "--only",
    multiple=True,
    metavar="KEY",
    help="Only this table or plot, by the key in brackets after its title. May be repeated.",
)
report_language_option = language_option(
    help="The report's language. Default: en. The Korean is model-translated."
)
report_options = options(_out_option, _only_option, report_language_option, json_option)


def print_report(report: Report, only: Sequence[str] = ()) -> None:
    """Unless they are asked for, the tables for look-up are left to the saved formats."""
    report = report.only(only)
    for sentence in report.reading:
        _print_prose(sentence)
    if report.reading:
        click.echo()
    answer = [report.opening.answer] if report.opening else []
    others = [sentence for sentence in report.findings if sentence not in " ".join(answer)]
    for sentence in [*report.notices, *answer, *others]:
        _print_prose(sentence)
    for section in report.parts:
        grids = [g for g in section.grids if only or not (g.detail or g.key.startswith(EXCERPT))]
        if grids and section.caution:
            click.echo()
            _print_prose(section.caution)
        for grid in grids:
            click.echo()
            print_grid(grid.for_reading(), section.caption(grid))
    for paragraph in filter(None, [*report.omissions, report.methods]):
        click.echo()
        _print_prose(paragraph)


def print_grid(grid: Grid, title: str) -> None:
    reasons, joint = grid.reasons, "\n" if len(grid.columns) > 4 else " "
    rows = [[_text(cell, reasons, joint) for cell in row] for row in grid.rows]
    print_table(grid.columns, rows, f"{title} [{grid.key}]")
    for note in filter(None, [grid.note, *(f"({k}) {r}" for r, k in reasons.items())]):
        _print_prose(note)


def _print_prose(text: str) -> None:
    click.echo(textwrap.fill(text, 100))


def _text(cell: Cell, reasons: dict[str, str], joint: str) -> Cell:
    if isinstance(cell, Number):
        return cell.text
    if not isinstance(cell, Figure):
        return cell
    mark = f" ({reasons[cell.reason]})" if cell.reason else ""
    return joint.join(filter(None, [cell.value_text + mark, cell.interval_text, cell.n_text]))
