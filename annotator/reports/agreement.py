"""`blindmark agreement`: statistics from files. It needs no home, database or server."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

import click

import assessment
from annotator.reports.printing import language_option, out_option, print_report
from annotator.terminal import (
    encoding_option,
    existing_file,
    json_option,
    options,
    print_json,
)
from assessment.records import Level

_table_options = options(
    click.option("--item", default="", metavar="COL,…", help="The columns that name an item."),
    click.option("--rater", metavar="COL", help="In a long table, the column of raters."),
    click.option("--page", metavar="COL", help="Items of one page are resampled together."),
    click.option("--question", help="One of the questions in a `question` column."),
    click.option("--scale", help="Lowest first: 1..5, or poor,fair,good, or no=0,yes=1."),
    click.option(
        "--duplicates",
        type=click.Choice(["first", "last"]),
        help="Which answer counts where a rater answered an item twice.",
    ),
    click.option("--sheet", help="The workbook's sheet."),
    *(encoding_option, json_option, out_option, language_option),
)


@click.group()
def agreement() -> None:
    """Compute agreement from your own files: CSV, TSV, XLSX or JSON Lines."""


@agreement.command()
@click.argument("file", type=existing_file)
@click.option(
    "--level",
    type=click.Choice(get_args(Level), case_sensitive=False),
    help="Of measurement. Default: ordinal for marks and up to 12 numbers, interval for more, "
    "nominal for words.",
)
@click.option("--value", metavar="COL", help="In a long table, the column of answers.")
@click.option("--raters", default="", metavar="COL,…", help="In a wide table, the raters' columns.")
@click.option("--metrics", default="", metavar="COL,…", help="Metrics, for the saved report.")
@_table_options
def ratings(file: Path, as_json: bool, paths: Sequence[Path], **settings: Any) -> None:
    """α, κ and AC1 of a wide table (a column a rater) or a long one (item, rater, value).

    \b
    blindmark agreement ratings ratings.csv --level ordinal
    blindmark agreement ratings ratings.xlsx --scale poor,fair,good -o report.html
    """
    _present(assessment.analyse_ratings(file, **settings), as_json, paths, [file])


@agreement.command()
@click.argument("files", nargs=-1, required=True, type=existing_file)
@encoding_option
@json_option
@out_option
@language_option
def spans(
    files: Sequence[Path], encoding: str | None, as_json: bool, paths: Sequence[Path]
) -> None:
    """κ, status agreement, exact span and span Jaccard of each field, between annotators' files.

    \b
    blindmark agreement spans a1.jsonl a2.jsonl
    """
    _present(assessment.analyse_spans(*files, encoding=encoding), as_json, paths, files)


@agreement.command()
@click.argument("file", type=existing_file)
@click.option("--human", required=True, metavar="COL", help="The column of human ratings.")
@click.option("--metrics", required=True, metavar="COL,…", help="The columns of metrics.")
@click.option("--by", multiple=True, metavar="COL,…", help="Compare within these groups.")
@_table_options
def metrics(
    file: Path, by: Sequence[str], as_json: bool, paths: Sequence[Path], **settings: Any
) -> None:
    """Each metric's MSE and rank correlation against people, beside a constant's.

    \b
    blindmark agreement metrics maps.csv --human rating --metrics pg,ch,acs --by dataset
    """
    _present(assessment.analyse_metrics(file, by=",".join(by), **settings), as_json, paths, [file])


def _present(
    analysis: "assessment.Analysis", as_json: bool, paths: Sequence[Path], sources: Sequence[Path]
) -> None:
    for path in paths:
        if path.exists() and any(map(path.samefile, sources)):
            raise click.ClickException(f"{path} is the input. Save the report under another name.")
    if paths:
        analysis.save(*paths)
    if as_json:
        print_json(analysis.figures)
    else:
        print_report(analysis.report(brief=True))
