"""The processes in which `pdf_page` runs. One that crashes or overruns its time is replaced."""

import json
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from annotator.formats import pdf_page

Answer = tuple[dict[str, Any], bytes]


class _Process:
    def __init__(self) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", pdf_page.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._is_late = False

    def ask(self, request: Sequence[object], seconds: float) -> Answer:
        """After any error, the process is gone."""
        self._is_late = False
        timer = threading.Timer(seconds, self._interrupt)
        timer.start()
        try:
            return self._exchange(request)
        except (OSError, ValueError):
            self.end()
            raise (TimeoutError if self._is_late else ChildProcessError) from None
        except BaseException:
            self.end()
            raise
        finally:
            timer.cancel()

    def _exchange(self, request: Sequence[object]) -> Answer:
        requests, answers = self._child.stdin, self._child.stdout
        assert requests
        assert answers
        requests.write(json.dumps(request).encode() + b"\n")
        requests.flush()
        said, length = json.loads(answers.readline())
        if len(data := answers.read(length)) < length:
            raise ChildProcessError
        return said, data

    def _interrupt(self) -> None:
        self._is_late = True
        self._child.kill()

    def end(self) -> None:
        with suppress(BrokenPipeError), self._child:
            self._child.kill()
        self._child.wait()


_idle: ContextVar[list[_Process] | None] = ContextVar("idle PDF processes", default=None)


@contextmanager
def kept_running() -> Iterator[None]:
    """In this context and its copies a process serves page after page, for it starts slowly."""
    idle: list[_Process] = []
    _idle.set(idle)
    try:
        yield
    finally:
        _idle.set(None)
        for process in idle:
            process.end()


def ask(request: Sequence[object], *, seconds: float) -> Answer:
    """Raises `TimeoutError`, or `ChildProcessError` if a new process fails on the request."""
    idle = _idle.get()
    if idle is None:
        with kept_running():
            return ask(request, seconds=seconds)
    # With none idle, start one. The failure of a used one may be an earlier page's doing.
    with suppress(IndexError, ChildProcessError):
        return _ask_and_keep(idle.pop(), request, seconds, idle)
    return _ask_and_keep(_Process(), request, seconds, idle)


def _ask_and_keep(
    process: _Process, request: Sequence[object], seconds: float, idle: list[_Process]
) -> Answer:
    answer = process.ask(request, seconds)
    idle.append(process)
    return answer
