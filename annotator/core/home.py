"""The home folder: database, files, queue and secret key."""

import secrets
from functools import cached_property
from pathlib import Path
from typing import Self

from filelock import BaseFileLock, FileLock
from sqlalchemy import URL
from sqlalchemy.orm import Session

from annotator.core import database, features, schema
from annotator.core.addresses import public_address
from annotator.core.errors import UserError
from annotator.core.files import FileStore, replacing
from annotator.core.holds import Holds
from annotator.core.mounts import network_file_system
from annotator.core.scratch import Scratch
from assessment.language import gettext as _


class Home:
    """An open home, with its schema up to date. Close it, or use it in a `with` block."""

    def __init__(self, root: Path, database_url: str | None = None) -> None:
        self.root = root.expanduser().resolve()
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.database_url = database_url
        # Holds only what can be made or sent again, so backups leave it out.
        self.cache = self.root / "cache"
        self.uploads = self.cache / "uploads"
        self.kept_reports = self.cache / "reports"
        self.scratch = Scratch(self.root / "scratch")
        if not database_url:
            _require_local_disk(self.root)
        self.engine = database.connect(database_url or sqlite_url(self.root / "blindmark.db"))
        self.holds = Holds(self)
        self.files = FileStore(self.root / "files", self.holds.add)
        features.import_all("tables")
        try:
            schema.upgrade(self.engine)
            self.follows_a_kill = self.holds.release_abandoned()
        except BaseException:
            self.close()
            raise

    def lock(self) -> BaseFileLock:
        """For short work on the home's files that no other thread or process may do meanwhile."""
        return FileLock(self.root / "files.lock")

    def session(self, actor: str = "command line") -> Session:
        """A session that the caller commits. The audit log credits its acts to `actor`."""
        return Session(self.engine, expire_on_commit=False, info={"actor": actor, "home": self})

    @cached_property
    def secret_key(self) -> str:
        path = self.root / "secret-key"
        # Servers that start together agree on one key.
        with self.lock():
            if not path.exists():
                with replacing(path) as file:
                    file.write(secrets.token_hex(32).encode())
        return path.read_text()

    @property
    def address(self) -> str:
        """What links start with: `BLINDMARK_URL`, or else where the home was last served."""
        served = self.root / "address"
        local = served.read_text() if served.exists() else "http://127.0.0.1:8000"
        return public_address().geturl() or local

    def remember_address(self, address: str) -> None:
        with replacing(self.root / "address") as file:
            file.write(address.encode())

    def close(self) -> None:
        try:
            self.holds.release()
            self.scratch.close()
        finally:
            self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()


def _require_local_disk(root: Path) -> None:
    if kind := network_file_system(root):
        raise UserError(
            _(
                "%(root)s is on a network file system (%(kind)s), where SQLite can lose answers. "
                "Keep the home on a local disk (--home), or set BLINDMARK_DATABASE_URL to use "
                "PostgreSQL.",
                root=root,
                kind=kind,
            )
        )


def home_of(session: Session) -> Home:
    home: Home = session.info["home"]
    return home


def sqlite_url(path: Path) -> str:
    return URL.create("sqlite", database=str(path)).render_as_string()
