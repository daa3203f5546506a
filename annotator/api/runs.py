"""A run, from Python."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from sqlalchemy.orm import Session

from annotator.api.calls import Connection
from annotator.api.frames import frame_of
from annotator.api.language import speaking
from annotator.api.reports import Report
from annotator.core.errors import NotFoundError
from annotator.core.home import home_of
from annotator.erasure.deleting import start_deletion
from annotator.jobs.foreground import complete
from annotator.runs import tables
from annotator.runs.export import scores_csv
from annotator.runs.operations import count_explanations, finished_pages, unfinished_pages
from annotator.runs.reports import log_export, run_report
from assessment.language import current_language
from assessment.language import gettext as _

if TYPE_CHECKING:
    from pandas import DataFrame


class Run:
    """A set of explanations. `Blindmark.add_explanations` and `Blindmark.run` return one."""

    def __init__(self, connection: Connection, run: tables.Run) -> None:
        self._connection = connection
        self.id: int = run.id
        self.name: str = run.name
        self.kind: str = run.kind
        self.collection: str = run.collection.name

    @contextmanager
    def _stored(self) -> Iterator[tuple[Session, tables.Run]]:
        with self._connection.call() as session:
            run = session.get(tables.Run, self.id)
            if run is None or run.deleted:
                raise NotFoundError(
                    _("The run “%(name)s” was deleted or replaced.", name=self.name)
                )
            yield session, run

    def scores(self) -> "DataFrame":
        """A row for each explanation, as `blindmark run export` writes."""
        with self._stored() as (session, run):
            log_export(session, run)
            return frame_of(scores_csv(session, run))

    def report(self, language: str | None = None) -> Report:
        """The tables of `blindmark run show`, by default in English or as `speaking` says."""
        language = language or current_language()
        with self._stored() as (session, run), speaking(language):
            report = run_report(session, run, site=home_of(session).address, whole=True)
            raw = report.raw()
            log_export(session, run)
        return Report(replace(report, raw=lambda: raw), language)

    def delete(self) -> None:
        """Refused while a study uses it. Its pages stay."""
        with self._stored() as (session, run):
            complete(session, start_deletion(session, run), quietly=True)

    def __repr__(self) -> str:
        try:
            with self._stored() as (session, run):
                pages, count = finished_pages(session, run), count_explanations(session, run)
                planned = pages + unfinished_pages(session, run)
        except NotFoundError:
            return f"<Run {self.id} “{self.name}”: deleted>"
        lacking = f", out of {planned}" if planned > pages else ""
        return f"<Run {self.id} “{self.name}”: {count} explanations of {pages} pages{lacking}>"
