"""Computes a large report in a process of its own, one at a time.

In the web process it would hold the interpreter's lock, for which every save waits many times.
"""

import gc
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from multiprocessing.connection import Connection
from typing import TypeVar

from annotator.core.errors import USER_ERRORS, ConflictError, UserError
from annotator.translations import speaking
from assessment.language import current_language
from assessment.language import gettext as _

Result = TypeVar("Result")
_turn = threading.Lock()
_stays = ContextVar("stays", default=False)


@contextmanager
def in_this_process() -> Iterator[None]:
    """For someone's own script, where no save waits. A new process would run the script again."""
    token = _stays.set(True)
    try:
        yield
    finally:
        _stays.reset(token)


def compute_apart(task: Callable[[], Result]) -> Result:
    """The task and its result must be picklable. It writes in the request's language."""
    if _stays.get():
        return task()
    # Requests that waited for their turn would use up the server's few threads.
    if not _turn.acquire(blocking=False):
        raise ConflictError(_("Another large report is being computed. Try again in a moment."))
    try:
        return _in_child(task)
    finally:
        _turn.release()


def _in_child(task: Callable[[], Result]) -> Result:
    spawn = multiprocessing.get_context("spawn")
    receiver, sender = spawn.Pipe(duplex=False)
    process = spawn.Process(target=_work, args=(task, sender, current_language()), daemon=True)
    with receiver:
        with sender:
            process.start()
        try:
            outcome: Result | Exception = receiver.recv()
        except EOFError:
            raise UserError(
                _("The report was cut off, perhaps for lack of memory. Try the command line.")
            ) from None
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _work(task: Callable[[], object], sender: Connection, language: str) -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    gc.disable()  # Millions of records without cycles, in a process that is about to end.
    with speaking(language):
        try:
            sender.send(task())
        except USER_ERRORS as error:
            sender.send(error)
