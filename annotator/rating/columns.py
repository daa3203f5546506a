"""A rating study's standing judgments, as the columns that the statistics take."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache, partial
from sys import intern
from typing import TYPE_CHECKING, NamedTuple

from pydantic_core import from_json, to_json
from sqlalchemy import JSON, Text, cast, select, type_coerce
from sqlalchemy.orm import Session

from annotator.pages.tables import Document, Page
from annotator.rating.designs import RatingDesign
from annotator.rating.pool import RANDOM, model_name
from annotator.rating.standing import Standing
from annotator.rating.tables import Rater, Slot, Trial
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

Arrangement = tuple[int, ...] | None
_BATCH = 256


class _SlotRow(NamedTuple):
    trial: int
    role: str
    page: int
    explained: bool
    follows: bool
    expected: str | None
    arm: str
    #: These three are JSON.
    labels: str
    factors: str
    asked: str
    run_id: int
    method: str
    layer: str
    target: str
    correct: bool | None
    #: JSON.
    scores: str
    page_id: int
    name: str
    document: str


class _TrialCells(NamedTuple):
    own: Cells
    slots: list[Cells]
    #: The questions that are reported, each with its right answer if it has one.
    asked: list[tuple[Question, str | None]]
    #: Their labels as JSON, or empty.
    options: str


#: A trial, and the facts of its slots as they were arranged.
_Subject = tuple[_TrialCells, Cells]


def judgment_columns(
    session: Session,
    study: Study,
    design: RatingDesign,
    raters: Mapping[str, Rater],
    standing: Standing,
    runs: Sequence[Run],
) -> "Judgments":
    """A row for each question of each judgment. `raters` go by their pseudonyms."""
    import numpy as np

    from assessment.judgments import Column
    from assessment.statistics.inference.groupings import distinct, first_rows, numbered

    trials = _trials(session, study, design, runs) | _questionnaires(session, study, design)
    place = {rater.participant_id: number for number, rater in enumerate(raters.values())}
    seats = [place.get(number, -1) for number in distinct(standing.rater_id).tolist()]
    rater = np.array(seats, dtype=np.intp)[numbered(standing.rater_id)]
    # Someone who has just withdrawn is no rater any more.
    order = np.argsort(rater, kind="stable")[np.count_nonzero(rater < 0) :]
    # A view is a trial in one arrangement. They are numbered as they first occur.
    view = numbered(standing.item_id, standing.arrangement.codes)[order]
    first, view = distinct(first_rows(view)), numbered(first_rows(view)[view])
    numbers, arrangements = standing.item_id[order[first]], standing.arrangement[order[first]]
    subjects, of_views = _subjects(design, trials, numbers.tolist(), arrangements)
    subject, shown = np.array(of_views, dtype=np.intp)[view], [trial for trial, _facts in subjects]

    sizes = np.array([len(trial.asked) for trial in shown], dtype=np.intp)
    counts = sizes[subject]
    row = np.repeat(order, counts)
    starts = (sizes.cumsum() - sizes)[subject] - (counts.cumsum() - counts)
    every = _asked(subjects).where(np.repeat(starts, counts) + np.arange(len(row)))
    if "options" in every.text:
        options = Column.derived(_as_arranged, every["options"], standing.arrangement[row])
        every = every.with_columns(options=options)

    questions = {question.name: question for trial in shown for question, _right in trial.asked}
    read = lru_cache(from_json)

    def value(answers: str, name: str, labels: str) -> str:
        answer = read(answers).get(name)
        return "" if answer is None else questions[name].decode(answer, tuple(read(labels or "[]")))

    def blank(answers: str, name: str, said: str) -> str:
        return "yes" if read(answers).get(name) == "" and not said else ""

    answers, names = standing.answers[row], every["question"]
    values = Column.derived(value, answers, names, every["options"])
    if any(question.optional for question in questions.values()):
        every = every.with_columns(blank=Column.derived(blank, answers, names, values))
    grouping = next((each.name for each in design.background if each.use == "group"), "")
    groups = [each.background.get(grouping, "") for each in raters.values()]
    roles = Column.of([*every["role"].names, "repeat"])
    return every.with_columns(
        rater=Column.of(list(raters))[rater[row]],
        group=Column.of(groups)[rater[row]],
        value=values,
        role=roles[np.where(standing.repeat[row], -1, every["role"].codes)],
        seconds=standing.seconds[row],
        skipped=standing.skipped[row],
    )


@lru_cache
def _arrangement(stored: str) -> Arrangement:
    places = from_json(stored)
    return None if places is None else tuple(places)


def _as_arranged(options: str, arrangement: str) -> str:
    return options and to_json(arranged(from_json(options), _arrangement(arrangement))).decode()


def _subjects(
    design: RatingDesign,
    trials: Mapping[int, _TrialCells],
    numbers: Iterable[int],
    arrangements: Iterable[str],
) -> tuple[list[_Subject], list[int]]:
    """What the views are about, and each one's place in that. Most arrangements change nothing."""
    subjects: list[_Subject] = []
    places, latest = [], dict[int, int]()
    for number, arrangement in zip(numbers, map(_arrangement, arrangements), strict=True):
        trial = trials[number]
        facts = design.protocol.facts(trial.slots, arrangement) if trial.slots else {}
        if number not in latest or subjects[latest[number]][1] != facts:
            latest[number] = len(subjects)
            subjects.append((trial, facts))
        places.append(latest[number])
    return subjects, places


def _asked(subjects: Sequence[_Subject]) -> "Judgments":
    """A row for each question on each subject. Its options are not yet arranged."""
    from assessment.judgments import Judgments

    cells, rows = {}, []
    for place, (trial, facts) in enumerate(subjects):
        cells[place] = trial.own | facts
        if trial.options:
            cells[place]["options"] = trial.options
        rows += [(place, question.name, right) for question, right in trial.asked]
    return Judgments.joined(cells, ("question", "expected"), rows)


def _trials(
    session: Session, study: Study, design: RatingDesign, runs: Sequence[Run]
) -> dict[int, _TrialCells]:
    # JSON comes as text, since most of it recurs and needs reading only once.
    asks = type_coerce(Trial.shown, JSON)["asked"].as_string()
    query = (
        select(Trial.id, Trial.role, Trial.page, Trial.explained, Trial.follows, Trial.expected)
        .add_columns(Trial.arm, cast(Trial.labels, Text), cast(Trial.factors, Text), asks)
        .add_columns(Explanation.run_id, Explanation.method, Explanation.layer, Explanation.target)
        .add_columns(Explanation.correct, cast(Explanation.scores, Text), Explanation.page_id)
        .add_columns(Page.name, Document.name)
        .select_from(Trial)
        .join(Slot)
        .join(Explanation)
        .join(Page, Page.id == Explanation.page_id)
        .join(Document)
        .where(Slot.study_id == study.id)
        .order_by(Slot.trial, Slot.place)
    )
    several = len({run.collection_id for run in runs}) > 1
    mismeasured = {run.id: kind_of(run).measured_otherwise(session, run) for run in runs}
    keys = {scale.key for scale in design.protocol.scales()}
    reported = [question for question in design.protocol.every_question if question.name in keys]
    models = {run.id: model_name(run) for run in runs}
    prefixes = {run.id: f"{run.collection.name}/" if several else "" for run in runs}
    read, expecting = cache(from_json), cache(partial(_expecting, reported))
    pages: dict[int, Cells] = {}
    trials: dict[int, _TrialCells] = {}
    number = 0
    for row in map(_SlotRow._make, session.connection().execute(query).yield_per(_BATCH)):
        if row.trial not in trials:
            prefix, number = prefixes[row.run_id], number + (not row.follows)
            page = {"page": prefix + row.name, "document": prefix + row.document}
            own = {
                "item": f"item {number}",
                "role": intern(row.role),
                **pages.setdefault(row.page, page),
                "model": models[row.run_id],
                "target": intern(row.target),
                "correct": YES_NO[row.correct],
                "condition": WITH_EXPLANATION if row.explained else WITHOUT_EXPLANATION,
                **({"arm": row.arm} if row.arm else {}),
                **read(row.factors),
            }
            asked = expecting(row.asked, row.role, row.correct, row.expected)
            trials[row.trial] = _TrialCells(own, [], asked, row.labels if read(row.labels) else "")
        trials[row.trial].slots.append(_slot(row, mismeasured[row.run_id]))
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
        trials[trial.id] = _TrialCells(own, [], [(question, None) for question in asked], "")
    return trials


def runs_in(session: Session, study: Study) -> list[Run]:
    """The runs that the sample has drawn on."""
    drawn = (
        select(Slot)
        .join(Explanation)
        .where(Slot.study_id == study.id, Explanation.run_id == Run.id)
    )
    sources = [source.run_id for source in study.sources]
    return list(
        session.scalars(select(Run).where(Run.id.in_(sources), drawn.exists()).order_by(Run.id))
    )


def _slot(row: _SlotRow, mismeasured: set[tuple[int, str]]) -> Cells:
    if not row.explained or row.role not in ("main", "practice"):
        return {"method": RANDOM if row.role == "decoy" and row.explained else ""}
    metrics = {} if (row.page_id, row.target) in mismeasured else from_json(row.scores)
    return {"method": intern(row.method), "layer": intern(row.layer), "metrics": metrics}


def _expecting(
    reported: list[Question], names: str, role: str, correct: bool | None, expected: str | None
) -> list[tuple[Question, str | None]]:
    asked = [each for each in reported if each.name in from_json(names)]
    if role == "check":
        return [(asked[0], expected)]
    return [(each, each.right_answer(correct=correct, expected=expected)) for each in asked]
