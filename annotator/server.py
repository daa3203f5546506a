"""Serves a home with Granian, beside a local worker."""

import gc
import multiprocessing
import os
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import TYPE_CHECKING

import click
from sqlalchemy.exc import DBAPIError

from annotator.accounts.operations import has_organiser, setup_token
from annotator.core.addresses import public_address
from annotator.core.errors import UserError
from annotator.core.home import Home
from annotator.core.terminal import pass_home
from annotator.jobs.kinds import URGENT
from annotator.jobs.steps import claim_step, jobs_with_free_steps
from annotator.jobs.tables import Job
from assessment.language import gettext as _

if TYPE_CHECKING:
    from flask import Flask

# Python runs one at a time, so more threads only lengthen the queue for SQLite's lock, and fewer
# would let an upload and a report hold up the saves.
THREADS = 4
_URGENT_AT_ONCE = 3
_IS_URGENT = Job.kind.in_(URGENT)
EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}

port_option = click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 admits your network.")
@port_option
@click.option("--worker/--no-worker", default=True, help="Also import, train and explain here.")
@pass_home
def serve(home: Home, host: str, port: int, worker: bool) -> None:
    """Serve the pages, with a local worker.

    The first start prints a one-time link that makes the first organiser.
    """
    run_server(home, host, port, worker=worker, on_ready=partial(_announce, home))


def _announce(home: Home) -> None:
    lines = [f"Blindmark is serving {home.root} at {home.address}"]
    with home.session() as session:
        if not has_organiser(session):
            lines.append(f"Make the first organiser: {home.address}/setup/{setup_token(home)}")
    click.echo("\n".join(lines))


@contextmanager
def reserved_address(host: str, port: int) -> Iterator[str]:
    """The IP address of `host`, if the port is free. Granian would silently share a taken one.

    It listens only a moment after this look. The UDP port of the same number, which is bound but
    never read, keeps a second server out meanwhile, and the system frees it however we end.
    """
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with ExitStack() as stack:
        try:
            address = socket.getaddrinfo(host, port, family)[0][4]
            stack.enter_context(socket.socket(family, socket.SOCK_DGRAM)).bind(address)
            socket.create_server(address, family=family).close()
        except OSError as error:
            cause = (error.strerror or "").partition(" (")[0]
            failure = _(
                "Cannot listen on %(host)s:%(port)s: %(cause)s.", host=host, port=port, cause=cause
            )
            raise UserError(failure + " " + _("See --port.")) from None
        yield str(address[0])


def run_server(
    home: Home, host: str, port: int, *, worker: bool, on_ready: Callable[[], object]
) -> None:
    with reserved_address(host, port) as address:
        _serve(home, host, address, port, worker=worker, on_ready=on_ready)


def _serve(
    home: Home, host: str, address: str, port: int, *, worker: bool, on_ready: Callable[[], object]
) -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    name = socket.gethostname() if host in EVERY_ADDRESS else host
    local_url = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
    home.remember_address(public_address().geturl() or local_url)

    def accompany() -> None:
        _await_listening(EVERY_ADDRESS.get(address, address), port)
        on_ready()
        threading.Thread(target=_forget_old_uploads, args=(home,), daemon=True).start()
        threading.Thread(target=_start_learning_when_needed, args=(home,), daemon=True).start()
        _start_workers_when_needed(home, worker=worker)

    threading.Thread(target=accompany, daemon=True).start()
    Granian(
        "blindmark",
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        blocking_threads=THREADS,
        log_level=LogLevels.error,
        respawn_failed_workers=True,
        workers_kill_timeout=2,
    ).serve(target_loader=partial(_load_app, home.root, home.database_url), wrap_loader=False)


def _forget_old_uploads(home: Home) -> None:
    time.sleep(60)  # Not while the server starts.
    from annotator.jobs.uploads import forget_old

    while True:
        with suppress(DBAPIError, OSError):
            forget_old(home)
        time.sleep(3600)


def _await_listening(address: str, port: int) -> None:
    while True:
        time.sleep(0.05)
        with suppress(OSError), socket.create_connection((address, port)):
            return


def _load_app(root: Path, database_url: str | None) -> "Flask":
    from annotator.app import create_app

    app = create_app(_open_for_good(root, database_url))
    # What is loaded by now stays for good, so no collection need pause a save to look at it.
    gc.freeze()
    # Short pauses, where a command prefers few. Yet one, not dozens, in the save of a long table.
    gc.set_threshold(20_000)
    return app


def _start_workers_when_needed(home: Home, *, worker: bool) -> None:
    """The worker starts with the first job, and again if it is killed, as for lack of memory.

    Each urgent job gets a process of its own.
    """
    spawn, place = multiprocessing.get_context("spawn"), (home.root, home.database_url)
    processes: dict[int | None, BaseProcess] = {}
    while True:
        time.sleep(0.3)
        processes = {job: process for job, process in processes.items() if process.is_alive()}
        wanted: list[int | None] = []
        with suppress(DBAPIError), home.session() as session:
            if worker and None not in processes and jobs_with_free_steps(session, ~_IS_URGENT):
                wanted.append(None)
            room = _URGENT_AT_ONCE - len(processes.keys() - {None})
            wanted += jobs_with_free_steps(session, _IS_URGENT)[:room]
        for job_id in set(wanted).difference(processes):
            processes[job_id] = spawn.Process(target=_work, args=(*place, job_id), daemon=True)
            processes[job_id].start()


def _work(root: Path, database_url: str | None, urgent_job: int | None) -> None:
    home = _open_for_good(root, database_url)
    if urgent_job:
        # A collection of a large sample's objects would fall inside a turn at the database.
        gc.set_threshold(700, 10, 10**6)
        with home:
            if step := claim_step(home, urgent_job):
                step.perform()
        return
    from annotator.jobs.worker import work

    if hasattr(os, "nice"):
        os.nice(10)  # People's saves come before a run's.
    work(home, ~_IS_URGENT)


def _start_learning_when_needed(home: Home) -> None:
    """Drafts are learned in a process of their own, which ends when nobody works."""
    from annotator.annotation.learning_process import activity

    spawn, seen = multiprocessing.get_context("spawn"), None
    while True:
        with suppress(DBAPIError):
            with home.session() as session:
                latest = activity(session)
            if latest not in {None, seen}:
                seen = latest
                process = spawn.Process(target=_learn, args=(home.root, home.database_url))
                process.daemon = True
                process.start()
                process.join()
        time.sleep(1)


def _learn(root: Path, database_url: str | None) -> None:
    from annotator.annotation.learning_process import keep_learning

    keep_learning(_open_for_good(root, database_url))


def _open_for_good(root: Path, database_url: str | None) -> Home:
    """The home of a process that the server started, and will end."""
    _exit_with_parent()
    home = Home(root, database_url)
    tempfile.tempdir = str(home.scratch.folder())
    return home


def _exit_with_parent() -> None:
    """A server that is killed outright must leave nothing behind that holds its port."""

    def watch(parent: BaseProcess) -> None:
        parent.join()
        os._exit(1)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=watch, args=(parent,), daemon=True).start()
