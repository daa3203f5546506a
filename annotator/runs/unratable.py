"""Why some explanations are stored as not ratable, and which of them are drawn all the same."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.runs.tables import Explanation, Run, RunPage
from assessment.language import N_

_NO_SPAN = N_("the model predicted no value")
_INVERTED = N_("the class's target is not positive, so its maps may be inverted")


class Unratable(NamedTuple):
    #: The reason, in English, why each of these is never drawn. It holds for every method alike.
    barred: dict[int, str]
    #: Maps that are all zero. They are their method's failure, so leaving them out would favour it.
    blank: set[int]


def unratable_in(session: Session, runs: Sequence[Run]) -> Unratable:
    from annotator.segmentation.stored import MapsSummary

    query = (
        select(Explanation.id, Explanation.target, Run.kind, RunPage.summary)
        .join(Explanation.run_page)
        .join(Run, Run.id == Explanation.run_id)
        .where(Run.id.in_([run.id for run in runs]), ~Explanation.ratable)
    )
    found = Unratable({}, set())
    for number, target, kind, summary in session.execute(query):
        if kind == "kie":
            found.barred[number] = _NO_SPAN
        elif target in summary.read(MapsSummary).flagged:
            found.barred[number] = _INVERTED
        else:
            found.blank.add(number)
    return found
