"""The reports of the tasks beyond rating, one a file."""

from collections.abc import Callable

from assessment.kinds import Kinds
from assessment.records import RatingStudy
from assessment.report.model import Report

#: By the purpose of the task's main question, which is all that a raw export says of its task.
_REPORTS = Kinds[Callable[[RatingStudy], Report]](
    {
        "preference": "assessment.report.tasks.pairwise:pairwise_report",
        "choice": "assessment.report.tasks.distinction:distinction_report",
        "prediction": "assessment.report.tasks.simulation:simulation_report",
        "final": "assessment.report.tasks.decision:decision_report",
    }
)


def task_report(study: RatingStudy) -> Report | None:
    """`None` if the study's questions belong to no task."""
    purposes = [question.purpose for question in study.questions if question.purpose in _REPORTS]
    return _REPORTS.load(purposes[0])(study) if purposes else None
