"""Removes the bytes that deleted rows leave in the home."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from sqlalchemy.orm import Session

from annotator.core.home import Home
from annotator.erasure import scrubbing
from annotator.jobs.operations import start_job
from annotator.jobs.params import JobParams
from annotator.jobs.steps import Work
from annotator.jobs.tables import Job
from annotator.jobs.turns import BULK_SHARE
from annotator.jobs.uploads import forget_old
from assessment.language import gettext as _


class Clearing(JobParams):
    collection_id: int | None = None
    run_id: int | None = None


def start_clearing(session: Session, **what: int) -> Job:
    """A job that deletes a collection or a run, if it is given one's id, and then wipes."""
    title = _("Clearing away what was deleted")
    return start_job(
        session, "deletion", title=title, params=Clearing.model_validate(what), binding=True
    )


def wipe(home: Home, report: Callable[[float], None] = lambda _fraction: None) -> None:
    """Waits for whoever is still reading the database as it was, such as a backup."""
    home.holds.release()
    home.holds.release_abandoned()
    forget_old(home)
    with home.lock():
        if home.kept_reports.exists():
            shutil.rmtree(home.kept_reports)
    for copy in home.root.glob("blindmark.db.schema-*"):
        copy.unlink(missing_ok=True)
    if home.engine.dialect.name == "sqlite":
        _scrub(Path(str(home.engine.url.database)), report)


def wipe_and_finish(work: Work) -> None:
    """The end of every job that deletes."""

    def report(fraction: float) -> None:
        work.report(BULK_SHARE + (1 - BULK_SHARE) * fraction)
        work.heed_deadline()

    wipe(work.home, report)
    with work.finish():
        pass


def _scrub(database: Path, report: Callable[[float], None]) -> None:
    # In a process of its own, since closing a file ends every lock that the process has on it.
    command = [sys.executable, "-I", "-S", scrubbing.__file__, str(database)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout
        assert process.stderr
        try:
            for line in process.stdout:
                report(float(line))
        except BaseException:
            process.kill()
            raise
        if process.wait():
            cause = process.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise OSError(f"{database}: {cause}")
