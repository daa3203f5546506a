"""A rating study's standing judgments, as the columns that the statistics take."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import ColumnElement, Row, select
from sqlalchemy.orm import Session

from annotator.pages.tables import Document, Page
from annotator.rating.designs import RatingDesign
from annotator.rating.judgments import OF_ASSIGNMENT
from annotator.rating.pool import RANDOM, model_name
from annotator.rating.tables import Answers, Assignment, Judgment, Rater, Slot, Trial
from annotator.runs.kinds import kind_of
from annotator.runs.tables import Explanation, Run
from annotator.studies.tables import Study
from assessment.design.trials import arranged
from assessment.factors import WITH_EXPLANATION, WITHOUT_EXPLANATION, YES_NO
from assessment.questions.question import Question
from assessment.questions.questionnaire import QUESTIONNAIRE
from assessment.tasks.task import Cells

if TYPE_CHECKING:
    from assessment.judgments import Judgments

_OWN_COLUMNS = "rater", "group", "question", "value", "role", "expected", "seconds", "skipped"


class StandingJudgment(NamedTuple):
    """The last revision of an assignment, with the time spent on all of them."""

    item_id: int
    repeat: bool
    arrangement: tuple[int, ...] | None
    answers: Answers
    seconds: float


class _TrialCells(NamedTuple):
    own: Cells
    slots: list[Cells]
    #: The questions that are reported, each with its right answer if it has one.
    asked: list[tuple[Question, str | None]]
    labels: tuple[str, ...]


def standing_judgments(
    session: Session, which: ColumnElement[bool]
) -> dict[int, list[StandingJudgment]]:
    """By rater, for the assignments that meet `which`."""
    query = (
        select(Assignment.rater_id, Assignment.item_id, Assignment.repeat, Assignment.arrangement)
        .add_columns(Judgment.answers, Judgment.seconds, Judgment.revision)
        .join(Judgment, OF_ASSIGNMENT)
        .where(which)
        .order_by(Assignment.rater_id, Assignment.position, Judgment.revision)
    )
    judged: dict[int, list[StandingJudgment]] = defaultdict(list)
    for rater, *given, seconds, revision in session.connection().execute(query):
        earlier = judged[rater].pop().seconds if revision > 1 else 0
        judged[rater].append(StandingJudgment._make((*given, seconds + earlier)))
    return judged


def judgment_columns(
    session: Session,
    study: Study,
    design: RatingDesign,
    raters: Mapping[str, Rater],
    judged: Mapping[int, Sequence[StandingJudgment]],
) -> "Judgments":
    """`raters` go by their pseudonyms."""
    from assessment.judgments import Judgments

    trials = _trials(session, study, design) | _questionnaires(session, study, design)
    seen, rows = {}, []
    grouping = next(
        (question.name for question in design.background if question.use == "group"), ""
    )
    for name, rater in raters.items():
        group = rater.background.get(grouping, "")
        for item_id, repeat, arrangement, answers, seconds in judged[rater.participant_id]:
            trial, key = trials[item_id], (item_id, arrangement)
            if key not in seen:
                facts = design.protocol.facts(trial.slots, arrangement) if trial.slots else {}
                seen[key] = trial.own | facts
            role = "repeat" if repeat else trial.own["role"]
            labels = trial.labels and arranged(trial.labels, arrangement)
            for question, expected in trial.asked:
                answer = answers.get(question.name)
                value = None if answer is None else question.decode(answer, labels)
                rows.append(
                    (key, name, group, question.name, value, role, expected, seconds, not answers)
                )
    return Judgments.joined(seen, _OWN_COLUMNS, rows)


def _trials(session: Session, study: Study, design: RatingDesign) -> dict[int, _TrialCells]:
    query = (
        select(Trial.id, Trial.role, Trial.page, Trial.explained, Trial.follows, Trial.expected)
        .add_columns(Trial.arm, Trial.labels, Trial.factors, Trial.shown)
        .add_columns(Explanation.run_id, Explanation.method, Explanation.layer, Explanation.target)
        .add_columns(Explanation.correct, Explanation.scores, Explanation.page_id)
        .add_columns(Page.name, Document.name.label("document"))
        .select_from(Trial)
        .join(Slot)
        .join(Explanation)
        .join(Page, Page.id == Explanation.page_id)
        .join(Document)
        .where(Trial.study_id == study.id)
        .order_by(Trial.id, Slot.place)
    )
    runs = {run.id: run for run in runs_in(session, study)}
    several = len({run.collection_id for run in runs.values()}) > 1
    mismeasured = {
        number: kind_of(run).measured_otherwise(session, run) for number, run in runs.items()
    }
    keys = {scale.key for scale in design.protocol.scales()}
    reported = [question for question in design.protocol.every_question if question.name in keys]
    pages: dict[int, Cells] = {}
    trials, number = {}, 0
    for trial_id, of_trial in groupby(session.connection().execute(query), lambda row: row.id):
        row, *_others = slots = list(of_trial)
        run, number = runs[row.run_id], number + (not row.follows)
        prefix = f"{run.collection.name}/" if several else ""
        page = {"page": prefix + row.name, "document": prefix + row.document}
        own = {
            "item": f"item {number}",
            "role": row.role,
            **pages.setdefault(row.page, page),
            "model": model_name(run),
            "target": row.target,
            "correct": YES_NO[row.correct],
            "condition": WITH_EXPLANATION if row.explained else WITHOUT_EXPLANATION,
            **({"arm": row.arm} if row.arm else {}),
            **row.factors,
        }
        of_slots = [_slot(slot, mismeasured[slot.run_id]) for slot in slots]
        asked = _expecting([each for each in reported if each.name in row.shown.asked], row)
        trials[trial_id] = _TrialCells(own, of_slots, asked, row.labels)
    # Where all pages are of one document, they are what the study samples.
    if len({own["document"] for own in pages.values()}) in (1, len(pages)):
        for trial in trials.values():
            trial.own["document"] = ""
    return trials


def _questionnaires(session: Session, study: Study, design: RatingDesign) -> dict[int, _TrialCells]:
    trials = {}
    for trial in session.scalars(select(Trial).filter_by(study_id=study.id, role=QUESTIONNAIRE)):
        each = design.questionnaires[trial.group]
        own = {"item": each.name, "role": trial.role, **trial.factors}
        own |= {"arm": trial.arm} if trial.arm else {}
        asked = [question for question in each.questions if question.name in trial.shown.asked]
        trials[trial.id] = _TrialCells(own, [], [(question, None) for question in asked], ())
    return trials


def runs_in(session: Session, study: Study) -> list[Run]:
    """The runs that the sample has drawn on."""
    drawn = select(Explanation.run_id).join(Slot).where(Slot.study_id == study.id)
    return list(session.scalars(select(Run).where(Run.id.in_(drawn)).order_by(Run.id)))


def _slot(row: Row[Any], mismeasured: set[tuple[int, str]]) -> Cells:
    if not row.explained or row.role not in ("main", "practice"):
        return {"method": RANDOM if row.role == "decoy" else ""}
    metrics = {} if (row.page_id, row.target) in mismeasured else row.scores
    return {"method": row.method, "layer": row.layer, "metrics": metrics}


def _expecting(asked: list[Question], row: Row[Any]) -> list[tuple[Question, str | None]]:
    if row.role == "check":
        return [(asked[0], row.expected)]
    return [(each, each.right_answer(correct=row.correct, expected=row.expected)) for each in asked]
