"""A real server, a real browser and an HTTP visitor on loopback, for benchmarks and tests."""

import http.client
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import Browser, sync_playwright

HOST = "127.0.0.1"
BLINDMARK = (sys.executable, "-m", "annotator")
#: An environment in which a benchmark cannot reach the developer's own database.
OWN_HOME = {**os.environ, "BLINDMARK_DATABASE_URL": "", "BLINDMARK_URL": ""}


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        port: int = listener.getsockname()[1]
        return port


class Server:
    """`blindmark serve` with `options`, in a process group of its own."""

    first_page = "/healthz"

    def __init__(
        self,
        home: Path,
        *options: str,
        command: tuple[str, ...] = (*BLINDMARK, "serve"),
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.port = free_port()
        self.url = f"http://{HOST}:{self.port}"
        self.log = home.with_name(f"server-{self.port}.log")
        self._command = [*command, "--home", str(home), "--port", str(self.port), *options]
        self._env = {**os.environ, **(env or {})}

    def start(self, patience: float = 60) -> Self:
        started = time.perf_counter()
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command,
                cwd=self.log.parent,
                env=self._env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        while self.process.poll() is None and time.perf_counter() < started + patience:
            with suppress(OSError, http.client.HTTPException), Visitor(self.url) as visitor:
                visitor.send("GET", self.first_page)
                self.start_seconds = time.perf_counter() - started
                return self
            time.sleep(0.02)
        self.kill()
        raise RuntimeError(f"The server did not start:\n{self.log.read_text()}")

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_error: object) -> None:
        self.kill()


class RefusedError(Exception):
    def __init__(self, status: int, body: bytes) -> None:
        super().__init__(f"{status}: {body[:300]!r}")
        self.status = status


class Visitor:
    """One person's connection, cookie and CSRF token. It follows redirects, as a browser does."""

    def __init__(self, url: str) -> None:
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
        self.cookie = self.csrf = self.path = ""
        self.headers: dict[str, str] = {}

    def send(self, method: str, path: str, body: bytes | None = None, kind: str = "") -> bytes:
        headers = {"Cookie": self.cookie, "X-CSRFToken": self.csrf, "Content-Type": kind}
        headers |= self.headers
        try:
            self.connection.request(method, path, body, {k: v for k, v in headers.items() if v})
            response = self.connection.getresponse()
            content = response.read()
        except (OSError, http.client.HTTPException):
            self.connection.close()
            raise
        self.cookie = response.headers.get("Set-Cookie", self.cookie).partition(";")[0]
        if response.status >= 400:
            raise RefusedError(response.status, content)
        if response.status >= 300:
            return self.send("GET", response.headers["Location"])
        self.path = path  # where the redirects ended
        if found := re.search(rb'name="csrf-token" content="([^"]+)"', content[:1000]):
            self.csrf = found[1].decode()
        return content

    def submit(self, path: str, **form: str) -> bytes:
        """Open a page and send its form: a personal link, or the sign-in page."""
        self.send("GET", path)
        kind = "application/x-www-form-urlencoded"
        return self.send("POST", path, urlencode(form).encode(), kind)

    def post_json(self, path: str, value: object) -> Any:
        return json.loads(self.send("POST", path, json.dumps(value).encode(), "application/json"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.connection.close()


def installed_chromium() -> str | None:
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    """The system's Chromium, or else Playwright's own, able to reach loopback only."""
    flags = [
        "--disable-quic",
        "--no-proxy-server",
        f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=installed_chromium(), args=flags)
        try:
            yield browser
        finally:
            browser.close()


def installed_firefox() -> str | None:
    names = (os.environ.get("FIREFOX", "firefox-esr"), "firefox")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def firefox() -> Iterator[Browser]:
    """The system's Firefox, through WebDriver BiDi. It can look up no name."""
    with sync_playwright() as playwright:
        browser = playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=installed_firefox(),
            firefox_user_prefs={"network.dns.disabled": True, "network.proxy.type": 0},
        )
        try:
            yield browser
        finally:
            browser.close()
