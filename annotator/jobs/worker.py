"""A worker process: takes steps from Huey's queue, and refills the queue from the database."""

import logging
import threading
import time

from huey import Huey, PostgresHuey, SqliteHuey
from sqlalchemy import ColumnElement

from annotator.core.home import Home
from annotator.jobs.steps import claim_step, jobs_with_free_steps

POLL_SECONDS = 0.3

log = logging.getLogger(__name__)


def _open_queue(home: Home) -> Huey:
    if home.engine.dialect.name == "sqlite":
        return SqliteHuey("blindmark", filename=str(home.root / "queue.db"), results=False)
    dsn = home.engine.url.set(drivername="postgresql").render_as_string(hide_password=False)
    with home.engine.begin() as connection:
        # Workers that start together would otherwise race to create the queue's tables.
        connection.exec_driver_sql("LOCK TABLE alembic_version IN EXCLUSIVE MODE")
        return PostgresHuey("blindmark", dsn=dsn, results=False)


def work(home: Home, *which: ColumnElement[bool]) -> None:
    """Work on such jobs until the process is told to stop. A step cut short is retaken."""
    queue = _open_queue(home)

    def advance(job_id: int) -> None:
        if step := claim_step(home, job_id):
            # Going to the back of the queue first lets idle workers join in, and jobs take turns.
            enqueue(job_id)
            step.perform()

    enqueue = queue.task()(advance)

    def refill() -> None:
        # Huey forgets a task once it is taken, so the database says what is left.
        while True:
            try:
                queued = {task.args[0] for task in queue.pending()}
                with home.session() as session:
                    waiting = jobs_with_free_steps(session, *which)
                for job_id in set(waiting) - queued:
                    enqueue(job_id)
            except Exception:  # Whatever took the database away, it may come back.
                log.exception("Cannot look for work")
                time.sleep(5)
            time.sleep(POLL_SECONDS)

    threading.Thread(target=refill, daemon=True).start()
    queue.create_consumer(periodic=False, max_delay=POLL_SECONDS, shutdown_timeout=1).run()
