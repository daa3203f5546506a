"""The demo's study of each task, with planted effects and a seat for the visitor."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy.orm import Session

from annotator.accounts.tables import Organiser
from annotator.demo import names
from annotator.demo.raters import simulate
from annotator.rating.designs import design_of
from annotator.rating.seats import free_seat
from annotator.rating.unblinding import unblind
from annotator.runs.tables import Run
from annotator.studies.opening import open_study
from annotator.studies.operations import create_study
from annotator.studies.participants import invite
from annotator.studies.tables import Study
from assessment.factors import WITHOUT_EXPLANATION


def build_task_studies(
    session: Session, *, maps: Run, fields: Run, classes: Run, owners: Sequence[Organiser] = ()
) -> list[Study]:
    """Only the simulation shows the classifier, so that no other study gives its shortcut away."""
    of_fields = {"runs": [fields.name], "methods": ["occlusion", "rollout_span"]}
    designs: dict[str, dict[str, Any]] = {
        names.PAIRWISE_TITLE: {
            "protocol": "pairwise",
            "runs": [maps.name],
            "methods": ["gradcam", "gradient_x_input", "lrp"],
            "balance": ["layer", "target"],
            "items": 30,
            "raters": 24,
            "plan": {"contrast": ["lrp", "gradcam"]},
        },
        names.DISTINCTION_TITLE: {
            "protocol": "distinction",
            "arms": "method",
            "items": 20,
            "raters": 24,
            **of_fields,
        },
        names.SIMULATION_TITLE: {
            "protocol": "simulation",
            "runs": [classes.name],
            "raters": 40,
        },
        names.DECISION_TITLE: {
            "protocol": "decision",
            "items": 20,
            "raters": 36,
            "plan": {"contrast": ["occlusion", "rollout_span"]},
            **of_fields,
        },
    }
    return [_build(session, title, design, owners) for title, design in designs.items()]


def _build(
    session: Session, title: str, design: dict[str, Any], owners: Sequence[Organiser]
) -> Study:
    """It is open, so that the visitor can take part, and unblinded, so that its report is whole."""
    settings = {"practice": 1, "checks": 1, **design}
    study = create_study(
        session, kind="rating", title=title, design=settings, seed=1, owners=owners
    )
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
