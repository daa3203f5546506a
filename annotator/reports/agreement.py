"""`blindmark agreement`: statistics from files. It needs no home, database or server."""

import os
import shlex
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args

import click

import assessment
from annotator.core.printing import print_report, report_options
from annotator.core.terminal import (
    Command,
    encoding_option,
    existing_file,
    options,
    print_json,
    refusal_text,
)
from assessment.errors import AssessmentError
from assessment.files.ratings.table_options import Kind
from assessment.language import current_language
from assessment.records import Level


def columns_option(name: str, text: str) -> Callable[[Command], Command]:
    return click.option(f"--{name}", default="", metavar="COL,…", help=text)


def _names(name: str, text: str) -> Callable[[Command], Command]:
    return click.option(f"--{name}", default="", metavar="NAME,…", help=text)


#: What every command that reads a table takes.
table_options = options(
    click.option("--questions", metavar="COL", help="The column that says what was asked."),
    click.option("--question", help="Analyse only this one of the questions."),
    columns_option("ignore", "Columns to leave out."),
    _names("missing", "Further cells that mean no answer, such as 99."),
    click.option("--sheet", help="The workbook's sheet."),
    encoding_option,
    report_options,
)
#: And those that read ratings.
row_options = options(
    _names("skip", "Rows to leave out, such as Mean."),
    _names("keep", "Rows that were doubted but hold answers, such as a rater called Max."),
    click.option("--scale", help="Lowest first: 1..5, or poor,fair,good, or no=0,yes=1."),
    table_options,
)
_item_options = options(
    columns_option("item", "The columns that name an item."),
    click.option("--rater", metavar="COL", help="The column that names the rater."),
    click.option("--page", metavar="COL", help="Items of one page are resampled together."),
    click.option(
        "--duplicates",
        type=click.Choice(["first", "last"]),
        help="Which answer counts where a rater answered an item twice.",
    ),
    row_options,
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
@click.option(
    "--layout",
    type=click.Choice(get_args(Kind), case_sensitive=False),
    help="Needed unless the header says it, as item,rater,value or item,kim,lee do.",
)
@click.option("--value", metavar="COL", help="In a long table, the column of answers.")
@columns_option("raters", "The columns that are raters. A * stands for any text.")
@columns_option("items", "The columns that are items, where each row is a rater.")
@columns_option("categories", "The columns that are answers, where each cell counts raters.")
@click.option("--sets", is_flag=True, help="Each cell is a set of labels, in no order.")
@columns_option("metrics", "Metrics, for the saved report.")
@_item_options
def ratings(
    file: Path, as_json: bool, paths: Sequence[Path], only: Sequence[str], **settings: Any
) -> None:
    """α, κ and AC1 of a table, or of an export of Google Forms, Qualtrics, MTurk or Label Studio.

    \b
    blindmark agreement ratings ratings.csv --level ordinal
    blindmark agreement ratings ratings.xlsx --scale poor,fair,good -o report.html
    blindmark agreement ratings survey.csv --layout raters-in-rows
    """
    with advising():
        analysis = assessment.analyse_ratings(file, **settings)
    present(analysis, as_json, paths, only, [file])


@agreement.command()
@click.argument("files", nargs=-1, required=True, type=existing_file)
@encoding_option
@report_options
def spans(
    files: Sequence[Path],
    encoding: str | None,
    as_json: bool,
    paths: Sequence[Path],
    only: Sequence[str],
) -> None:
    """κ, status agreement, exact span and span Jaccard of each field, between annotators' files.

    \b
    blindmark agreement spans a1.jsonl a2.jsonl
    """
    present(assessment.analyse_spans(*files, encoding=encoding), as_json, paths, only, files)


@agreement.command()
@click.argument("file", type=existing_file)
@click.option("--human", required=True, metavar="COL", help="The column of human ratings.")
@click.option("--metrics", required=True, metavar="COL,…", help="The columns of metrics.")
@click.option("--by", multiple=True, metavar="COL,…", help="Compare within these groups.")
@_item_options
def metrics(
    file: Path,
    by: Sequence[str],
    as_json: bool,
    paths: Sequence[Path],
    only: Sequence[str],
    **settings: Any,
) -> None:
    """Each metric's MSE and rank correlation against people, beside a constant's.

    \b
    blindmark agreement metrics maps.csv --human rating --metrics pg,ch,acs --by dataset
    """
    with advising():
        analysis = assessment.analyse_metrics(file, by=",".join(by), **settings)
    present(analysis, as_json, paths, only, [file])


@contextmanager
def advising() -> Iterator[None]:
    """Follow a refusal with the whole commands that would settle it."""
    try:
        yield
    except AssessmentError as error:
        known = {option.name for option in click.get_current_context().command.params}
        error.settings = tuple(name for name in error.settings if name in known)
        lines = [refusal_text(error)]
        for condition, settings in error.advice:
            if known.issuperset(settings):
                lines += [condition, f"  {_command(settings)}"]
        raise click.ClickException("\n".join(lines)) from error


def _command(changes: Mapping[str, str | bool]) -> str:
    """The present command again, with some options added or changed."""
    context = click.get_current_context()
    given = {"language": current_language(), **context.params, **changes}
    words = ["blindmark", *context.command_path.split()[-2:], str(given["file"])]
    for option in context.command.params:
        value = given.get(str(option.name))
        if isinstance(option, click.Option) and value and value != option.default:
            for each in value if option.multiple else [value]:
                words += [option.opts[0]] if option.is_flag else [option.opts[0], str(each)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def present(
    analysis: "assessment.Analysis",
    as_json: bool,
    paths: Sequence[Path],
    only: Sequence[str],
    sources: Sequence[Path],
) -> None:
    for path in paths:
        if path.exists() and any(map(path.samefile, sources)):
            raise click.ClickException(f"{path} is the input. Save the report under another name.")
    if paths:
        analysis.save(*paths, only=only)
    if as_json:
        print_json(analysis.figures)
    else:
        print_report(analysis.report(brief=not only), only)
