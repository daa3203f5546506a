"""What every call shares: a session of its own, and one kind of error."""

import logging
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy.orm import Session

from annotator.core.errors import USER_ERRORS, UserError
from annotator.core.home import Home
from annotator.core.side_process import in_this_process
from annotator.jobs.foreground import finish_erasures
from assessment.errors import AssessmentError
from assessment.language import gettext as _

ACTOR = "Python"

warn = logging.getLogger("blindmark").warning


@contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except AssessmentError as error:
        raise UserError(str(error)) from None
    except OSError as error:
        raise UserError(
            _(
                "%(filename)s cannot be written: %(cause)s.",
                filename=error.filename,
                cause=error.strerror,
            )
        ) from None


class Connection:
    """An open home, which closes when nothing refers to it any longer."""

    def __init__(self, root: Path, database_url: str | None) -> None:
        self.home = Home(root, database_url)
        weakref.finalize(self, self.home.close)

    @contextmanager
    def call(self) -> Iterator[Session]:
        """Commits if the block succeeds. Between calls nothing is locked, held or remembered."""
        try:
            finish_erasures(self.home)
            with in_this_process(), self.home.session(ACTOR) as session:
                yield session
                session.commit()
        except UserError:
            raise
        except USER_ERRORS as error:
            raise UserError(str(error)) from None
        finally:
            self.home.holds.release()
