"""`blindmark compare`: differences in your own table. It needs no home, database or server."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import assessment
from annotator.core.terminal import existing_file
from annotator.reports.agreement import (
    advising,
    columns_option,
    present,
    row_options,
    table_options,
)


@click.group()
def compare() -> None:
    """Compare methods in your own table, allowing for raters and items as samples."""


@compare.command()
@click.argument("file", type=existing_file)
@click.option("--by", required=True, metavar="COL", help="The column whose values are compared.")
@columns_option("item", "The columns that name what was rated, alike under every method.")
@click.option("--rater", metavar="COL", help="The column that names the rater.")
@click.option("--value", metavar="COL", help="The column of answers.")
@click.option("--page", metavar="COL", help="The page or document, where items share one.")
@columns_option("adjust", "Other factors to allow for, such as the layer.")
@columns_option("covariates", "Numbers to allow for, as straight lines.")
@click.option(
    "--model",
    type=click.Choice(["linear", "ordinal"], case_sensitive=False),
    default="linear",
    help="linear (default) gives differences of scores; ordinal, log odds ratios.",
)
@row_options
def ratings(
    file: Path, as_json: bool, paths: Sequence[Path], only: Sequence[str], **settings: Any
) -> None:
    """Every difference between two values of a column, in a table with a row for each answer.

    \b
    blindmark compare ratings ratings.csv --by method
    blindmark compare ratings ratings.csv --by arm --item image --rater worker --value correct
    blindmark compare ratings ratings.csv --by method --adjust layer --model ordinal --json
    """
    with advising():
        analysis = assessment.compare_ratings(file, **settings)
    present(analysis, as_json, paths, only, [file])


@compare.command()
@click.argument("file", type=existing_file)
@click.option("--left", default="left", metavar="COL", help="The method on the left.")
@click.option("--right", default="right", metavar="COL", help="The method on the right.")
@click.option("--choice", default="choice", metavar="COL", help="left, right, tie, or who won.")
@click.option("--rater", metavar="COL", help="The column that names the rater.")
@columns_option("item", "The columns that name the page or scene, alike for every pair.")
@click.option("--no-side-bias", is_flag=True, help="For pairs whose order is not the one shown.")
@table_options
def pairs(
    file: Path,
    no_side_bias: bool,
    as_json: bool,
    paths: Sequence[Path],
    only: Sequence[str],
    **settings: Any,
) -> None:
    """Bradley–Terry strengths and the side bias, from a table with a row for each comparison.

    \b
    blindmark compare pairs pairs.csv
    blindmark compare pairs games.csv --left home --right away --choice winner --json
    """
    with advising():
        analysis = assessment.compare_pairs(file, side_bias=not no_side_bias, **settings)
    present(analysis, as_json, paths, only, [file])
