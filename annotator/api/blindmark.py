"""A home, from Python."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from sqlalchemy import select

from annotator.api import serving
from annotator.api.calls import Connection, warn
from annotator.api.new_runs import RunMaker
from annotator.api.pages import existing_paths, page_cases
from annotator.api.plain import Design, Each, name_from, settings_from
from annotator.api.runs import Run
from annotator.api.studies import Invited, Study
from annotator.classification.bringing import bring_pages
from annotator.core.errors import UserError
from annotator.core.terminal import usual_home
from annotator.pages.importing import import_paths
from annotator.pages.operations import find_collection, pages_of
from annotator.runs.operations import all_runs, find_run
from annotator.studies import tables
from annotator.studies.kinds import lifecycle
from annotator.studies.opening import open_study
from annotator.studies.operations import find_study, settle
from annotator.studies.owners import owners_named
from annotator.studies.study_files import create_from_settings, made_from_settings
from assessment.language import gettext as _


class Blindmark(RunMaker):
    """The home in this folder, which is made if need be. By default it is the commands' home.

    Other processes, such as a server, may use the home meanwhile. `with` is optional.
    """

    def __init__(
        self, home: str | os.PathLike[str] | None = None, *, database_url: str | None = None
    ) -> None:
        url = os.environ.get("BLINDMARK_DATABASE_URL") if database_url is None else database_url
        super().__init__(Connection(Path(home) if home else usual_home(), url))
        self._server: serving.Server | None = None
        self.home: Path = self._connection.home.root

    def import_files(
        self,
        collection: str,
        *paths: str | os.PathLike[str],
        encoding: str | None = None,
        languages: str | None = None,
        ocr: bool = True,
    ) -> list[str]:
        """As `blindmark import`: scans and PDFs with their word files, in folders or zips too.

        Returns the names of all the collection's pages. A file that is not taken gets a warning.
        """
        found = existing_paths(paths)
        with self._connection.call() as session:
            name = name_from(collection, "collection")
            summary = import_paths(
                session, found, name, encoding=encoding, languages=languages, use_ocr=ocr
            )
            skips = [_("Not taken: %(reason)s", reason=skip.reason) for skip in summary.skips]
            if not (summary.added or summary.present or summary.updated):
                raise UserError(" ".join([_("There is no page to import."), *skips[:3]]))
            for note in [*skips, *summary.notes, *(skip.reason for skip in summary.unused)]:
                warn(note)
            return [page.name for page in pages_of(session, find_collection(session, name))]

    def add_pages(
        self, collection: str, images: Each, *, names: Each = None, words: Each = None
    ) -> list[str]:
        """Add images to a collection, and return the pages' names. A repeat changes nothing.

        `words` holds for each page a list of (text, [left, top, right, bottom]), in pixels, or
        a DataFrame with those five columns.
        """
        with self._connection.call() as session:
            cases = page_cases(images, names, words)
            return bring_pages(session, cases, collection=name_from(collection, "collection"))

    def create_study(
        self, design: Design, *, open: bool = False, owners: Sequence[str] = ()
    ) -> Study:
        """Make a study from a study file's settings, or its path. `open` also opens a draft.

        The same settings again return the same study, with its links and judgments. `owners` are
        needed if there are several organisers.
        """
        settings = settings_from(design)
        with self._connection.call() as session:
            invited: Invited = ()
            if (study := made_from_settings(session, settings)) is None:
                named = [owners] if isinstance(owners, str) else owners
                chosen = owners_named(session, named, option="owners=[…]")
                study, invited = create_from_settings(session, settings, owners=chosen)
                session.commit()
                for warning in lifecycle(study.kind).warnings(session, study):
                    warn(warning)
            settle(session, study)
            if open and study.state == "draft":
                open_study(session, study)
            return Study(self._connection, study, invited)

    def study(self, title: str | int) -> Study:
        """The study with this title or number."""
        with self._connection.call() as session:
            by_number = session.get(tables.Study, title) if isinstance(title, int) else None
            return Study(self._connection, by_number or find_study(session, str(title)))

    def studies(self) -> list[Study]:
        with self._connection.call() as session:
            found = session.scalars(select(tables.Study).order_by(tables.Study.id))
            return [Study(self._connection, study) for study in found]

    def run(self, name: str | int) -> Run:
        """The run with this name or number."""
        with self._connection.call() as session:
            return Run(self._connection, find_run(session, name))

    def runs(self) -> list[Run]:
        with self._connection.call() as session:
            return [Run(self._connection, run) for run, _pages in reversed(all_runs(session))]

    def serve(self, port: int | None = None, *, host: str = "127.0.0.1") -> serving.Server:
        """Serve the home in the background, until `close` or the end of this process.

        The port is by default the one that the links name, at first 8000. The host 0.0.0.0 admits
        your network. A second call returns the server that is running.
        """
        self._server = serving.serve(self._connection, host, port)
        return self._server

    def close(self) -> None:
        """Stop serving, and let go of the database."""
        if self._server:
            self._server.stop()
        self._connection.home.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Blindmark({str(self.home)!r})"
