"""How far each rater is, and how well they agree so far. Neither says anything by method."""

import statistics
from typing import NamedTuple

from sqlalchemy import Text, cast, exists, func, select
from sqlalchemy.orm import Session, aliased

from annotator.rating.designs import design_of, scales_of
from annotator.rating.judgments import DONE
from annotator.rating.standing import standing_judgments
from annotator.rating.tables import Assignment, Judgment, Rater, Trial
from annotator.studies.tables import Participant, Study
from assessment.questions.questionnaire import Around
from assessment.records import Scale
from assessment.statistics.figures import Figure

# Agreement on the overview rests on about this many judgments at most; the report takes them all.
_GLANCE = 10_000

_later = aliased(Judgment)
_IS_REVISED = exists().where(
    _later.rater_id == Judgment.rater_id,
    _later.position == Judgment.position,
    _later.revision > Judgment.revision,
)
_SKIPPED = (
    select(func.count())
    .where(Judgment.rater_id == Rater.participant_id, cast(Judgment.answers, Text) == "{}")
    .where(~_IS_REVISED)
    .correlate(Rater)
    .scalar_subquery()
)


class RaterProgress(NamedTuple):
    participant: Participant
    done: int
    turns: int
    background: dict[str, str]
    skipped: int

    @property
    def answered(self) -> int:
        return self.done - self.skipped

    @property
    def finished(self) -> bool:
        return self.participant.finished_at is not None


class Glance(NamedTuple):
    """Each question's α before any exclusion, and the median time on an item."""

    alphas: list[tuple[Scale, Figure]]
    median_seconds: float | None


def progress_of(
    session: Session, study: Study, only: Participant | None = None
) -> list[RaterProgress]:
    """In items alone. The number of someone's questionnaires could tell their arm."""
    query = select(Participant, DONE, Rater.turns, Rater.background, _SKIPPED, Rater.arm).join(
        Rater
    )
    query = query.where(Rater.study_id == study.id).order_by(Participant.number)
    if only:
        query = query.where(Participant.id == only.id)
    questionnaires, progress = design_of(study).questionnaires, []
    for participant, done, turns, background, skipped, arm in session.execute(query):
        around = Around.of(questionnaires, arm)
        counts = around.items(turns, done), around.items(turns)
        progress.append(RaterProgress(participant, *counts, background, skipped))
    return progress


def glance_at(session: Session, study: Study, progress: list[RaterProgress]) -> Glance:
    from assessment.judgments import Judgments
    from assessment.statistics.alpha import alpha
    from assessment.statistics.answers import Answers

    design = design_of(study)
    main = select(Trial.id, Trial.group, Trial.page).filter_by(study_id=study.id, role="main")
    if (judgments := sum(rater.done for rater in progress)) > _GLANCE:
        # Every nth group, because the groups are sorted by stratum.
        main = main.where(Trial.group % -(-judgments // _GLANCE) == 0)
    pages = {row.id: row.page for row in session.execute(main)}
    judged = standing_judgments(session, Assignment.item_id.in_(main.with_only_columns(Trial.id)))
    standing = [(r, s) for r, own in judged.items() for s in own if s.answers and not s.repeat]
    rows = [
        {"item": str(s.item_id), "rater": str(rater), "question": question, "value": value}
        | {"page": str(pages[s.item_id])}
        for rater, s in standing
        for question, value in s.answers.items()
    ]
    # A task's own answers are places on the screen, and agreement could tell arms apart.
    scales = [s for s in scales_of(design) if not s.purpose and design.arms == "none"]
    scales = [scale for scale in scales if scale.kind in ("choice", "number")]
    ratings = Judgments.of(rows)
    # A newcomer's effect on the median would tell their arm.
    is_timed = standing and design.arms == "none"
    return Glance(
        [(scale, alpha(Answers.of(scale, ratings), bootstrap=False)) for scale in scales],
        statistics.median(s.seconds for _rater, s in standing) if is_timed else None,
    )
