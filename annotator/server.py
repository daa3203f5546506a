"""Serves a home with Granian, beside a local worker."""

import multiprocessing
import os
import socket
import threading
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import TYPE_CHECKING

import click

from annotator.accounts.operations import has_organiser, setup_token
from annotator.errors import UserError
from annotator.home import Home
from annotator.terminal import pass_home

if TYPE_CHECKING:
    from flask import Flask

# Python runs one at a time; the others wait for the disk or draw a report meanwhile.
THREADS = 6

port_option = click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 admits your network.")
@port_option
@click.option("--worker/--no-worker", default=True, help="Also do background jobs here.")
@pass_home
def serve(home: Home, host: str, port: int, worker: bool) -> None:
    """Serve the pages, with a local worker.

    The first start prints a one-time link that makes the first organiser.
    """
    address = os.environ.get("BLINDMARK_URL")
    claim_address(home, host, port)
    with home.session() as session:
        first_start = not has_organiser(session)
    lines = [f"Blindmark is serving {home.root} at {home.address}"]
    if first_start:
        lines.append(f"Make the first organiser: {home.address}/setup/{setup_token(home)}")
    announce = partial(click.echo, "\n".join(lines))
    run_server(home, host, port, public_url=address, worker=worker, on_ready=announce)


def claim_address(home: Home, host: str, port: int) -> None:
    """Make sure that the port is free: Granian would silently share it with another server."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno) if (error.errno or 0) > 0 else error.strerror
        raise UserError(f"Cannot listen on {host}:{port}: {cause}. Try another --port.") from None
    name = socket.gethostname() if host in {"0.0.0.0", "::"} else host
    home.remember_address(f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}")


def run_server(
    home: Home,
    host: str,
    port: int,
    *,
    public_url: str | None,
    worker: bool,
    on_ready: Callable[[], object],
) -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    from annotator.web.protections import parse_public_url

    parse_public_url(public_url)
    home.close()  # A connection must not cross a fork.
    host = socket.getaddrinfo(host, port, socket.AF_INET6 if ":" in host else socket.AF_INET)[0][4][
        0
    ]
    if worker:
        start = partial(_start_worker, home.root, home.database_url)
        threading.Thread(target=_keep_alive, args=(start(), start), daemon=True).start()
    threading.Thread(target=_await_listening, args=(host, port, on_ready), daemon=True).start()
    Granian(
        "blindmark",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        blocking_threads=THREADS,
        log_level=LogLevels.error,
        respawn_failed_workers=True,
        workers_kill_timeout=2,
    ).serve(
        target_loader=partial(_load_app, home.root, home.database_url, public_url),
        wrap_loader=False,
    )


def _await_listening(host: str, port: int, on_ready: Callable[[], object]) -> None:
    while True:
        time.sleep(0.05)
        try:
            socket.create_connection(({"0.0.0.0": "127.0.0.1"}.get(host, host), port)).close()
        except OSError:
            continue
        on_ready()
        return


def _load_app(root: Path, database_url: str | None, public_url: str | None) -> "Flask":
    from annotator.app import create_app

    _exit_with_parent()
    return create_app(Home(root, database_url), public_url)


def _start_worker(root: Path, database_url: str | None) -> BaseProcess:
    process = multiprocessing.get_context("spawn").Process(
        target=_work, args=(root, database_url), daemon=True
    )
    process.start()
    return process


def _keep_alive(process: BaseProcess, start: Callable[[], BaseProcess]) -> None:
    """Replace a worker that was killed, as one is when a model needs too much memory."""
    while True:
        process.join()
        time.sleep(1)
        if process.exitcode == 0 or not threading.main_thread().is_alive():
            return
        process = start()


def _work(root: Path, database_url: str | None) -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # People's saves come before a run's.
    from annotator.jobs.worker import work

    _exit_with_parent()
    work(Home(root, database_url))


def _exit_with_parent() -> None:
    """A server that is killed outright must leave nothing behind that holds its port."""

    def watch(parent: BaseProcess) -> None:
        parent.join()
        os._exit(1)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=watch, args=(parent,), daemon=True).start()
