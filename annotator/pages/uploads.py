"""Files that a browser sends one by one, kept in a folder until a form names its token."""

import re
import shutil
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import IO

from annotator.errors import UserError
from annotator.home import Home
from annotator.pages.folders import is_litter, tidy_name
from assessment.language import gettext as _

_KEPT_SECONDS = 7 * 24 * 3600


def receive(home: Home, token: str, name: str, content: IO[bytes]) -> None:
    """Keep one file under its path inside what was dropped."""
    folder, name = _folder(home, token), tidy_name(name)
    if not name or re.search(r"[\x00-\x1f]|(^|/)[A-Za-z]:", name):
        raise UserError(_("A file's name is empty or holds a forbidden character. Rename it."))
    if is_litter(name):
        return
    if not folder.exists():
        _forget_old(folder.parent)
    # Until it is whole, the file has a name that counts as litter.
    path = folder / name
    partial = path.with_name(f".{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            shutil.copyfileobj(content, file, 2**20)
        partial.replace(path)
    except OSError as error:
        message = _("%(name)s could not be kept: %(cause)s.", name=name, cause=error.strerror)
        raise UserError(message) from None


def staged(home: Home, token: str) -> list[Path]:
    """The files and folders that were dropped, ready for `folders.gather`."""
    paths = sorted(_folder(home, token).glob("[!.]*"))
    if not paths:
        raise UserError(_("No files have arrived, or they were kept too long. Drop them again."))
    return paths


def kept(home: Home, token: str) -> list[str]:
    """The files' names, the rarest kinds first: a table comes before its thousand images."""
    folder = _folder(home, token)
    paths = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    paths = [path for path in paths if not is_litter(path.as_posix())]
    counts = Counter(path.suffix for path in paths)
    return [path.as_posix() for path in sorted(paths, key=lambda path: (counts[path.suffix], path))]


def remove(home: Home, token: str, name: str) -> None:
    """Remove one file, and the folders that held nothing else."""
    if name not in kept(home, token):
        return
    folder = _folder(home, token)
    (folder / name).unlink(missing_ok=True)
    with suppress(OSError):
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()


def discard(home: Home, token: str) -> None:
    shutil.rmtree(_folder(home, token), ignore_errors=True)


def _folder(home: Home, token: str) -> Path:
    if not re.fullmatch(r"[0-9a-f]{32}", token):
        raise UserError(_("Choose some files first."))
    return home.uploads / token


def _forget_old(root: Path) -> None:
    for folder in root.glob("*"):
        if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
