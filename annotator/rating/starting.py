"""The design with which a task begins on some runs, and what runs lack for it."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from annotator.core.errors import USER_ERRORS
from annotator.core.validation import validate
from annotator.rating.designs import RatingDesign
from annotator.rating.pool import pool_of, runs_of
from annotator.runs.operations import count_explanations
from annotator.runs.tables import Run
from annotator.stimuli.stimulus import STIMULI
from assessment.tasks.task import Task

_QUICK_LOOK = 20_000  # explanations, in all the runs of a list together


def starting_design(session: Session, task: type[Task], references: Sequence[str]) -> RatingDesign:
    """The task's preset, fitted to the runs. If they cannot serve it, this says what they lack."""
    runs, presets = runs_of(session, references), task.presets()
    suited = STIMULI.load(runs[0].kind).preset
    preset = suited if suited in presets else next(iter(presets))
    design = validate(RatingDesign, {"runs": [run.name for run in runs], "protocol": preset})
    if task.fitted is Task.fitted:
        # It takes any run, so no explanation need be read.
        return design
    offers = pool_of(session, runs, design).offers
    return design.model_copy(update={"protocol": design.protocol.fitted(offers)})


def lacks_of(session: Session, task: type[Task], runs: Sequence[Run]) -> dict[Run, str]:
    """Why each run cannot serve the task by itself. A large one is read only once it is chosen."""
    lacks, left = {}, _QUICK_LOOK
    for run in runs:
        if (size := count_explanations(session, run)) <= left:
            left -= size
            try:
                starting_design(session, task, [run.name])
            except USER_ERRORS as error:
                lacks[run] = str(error)
    return lacks
