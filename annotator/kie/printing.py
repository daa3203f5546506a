"""A KIE run's or model's tables in the terminal."""

from collections.abc import Iterable
from typing import Any

import click
from sqlalchemy.orm import Session

from annotator.kie.cells import Table
from annotator.kie.results import tables_of
from annotator.runs.tables import Run
from annotator.terminal import print_table


def figures(session: Session, run: Run) -> dict[str, Any]:
    return {table.key: table.as_json() for table in tables_of(session, run)}


def print_tables(session: Session, run: Run) -> None:
    print_each(tables_of(session, run))


def print_each(tables: Iterable[Table]) -> None:
    for table in tables:
        rows = [[table.text(row, key) for key in table.columns] for row in table.rows]
        print_table(table.header, rows, table.title)
        click.echo(f"{table.note}\n")
