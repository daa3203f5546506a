"""What happens to a rating study as it is designed, opened and deleted."""

from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.names import spelled
from annotator.jobs.turns import Rows, delete_some
from annotator.rating import sampling
from annotator.rating.aims import check_effect
from annotator.rating.designs import (
    REGISTRATION,
    RatingDesign,
    design_of,
    settings_of,
    worded_for_its_arms,
)
from annotator.rating.judgments import DONE
from annotator.rating.pilots import true_to_pilot, with_pilot
from annotator.rating.planning_output import warnings_of
from annotator.rating.pool import require_runs, runs_of
from annotator.rating.progress import progress_of
from annotator.rating.registration import registration_of
from annotator.rating.tables import Assignment, FrozenSample, Rater, Slot, Trial
from annotator.runs.tables import Explanation, Run
from annotator.studies.kinds import Checked, DrawnSample
from annotator.studies.tables import Participant, Source, Study
from assessment.language import N_
from assessment.language import gettext as _
from assessment.questions.choice import ChoiceQuestion
from assessment.tasks.task import presets

Design = RatingDesign
BLIND_TITLE, HAS_GOLD = N_("Rating study"), False
QUICK_JUDGMENTS, _QUICK_RATERS = 10_000, 30
DRAFT_COMMANDS = ("rating status", "study plan")
warnings = warnings_of


def from_file(session: Session, design: dict[str, Any], people: int) -> None:
    if isinstance(runs := design.get("runs"), list):
        names = session.scalars(select(Run.name)).all()
        design["runs"] = [spelled(run, names) if isinstance(run, str) else run for run in runs]
    if "protocol" not in design:
        raise UserError(_("protocol: give one of %(names)s.", names=", ".join(presets())))
    if people:
        design.setdefault("raters", people)


def check(session: Session, design: RatingDesign, earlier: Study | None, seed: int) -> Checked:
    """A trial draw meets every refusal that opening could."""
    for question in design.every_question:
        if isinstance(question, ChoiceQuestion):
            question.require_plain_scores()
            # The name alone does not ask for it: a file may call any question so.
            if question.name != "verdict":
                question.require_verdicts()
    runs = runs_of(session, design.runs)
    named = worded_for_its_arms(design).model_copy(update={"runs": tuple(run.name for run in runs)})
    draft = sampling.try_drawing(session, named, seed)
    if pilot := named.plan.pilot:
        # The pilot's figures decide how many items and raters are enough.
        plan = with_pilot(session, draft.design, draft.basis.primary, pilot).plan
        draft = sampling.try_drawing(session, named.model_copy(update={"plan": plan}), seed)
    named, primary = draft.design, draft.basis.primary
    if primary and named.plan.effect:
        check_effect(named, primary, named.plan.effect)
    if primary and named.plan.contrast:
        spelled = named.plan.model_copy(update={"contrast": (primary.first, primary.second)})
        named = named.model_copy(update={"plan": spelled})
    if earlier and not pilot:
        named = true_to_pilot(named, design_of(earlier))
    return Checked(named, [Source(run_id=run.id) for run in runs])


def require_ready(session: Session, study: Study) -> None:
    require_runs(study)


def pool_size(session: Session, study: Study) -> int:
    runs = [source.run_id for source in study.sources]
    return session.scalar(select(func.count()).where(Explanation.run_id.in_(runs))) or 0


def draw(session: Session, study: Study) -> DrawnSample:
    design, sample, trials, _orders, basis = sampling.draw(session, design_of(study), study.seed)
    sample.study_id = study.id
    registration = registration_of(study, design, sample, basis)
    frozen = {REGISTRATION: registration.model_dump(mode="json")}
    frozen |= design.model_dump(mode="json", include={"protocol"})
    slots = [slot for trial in trials.values() for slot in trial.slots]
    return DrawnSample(
        {Trial: [trial.row for trial in trials.values()], Slot: slots}, sample, frozen
    )


def bulk(study: Study) -> list[Rows]:
    raters = select(Rater.participant_id).filter_by(study_id=study.id)
    return [(Assignment, Assignment.rater_id.in_(raters)), (Trial, Trial.study_id == study.id)]


def present_design(session: Session, study: Study) -> dict[str, Any]:
    require_runs(study)
    return settings_of(study)


def has_work(session: Session, study: Study) -> bool:
    """More raters than were planned can always join."""
    return True


def hand_back(session: Session, participant: Participant) -> None:
    """Nothing to do: the next to come takes the part with the fewest raters who are still in."""


def forget_name(session: Session, participant: Participant) -> None:
    """Only their own row has it."""


def count_answered(session: Session, participant: Participant) -> tuple[int, int]:
    for own in progress_of(session, participant.study, only=participant):
        return own.answered, own.turns
    return 0, 0


def count_work(session: Session, participant: Participant) -> int:
    return session.scalar(select(Rater.turns).filter_by(participant_id=participant.id)) or 0


def release_some(session: Session, participant: Participant) -> int:
    """Nothing rests on a rating. The seat goes with the rater's row, to the next who comes."""
    theirs = delete_some(Assignment, Assignment.rater_id == participant.id)
    if count := session.connection().execute(theirs).rowcount:
        return count
    # The row goes in this transaction, so they are counted once.
    if arm := session.scalar(select(Rater.arm).filter_by(participant_id=participant.id)):
        sample = session.get_one(FrozenSample, participant.study_id)
        sample.erased = sample.erased | {arm: sample.erased.get(arm, 0) + 1}
    return 0


def is_quick(session: Session, study: Study, extension: str) -> bool:
    """A raw export needs no statistics. Pairs of raters, on a rating's questions, grow fast."""
    done = session.scalars(select(DONE).select_from(Rater).filter_by(study_id=study.id)).all()
    sample = session.get(FrozenSample, study.id)
    size = max(sum(done), sample.roles["main"] if sample else 0)
    if extension == "raw.csv":
        return size <= 3 * QUICK_JUDGMENTS
    has_pairs = bool(design_of(study).protocol.questions)
    return size <= QUICK_JUDGMENTS and (len(done) <= _QUICK_RATERS or not has_pairs)
