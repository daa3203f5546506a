"""The process in which drafts are learned while people work. A server starts it when needed."""

import os
import time
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from annotator.annotation.drafts import learning_studies
from annotator.annotation.tables import Assignment, Gold, Item, Judgment
from annotator.core.home import Home

_POLL_SECONDS, _LONGEST_REST_SECONDS, _IDLE_SECONDS = 0.3, 20, 600


def activity(session: Session) -> Hashable | None:
    """Differs whenever there may be something to learn or to draft. None if no study learns."""
    if not (studies := learning_studies(session)):
        return None
    tables = (Gold, Judgment, Assignment, Item)
    newest = select(*(select(func.max(table.id)).scalar_subquery() for table in tables))
    return tuple(session.execute(newest).one()), tuple((s.id, s.changes) for s in studies)


def keep_learning(home: Home) -> None:
    """Returns once nobody has worked for a while, which frees its memory."""
    from annotator.annotation.learning import Learners

    seen, since = None, time.monotonic()
    # Only the computing has a low priority. Saves wait for whoever writes, so that must be quick.
    with ThreadPoolExecutor(1, initializer=_lower_priority) as background:
        learners = Learners(home, background)
        while time.monotonic() - since < _IDLE_SECONDS:
            began = time.monotonic()
            with home.session() as session:
                latest = activity(session)
            if latest != seen:
                learners.update_drafts()
                seen, since = latest, time.monotonic()
            time.sleep(_POLL_SECONDS + min(2 * (time.monotonic() - began), _LONGEST_REST_SECONDS))


def _lower_priority() -> None:
    """On Linux, that of this thread alone."""
    if hasattr(os, "nice"):
        os.nice(10)
