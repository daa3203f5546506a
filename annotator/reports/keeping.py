"""Keeps what took long to compute from a rating study, for as long as it would come out the same.

Nothing has to remember to drop it: each file starts with a digest of the state that it was made
from, and is read only while the study is in that state. Every deletion's `wipe` removes them all.
"""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import func, select
from sqlalchemy.orm import Session

import annotator
import assessment
from annotator.audit.tables import Event
from annotator.core.files import replacing
from annotator.core.home import home_of
from annotator.rating.pool import model_name
from annotator.rating.tables import Judgment, Rater
from annotator.runs.kinds import kind_of
from annotator.runs.tables import Run
from annotator.studies.changes import reading
from annotator.studies.kinds import lifecycle
from annotator.studies.tables import Participant, Study
from assessment.language import current_language

Value = TypeVar("Value")
_LIBRARIES = ("blindmark", "krippendorff", "matplotlib", "numpy", "scipy")


def is_kept(session: Session, study: Study) -> bool:
    """An annotation study's rows change in place, so no digest short of reading them would do."""
    return study.kind == "rating" and not lifecycle(study.kind).is_quick(session, study, "html")


def kept(session: Session, study: Study, name: str, make: Callable[[], Value]) -> Value:
    """What `make` gives, in the present language. It must be picklable, and hold no judgments."""
    found: Value | None = find(session, study, name)
    if found is not None:
        return found
    home, count = home_of(session), _judgments(session, study)
    state = _state(session, study, count)
    value = make()
    # An erasure changes the state before its `wipe` takes this lock. So either nothing is written
    # here, or it is written before the wipe. A full disk must not cost the report itself.
    # Judgments need no second count: if more have come, this state never comes back.
    with home.lock(), home.session() as fresh, suppress(OSError):
        if (now := fresh.get(Study, study.id)) and _state(fresh, now, count) == state:
            with replacing(_path(session, study, name)) as file:
                file.write(state + pickle.dumps(value))
    return value


def find(session: Session, study: Study, name: str) -> Any:
    """`None` unless it was kept in the study's present state."""
    try:
        content = _path(session, study, name).read_bytes()
    except OSError:
        return None
    with reading(session, study):
        state = _state(session, study, _judgments(session, study))
    return pickle.loads(content[len(state) :]) if content.startswith(state) else None


def _path(session: Session, study: Study, name: str) -> Path:
    return home_of(session).kept_reports / f"{study.id}-{name}-{current_language()}"


def _judgments(session: Session, study: Study) -> int:
    """A judgment is never changed, and goes only with its rater. So their number is enough."""
    seated = select(Rater.participant_id).where(Rater.study_id == study.id)
    return session.scalars(select(func.count()).where(Judgment.rater_id.in_(seated))).one()


def _state(session: Session, study: Study, judgments: int) -> bytes:
    people = (
        select(*Rater.__table__.c, Participant.entrance, Participant.simulated)
        .add_columns(Participant.finished_at)
        .join(Participant)
        .where(Rater.study_id == study.id)
        .order_by(Rater.participant_id)
    )
    acts = select(func.count()).where(Event.study_id == study.id, Event.action != "exported")
    numbers = sorted(source.run_id for source in study.sources if source.run_id)
    runs = [session.get_one(Run, number) for number in numbers]
    state = (
        _release(),
        # The object's own values, since it is those that say whether the report is blind.
        [getattr(study, column.key) for column in Study.__table__.c],
        list(map(tuple, session.execute(people))),
        judgments,
        session.scalar(acts),
        [(r.name, r.collection.name, model_name(r), kind_of(r).measures_gold(r)) for r in runs],
    )
    return hashlib.sha256(repr(state).encode(errors="backslashreplace")).digest()


@cache
def _release() -> list[object]:
    """With the times of the source files, since a checkout changes under one version number."""
    folders = (Path(package.__file__ or "").parent for package in (annotator, assessment))
    files = (path for folder in folders for path in folder.rglob("*.*") if path.suffix != ".pyc")
    return [*map(version, _LIBRARIES), max(path.stat().st_mtime_ns for path in files)]
