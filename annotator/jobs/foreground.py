"""Does a job in this process, with a progress bar in the terminal."""

import threading
import time

from annotator.errors import UserError
from annotator.home import Home
from annotator.jobs.operations import progress_of, stop_job
from annotator.jobs.steps import claim_step
from annotator.jobs.tables import Job
from annotator.terminal import progress_bar


def run_job(home: Home, job: Job) -> None:
    """Take steps until the committed `job` ends; workers may share them. Ctrl-C cancels it."""
    ended = threading.Event()
    watcher = threading.Thread(target=_show_progress, args=(home, job, ended), daemon=True)
    watcher.start()
    try:
        while (job := _reload(home, job)).state == "running":
            if work := claim_step(home, job.id):
                work.perform()
            else:
                time.sleep(0.1)
    except KeyboardInterrupt:
        with home.session() as session:
            stop_job(session, session.get_one(Job, job.id))
            session.commit()
    finally:
        ended.set()
        watcher.join()
    if (job := _reload(home, job)).state != "done":
        raise UserError(job.error or f"Cancelled. To go on: blindmark job resume {job.id}")


def _reload(home: Home, job: Job) -> Job:
    with home.session() as session:
        return session.get_one(Job, job.id)


def _show_progress(home: Home, job: Job, ended: threading.Event) -> None:
    with progress_bar(job.title) as report:
        last = False
        while not last:
            last = ended.wait(0.25)
            with home.session() as session:
                report(progress_of(session, job).fraction)
