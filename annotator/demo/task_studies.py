"""The demo's study of each task, with planted effects and a seat for the visitor."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy.orm import Session

from annotator.accounts.tables import Organiser
from annotator.demo import names
from annotator.demo.raters import simulate
from annotator.rating.designs import design_of
from annotator.rating.pool import levels_of
from annotator.rating.seats import free_seat
from annotator.rating.unblinding import unblind
from annotator.runs.tables import Run
from annotator.studies.opening import open_study
from annotator.studies.operations import create_study
from annotator.studies.participants import invite
from annotator.studies.tables import Study
from assessment.factors import WITHOUT_EXPLANATION

# With the visitor, none has more raters than a report that is shown at once allows.
_DESIGNS: dict[str, dict[str, Any]] = {
    names.PAIRWISE_TITLE: {
        "protocol": "pairwise",
        "balance": ["layer", "target"],
        "items": 30,
        "raters": 24,
    },
    names.DISTINCTION_TITLE: {
        "protocol": "distinction",
        "arms": "method",
        "items": 20,
        "raters": 24,
    },
    names.SIMULATION_TITLE: {"protocol": "simulation", "items": 24, "raters": 28},
    names.DECISION_TITLE: {"protocol": "decision", "items": 20, "raters": 27},
}


def build_task_studies(
    session: Session, *, maps: Run, answers: Run, sorter: Run, owners: Sequence[Organiser] = ()
) -> list[Study]:
    """`answers` has explained rivals, and `sorter` has the shortcut that the visitor is to find."""
    runs = maps, answers, sorter, answers
    return [_build(session, title, run, owners) for title, run in zip(_DESIGNS, runs, strict=True)]


def _build(session: Session, title: str, run: Run, owners: Sequence[Organiser]) -> Study:
    """It is open, so that the visitor can take part, and unblinded, so that its report is whole."""
    offered = levels_of(session, [run])["methods"]
    methods = [method for method in names.PLANTED[title] if method in offered]
    design = {"runs": [run.name], "methods": methods, "practice": 1, "checks": 1, **_DESIGNS[title]}
    # Where every method helps, the default plan holds them against no explanation.
    if not names.PLANTED[title][methods[-1]]:
        design["plan"] = {"contrast": [methods[0], methods[-1]]}
    study = create_study(session, kind="rating", title=title, design=design, seed=1, owners=owners)
    open_study(session, study)
    for _ in range(design["raters"] - 1):
        _add_simulated(session, study)
    # The visitor takes the next seat, and has come to see explanations.
    while free_seat(session, study, design_of(study))[1] == WITHOUT_EXPLANATION:
        _add_simulated(session, study)
    unblind(session, study)
    return study


def _add_simulated(session: Session, study: Study) -> None:
    [(participant, _token)] = invite(session, study, [None], simulated=True)
    simulate(session, participant, names.PLANTED[study.title])
