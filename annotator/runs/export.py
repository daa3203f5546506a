"""A run's scores as a table, with one row for each explanation."""

from collections.abc import Hashable, Iterable, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.pages.tables import Page
from annotator.runs.operations import unfinished_pages
from annotator.runs.tables import Explanation, Run
from annotator.runs.unratable import unratable_in
from assessment.files.csv_export import write_csv


def write_run_csv(
    header: Sequence[str], rows: Iterable[Iterable[Hashable]], *, unfinished: int
) -> bytes:
    """Each row of a run that lacks pages says how many, in a last column.

    Count them before reading the rows, so that a run that ends meanwhile does not pass as whole.
    """
    if not unfinished:
        return write_csv(header, rows)
    return write_csv([*header, "unfinished_pages"], ([*row, unfinished] for row in rows))


def scores_csv(session: Session, run: Run) -> bytes:
    """An undefined score is an empty cell."""
    unfinished = unfinished_pages(session, run)
    rows = session.execute(
        select(
            Page.name.label("page"),
            Explanation.target,
            Explanation.method,
            Explanation.layer,
            Explanation.correct,
            Explanation.id,
            Explanation.scores,
        )
        .join(Page, Page.id == Explanation.page_id)
        .where(Explanation.run_id == run.id)
        .order_by(Page.name, Explanation.id)
    ).all()
    barred = unratable_in(session, [run]).barred
    metrics = list(dict.fromkeys(metric for row in rows for metric in row.scores))
    return write_run_csv(
        ["page", "target", "method", "layer", "correct", "ratable", *metrics],
        ([*row[:-2], row.id not in barred, *map(row.scores.get, metrics)] for row in rows),
        unfinished=unfinished,
    )
