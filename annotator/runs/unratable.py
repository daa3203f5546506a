"""Why some explanations are stored as not ratable, and which of them are drawn all the same."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.runs.kinds import kind_of
from annotator.runs.tables import Explanation, Run


class Unratable(NamedTuple):
    #: The reason, in English, why each of these is never drawn. It holds for every method alike.
    barred: dict[int, str]
    #: Maps that are all zero. They are their method's failure, so leaving them out would favour it.
    blank: set[int]


def unratable_in(session: Session, runs: Sequence[Run]) -> Unratable:
    barred: dict[int, str] = {}
    for run in runs:
        barred |= kind_of(run).barred(session, run)
    of_runs = Explanation.run_id.in_([run.id for run in runs])
    unratable = session.scalars(select(Explanation.id).where(of_runs, ~Explanation.ratable))
    return Unratable(barred, set(unratable) - barred.keys())
