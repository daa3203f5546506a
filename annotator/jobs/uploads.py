"""Files that a browser sends one by one, kept in a folder until a form names its token."""

import re
import shutil
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import IO

from sqlalchemy import select

from annotator.core.errors import UserError
from annotator.core.home import Home
from annotator.formats.folders import is_litter, tidy_name
from annotator.jobs.operations import forget_jobs, reads_upload
from annotator.jobs.tables import Job
from assessment.language import gettext as _

_KEPT_SECONDS = 24 * 3600


def receive(home: Home, token: str, name: str, content: IO[bytes]) -> None:
    """Keep one file under its path inside what was dropped."""
    folder, name = _folder(home, token), tidy_name(name)
    if not name or re.search(r"[\x00-\x1f]|(^|/)[A-Za-z]:", name):
        raise UserError(_("A file's name is empty or holds a forbidden character. Rename it."))
    if is_litter(name):
        return
    if not folder.exists():
        forget_old(home)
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


def preview_picture(home: Home, token: str, number: int) -> Path:
    """It lies among the upload's litter, and so goes with the upload."""
    return _folder(home, token) / f".preview-{number}.jpg"


def discard(home: Home, token: str) -> None:
    shutil.rmtree(_folder(home, token), ignore_errors=True)


def _folder(home: Home, token: str) -> Path:
    if not re.fullmatch(r"[0-9a-f]{32}", token):
        raise UserError(_("Choose some files first."))
    return home.uploads / token


def forget_old(home: Home) -> None:
    """Remove the uploads that have lain for a day, unless an unfinished job reads them."""
    for folder in home.uploads.glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                forget_unless_read(home, folder.name)


def forget_unless_read(home: Home, token: str) -> None:
    """A preview goes with its files."""
    with home.session() as session:
        jobs = session.scalars(select(Job).where(reads_upload(token))).all()
        if all(job.state == "done" for job in jobs):
            forget_jobs(session, reads_upload(token))
            session.commit()
            shutil.rmtree(home.uploads / token, ignore_errors=True)
