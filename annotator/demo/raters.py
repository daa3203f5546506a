"""Simulated raters. They rate from each item's metrics, with some noise."""

import random
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.accounts.tables import Organiser
from annotator.demo.names import HEATMAPS_TITLE, RUBRIC_TITLE, SORTER_TITLE
from annotator.demo.planted import Effects, PlantedAnswers, Seen
from annotator.rating.designs import design_of
from annotator.rating.judgments import Batch, TrialSubmission, submit
from annotator.rating.seats import take_seat
from annotator.rating.tables import Assignment, Slot, Trial
from annotator.runs.tables import Explanation, Run
from annotator.studies.opening import open_study
from annotator.studies.operations import create_study
from annotator.studies.participants import invite
from annotator.studies.tables import Participant, Study
from assessment.design.trials import arranged
from assessment.questions.number import NumberQuestion
from assessment.questions.question import Question

_CONTROLS = {"practice": 2, "repeats": 3, "checks": 1, "decoys": 2}
_MISTAKEN_VERDICTS = 0.1
_BATCH = 500


def build_heatmap_study(session: Session, run: Run, owners: Sequence[Organiser] = ()) -> Study:
    """An open study of a segmentation run, with four simulated raters and a seat to spare."""
    design: dict[str, Any] = {"protocol": "heatmap", "items": 32, "raters": 5}
    # The demo's model gets nearly every class right, so there are no errors to balance.
    design["balance"] = ["method", "layer", "target"]
    return _build(session, HEATMAPS_TITLE, run, design, owners)


def build_rubric_study(session: Session, run: Run, owners: Sequence[Organiser] = ()) -> Study:
    """The same for a KIE run, with the condition that shows a prediction alone."""
    design = {"protocol": "rubric", "items": 30, "raters": 7, "without_explanation": True}
    return _build(session, RUBRIC_TITLE, run, design, owners)


def build_sorter_study(session: Session, run: Run, owners: Sequence[Organiser] = ()) -> Study:
    """The same for a classifier's run."""
    design = {"protocol": "heatmap", "items": 32, "raters": 5}
    return _build(session, SORTER_TITLE, run, design, owners)


def _build(
    session: Session, title: str, run: Run, design: dict[str, Any], owners: Sequence[Organiser]
) -> Study:
    settings = {"runs": [run.name], "exclusions": {"max_failed_checks": 0}, **_CONTROLS, **design}
    study = create_study(
        session, kind="rating", title=title, design=settings, seed=1, owners=owners
    )
    open_study(session, study)
    for rater, _token in invite(session, study, [None] * (design["raters"] - 1), simulated=True):
        simulate(session, rater)
    return study


def simulate(session: Session, participant: Participant, effects: Effects | None = None) -> None:
    """Consent, and answer everything. `effects` are planted in a task's own questions."""
    study, rng = participant.study, random.Random(participant.number)
    design = design_of(study)
    planted = PlantedAnswers(effects or {}, random.Random(f"{study.seed} {participant.number}"))
    take_seat(session, participant, {q.name: rng.choice(q.numbered()) for q in design.background})
    submissions = []
    for token, seen in _turns(session, participant):
        questions = [q for q in design.every_question if q.name in seen.trial.shown.asked]
        answers: dict[str, str] = {}
        for question in questions:
            if not question.applies(answers):
                continue
            if seen.trial.role == "check" and question is questions[0]:
                answers[question.name] = _as_told(question, seen)
            elif question.scale().purpose:
                answers[question.name] = planted.answer(question, seen)
            elif question.numbered() and seen.explanations:
                answers[question.name] = _opinion(question, seen.trial, seen.explanations[0], rng)
            else:
                answers[question.name] = _anything(question, seen, rng)
        seconds = round(rng.lognormvariate(1.2, 0.4) * len(answers), 3)
        submissions.append(
            TrialSubmission(key=token, token=token, answers=answers, seconds=seconds)
        )
    for start in range(0, len(submissions), _BATCH):
        submit(session, participant, Batch(submissions=submissions[start : start + _BATCH]))


def _turns(session: Session, participant: Participant) -> Iterator[tuple[str, Seen]]:
    query = select(Assignment.token, Assignment.arrangement, Trial, Explanation)
    query = query.select_from(Assignment).join(Trial).outerjoin(Slot).outerjoin(Explanation)
    query = query.where(Assignment.rater_id == participant.id)
    rows = session.execute(query.order_by(Assignment.position, Slot.place)).all()
    for (token, arrangement, trial), slots in groupby(rows, lambda row: row[:3]):
        # A questionnaire has no slots.
        explanations = arranged([row.Explanation for row in slots if row.Explanation], arrangement)
        yield token, Seen(trial, explanations, trial.labels and arranged(trial.labels, arrangement))


def _as_told(question: Question, seen: Seen) -> str:
    offered = question.numbered(seen.trial.shown.options)
    if seen.trial.follows:
        return offered[0]  # Only a check's first step is scored.
    return next(a for a in offered if question.decode(a, seen.labels) == seen.trial.expected)


def _anything(question: Question, seen: Seen, rng: random.Random) -> str:
    if offered := question.numbered(seen.trial.shown.options):
        return rng.choice(offered)
    if isinstance(question, NumberQuestion):
        steps = rng.randint(0, round((question.max - question.min) / question.step))
        return f"{question.min + steps * question.step:.{question.decimals}f}"
    return "Simulated."


def _opinion(question: Question, item: Trial, explanation: Explanation, rng: random.Random) -> str:
    if question.has_right_answer:
        if explanation.correct is None:
            return "unclear"
        mistaken = rng.random() < _MISTAKEN_VERDICTS
        return "right" if explanation.correct != mistaken else "wrong"
    values = question.numbered()
    if question.scale().level == "nominal":
        return values[(item.group + (rng.random() < 0.05)) % len(values)]
    scores = explanation.scores
    quality = 0 if item.role == "decoy" else scores.get("acs") or scores.get("f1@5") or 0
    point = int(rng.gauss(quality, 0.08) * len(values))
    return values[min(max(point, 0), len(values) - 1)]
