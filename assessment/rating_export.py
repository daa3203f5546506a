"""The raw export, one row a judgment, and what is withheld from it while a study is blind."""

import random
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

from assessment.csv_export import write_csv
from assessment.records import Rating, RatingStudy
from assessment.scales import write_scale

COLUMNS = (
    *("item", "page", "rater", "simulated", "group", "excluded", "role", "question", "value"),
    *("score", "applicable", "level", "scale", "expected", "seconds", "condition", "correct"),
    *("target", "model", "method", "layer", "background"),
)
WITHOUT_EXPLANATION = "no explanation"
SKIPPED = "skipped"
_WORDS = {True: "yes", False: "no", None: None}


def disclosed(study: RatingStudy) -> RatingStudy:
    """The study as the organiser may see it now. Every report and export starts here."""
    if not study.blind:
        return study
    # Item numbers and row order can follow the methods, so both are drawn afresh. An item's class
    # and correctness go too: with them it could be found in the preview, and then in its run.
    items = _aliases((rating.item for rating in study.ratings), "item")
    pages = _aliases((rating.page for rating in study.ratings), "page") | {"": ""}
    ratings = sorted(
        (
            Rating(
                items[r.item],
                r.rater,
                r.question,
                r.value,
                r.role,
                pages[r.page],
                group=r.group,
                expected=r.expected if r.role == "check" else None,
                seconds=r.seconds,
                skipped=r.skipped,
            )
            for r in study.ratings
        ),
        key=lambda rating: (rating.item, rating.rater),
    )
    return replace(study, facts=replace(study.facts, versions={}), ratings=ratings)


def raw_csv(study: RatingStudy) -> bytes:
    """Everything that `blindmark agreement` needs to arrive at the report's figures again."""
    study = disclosed(study)
    order = {question.key: i for i, question in enumerate(study.questions)}
    scales = {q.key: (q.level, write_scale(q)) for q in study.questions}
    scores = {
        (q.key, label): score
        for q in study.questions
        for label, score in zip(q.labels, q.scores or (), strict=False)
    }
    metrics = list(dict.fromkeys(chain.from_iterable(rating.metrics for rating in study.ratings)))
    simulated, excluded = study.facts.simulated, study.excluded
    conditions = {} if study.blind else {True: "explanation", False: WITHOUT_EXPLANATION}
    rows = (
        (
            r.item, r.page, r.rater, _WORDS[r.rater in simulated], r.group, excluded.get(r.rater),
            r.role, r.question, r.value, scores.get((r.question, r.value or "")),
            SKIPPED if r.skipped else _WORDS[r.value is not None], *scales[r.question], r.expected,
            r.seconds, conditions.get(r.explained), _WORDS[r.correct], r.target, r.model, r.method,
            r.layer, study.backgrounds.get(r.rater), *map(r.metrics.get, metrics),
        )
        for r in sorted(study.ratings, key=lambda rating: order[rating.question])
    )  # fmt: skip
    return write_csv([*COLUMNS, *metrics], rows)


def _aliases(names: Iterable[str], prefix: str) -> dict[str, str]:
    distinct = list(set(names))
    random.Random().shuffle(distinct)
    width = len(str(len(distinct)))
    return {name: f"{prefix}-{number:0{width}}" for number, name in enumerate(distinct, 1)}
