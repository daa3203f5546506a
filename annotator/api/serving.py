"""`blindmark serve` in a process of its own, which leaves the caller free and ends with it."""

import atexit
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from annotator.accounts.operations import has_organiser, setup_token
from annotator.api.calls import Connection
from annotator.core.addresses import public_address
from annotator.core.errors import UserError
from assessment.language import N_, current_language
from assessment.language import gettext as _

# Its standard input ends when the caller does, even one that is killed, as a kernel is.
_PROGRAM = """
import os, signal, sys, threading
def watch():
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
threading.Thread(target=watch, daemon=True).start()
from annotator.cli import main
main(sys.argv[1:], "blindmark")
"""
_STOP_SECONDS = 10

# By home, so that a cell which is run again finds the server that it started.
_servers: dict[Path, "Server"] = {}
_starting = threading.Lock()


class Server:
    """A home that is being served. `Blindmark.serve` returns one."""

    def __init__(self, connection: Connection, host: str, port: int) -> None:
        self._connection, self._place, home = connection, (host, port), connection.home
        options = ["--home", str(home.root), "--host", host, "--port", str(port)]
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            # With -P, no file of the caller's folder can pass for a library.
            [sys.executable, "-P", "-c", _PROGRAM, "serve", *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env={
                **os.environ,
                "BLINDMARK_DATABASE_URL": home.database_url or "",
                "BLINDMARK_LANGUAGE": current_language(),
            },
            # Interrupting a cell signals the kernel's whole group.
            start_new_session=True,
        )
        try:
            self._await_start()
        except BaseException:
            self.stop()
            raise
        atexit.register(self.stop)
        self.url: str = home.address

    def _await_start(self) -> None:
        """It prints its first line once it listens."""
        output = self._process.stdout
        if not (output and output.readline()):
            self._process.wait()
            self._errors.seek(0)
            cause = self._errors.read().decode(errors="replace").strip().removeprefix("Error: ")
            raise UserError(cause.replace(_("See --port."), _(_IF_TAKEN)))
        threading.Thread(target=_drain, args=(os.dup(output.fileno()),), daemon=True).start()

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    @property
    def setup_link(self) -> str | None:
        """Makes the first organiser, who signs in to the pages. None once there is one."""
        with self._connection.call() as session:
            is_set_up = has_organiser(session)
        return None if is_set_up else f"{self.url}/setup/{setup_token(self._connection.home)}"

    def wait(self) -> None:
        """Keep a script going for as long as the server does. Ctrl-C stops both."""
        with suppress(KeyboardInterrupt):
            self._process.wait()
        self.stop()

    def stop(self) -> None:
        atexit.unregister(self.stop)
        self._process.send_signal(signal.SIGTERM)
        try:
            self._process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        for file in filter(None, (self._process.stdin, self._process.stdout, self._errors)):
            file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<Server at {self.url}{'' if self.is_running else ', stopped'}>"


_IF_TAKEN = N_(
    "If this home is being served there, its links work already. If not, give another port."
)


def _drain(descriptor: int) -> None:
    """A full pipe would halt the server."""
    with open(descriptor, "rb", buffering=0) as output:
        while output.read(4096):
            pass


def serve(connection: Connection, host: str, port: int | None) -> Server:
    home = connection.home
    with _starting:
        running = _servers.get(home.root)
        if running and running.is_running and running._place == (host, port or running._place[1]):
            return running
        if running:
            running.stop()
        # A public address is a proxy's, whose port is not ours.
        port = port or (not public_address().geturl() and urlsplit(home.address).port) or 8000
        _servers[home.root] = Server(connection, host, port)
        return _servers[home.root]
