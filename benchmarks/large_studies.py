"""The report of a million judgments, by task and shape: `python -m benchmarks.large_studies`.

Each figure is of one whole command, with its start-up. The raters are simulated. A study takes
a minute or more to make, so most run only with `--part`.
"""

import json
import tempfile
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import JSON, ColumnElement, func, insert, literal, select, type_coerce
from sqlalchemy.orm import Session

from annotator.core.home import Home
from annotator.core.limits import INVITATIONS
from annotator.core.side_process import in_this_process
from annotator.rating.designs import design_of
from annotator.rating.seats import take_seat
from annotator.rating.tables import Assignment, Judgment, Trial
from annotator.runs.tables import Run
from annotator.studies.operations import close_study
from annotator.studies.participants import invite, participants_of
from annotator.studies.tables import Study
from assessment.questions.question import Question
from benchmarks.harness import main
from benchmarks.large import usage
from benchmarks.rating_data import class_run, map_run, multiply, opened_study
from benchmarks.simulated_ratings import LAYERS, METHODS


class Shape(NamedTuple):
    items: int
    raters: int
    design: dict[str, Any]


_PLAIN: dict[str, Any] = {"practice": 0, "repeats": 0, "checks": 0, "decoys": 0, "background": []}
_MAPS = _PLAIN | {"protocol": "heatmap", "once_per_prediction": False}
_CLASSES = _PLAIN | {"correct_share": 0.5}
_QUESTIONS = [
    {"name": "verdict", "prompt": "Is it?", "level": "nominal", "choices": ["right", "wrong"]},
    {"name": "trust", "prompt": "How far do you trust it?", "kind": "slider"},
]
#: With the usual controls, and groups of raters.
_ARMS = {"protocol": "heatmap", "arms": "method", "exclusions": {"min_repeat_agreement": 0.1}}
SHAPES = {
    "rating": Shape(10_000, 100, _MAPS),
    "pairwise": Shape(10_000, 100, _MAPS | {"protocol": "pairwise"}),
    "distinction": Shape(10_000, 100, _CLASSES | {"protocol": "distinction"}),
    "simulation": Shape(10_000, 100, _CLASSES | {"protocol": "simulation"}),
    "decision": Shape(5_000, 100, _CLASSES | {"protocol": "decision"}),
    "arms": Shape(2_000, 500, _ARMS),
    "many_items": Shape(100_000, 100, _MAPS | {"raters_per_item": 10}),
    "many_raters": Shape(500, 2_000, _MAPS),
    "three_questions": Shape(
        10_000, 100, _MAPS | {"protocol": {"preset": "heatmap", "questions": _QUESTIONS}}
    ),
}


def reports(name: str, quick: bool) -> dict[str, Any]:
    """While blind, once closed, and again while it is kept."""
    shape = SHAPES[name]._replace(items=SHAPES[name].items // (50 if quick else 1))
    with (
        tempfile.TemporaryDirectory() as folder,
        Home(root := Path(folder, "home")) as home,
        home.session() as session,
    ):
        study = judged_study(session, shape)
        command = "report", "--home", root, study.title, "--json"
        figures: dict[str, Any] = {
            "judgments": session.scalar(select(func.count(Judgment.position)))
        }
        figures["blind"] = usage(*command)
        close_study(session, study)
        session.commit()
        return {name: figures | {when: usage(*command) for when in ("closed", "kept")}}


def judged_study(session: Session, shape: Shape) -> Study:
    """An open study whose raters have all finished."""
    design: dict[str, Any] = shape.design | {"items": shape.items, "raters": shape.raters}
    with in_this_process():
        study, _tokens = opened_study(session, _run(session, shape), people=0, **design)
    for invited in range(0, shape.raters, INVITATIONS):
        invite(session, study, [None] * min(INVITATIONS, shape.raters - invited))
    background = design_of(study).background
    for number, participant in enumerate(participants_of(session, study)):
        take_seat(session, participant, {q.name: q.numbered()[number % 2] for q in background})
    _answer(session, study)
    session.commit()
    return study


def _run(session: Session, shape: Shape) -> Run:
    protocol = shape.design["protocol"]
    if protocol in ("distinction", "simulation", "decision"):
        return class_run(session, pages=shape.items + 20, size=(32, 32))
    maps = partial(map_run, session, size=(64, 96), methods=METHODS, layers=LAYERS)
    if protocol == "pairwise":
        # Copies of a page give no further pairs.
        return maps(pages=shape.items // 80 + 1)
    if "arms" in shape.design:
        return maps(pages=shape.items // 4 + 10, layers=LAYERS[:1])
    multiply(session, run := maps(pages=6), 2 * shape.items)
    return run


def _answer(session: Session, study: Study) -> None:
    item, rater = Assignment.item_id, Assignment.rater_id
    shown = type_coerce(Trial.shown, JSON)
    kind = shown["asked"].as_string(), func.json_array_length(Trial.shown, "$.options")
    questions = {question.name: question for question in design_of(study).protocol.every_question}

    def answer(question: Question, options: int, salt: int) -> ColumnElement[Any]:
        points = question.numbered([""] * options) or list(map(str, range(101)))
        # The item's quality, the rater's leniency, and noise: from 0 to 168.
        noise = (item * 7919 + rater * rater * 613 + salt * 271) % 1009 * item % 61
        seen = item * item % 97 + rater % 13 + noise
        return func.json_extract(
            json.dumps(points), func.printf("$[%d]", seen * len(points) // 169)
        )

    for asked, options in session.execute(select(*kind).distinct()).all():
        own = [questions[name] for name in json.loads(asked)]
        pairs = [(q.name, answer(q, options, list(questions).index(q.name))) for q in own]
        cells = {
            "rater_id": rater,
            "position": Assignment.position,
            "revision": literal(1),
            "key": literal("k"),
            "answers": func.json_object(*(part for pair in pairs for part in pair)),
            "seconds": 1 + (item * 31 + rater * 977) * item % 4001 / 1000,
        }
        alike = select(Trial.id).where(kind[0] == asked, kind[1] == options)
        every = select(*cells.values()).where((item + 0).in_(alike))
        session.execute(insert(Judgment).from_select(list(cells), every))


if __name__ == "__main__":
    main(
        {name: partial(reports, name) for name in SHAPES}, usual=("rating", "pairwise", "decision")
    )
