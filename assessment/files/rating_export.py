"""The raw export, one row a judgment, and what is withheld from it while a study is blind."""

from collections import defaultdict
from dataclasses import replace
from itertools import chain

from assessment.files.csv_export import write_csv
from assessment.files.ratings.scales import write_scale
from assessment.language import gettext as _
from assessment.records import WITH_EXPLANATION, WITHOUT_EXPLANATION, Rating, RatingStudy

COLUMNS = (
    *("item", "page", "rater", "simulated", "group", "excluded", "role", "question", "value"),
    *("score", "applicable", "level", "scale", "expected", "seconds", "condition", "correct"),
    *("target", "model", "method", "layer", "background"),
)
SKIPPED = "skipped"
# What a blind export keeps of a rating, without None so that it can be sorted.
_Shown = tuple[str, str, str, str, str, float, bool, str]
_WORDS = {True: "yes", False: "no", None: None}


def disclosed(study: RatingStudy) -> RatingStudy:
    """The study as the organiser may see it now. Every report and export starts here."""
    if not study.blind:
        return study
    if not all(rating.explained for rating in study.ratings):
        study = _alike_in_both_conditions(study)
    # Item numbers and row order can follow the methods, so both are made anew from what is shown.
    # Class and correctness go too: with them an item could be found in the preview, then its run.
    pages: defaultdict[str, defaultdict[str, list[_Shown]]] = defaultdict(lambda: defaultdict(list))
    for r in study.ratings:
        expected = r.expected if r.role == "check" else None
        seconds = -1 if r.seconds is None else r.seconds
        pages[r.page or r.item][r.item].append(
            (
                r.role,
                r.rater,
                r.question,
                r.value or "",
                expected or "",
                seconds,
                r.skipped,
                r.group,
            )
        )
    contents = sorted(sorted(map(sorted, items.values())) for items in pages.values())
    numbered = ((page, item) for page, items in enumerate(contents, 1) for item in items)
    ratings = [
        Rating(
            f"item-{number}",
            rater,
            question,
            value or None,
            role,
            f"page-{page}",
            group=group,
            expected=expected or None,
            seconds=None if seconds < 0 else seconds,
            skipped=skipped,
        )
        for number, (page, item) in enumerate(numbered, 1)
        for role, rater, question, value, expected, seconds, skipped, group in item
    ]
    facts = replace(study.facts, versions={})
    return replace(study, facts=facts, ratings=ratings, plan=None, kept_out=())


def _alike_in_both_conditions(study: RatingStudy) -> RatingStudy:
    """An item's questions, and the time that they took, would tell whether it was explained."""
    shared = {rating.question for rating in study.ratings if not rating.explained}
    said = _("Times and questions about the explanation are withheld while the study is blind.")
    return replace(
        study,
        facts=replace(study.facts, design=[*study.facts.design, said]),
        questions=[question for question in study.questions if question.key in shared],
        ratings=[r._replace(seconds=None) for r in study.ratings if r.question in shared],
    )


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
    conditions = {} if study.blind else {True: WITH_EXPLANATION, False: WITHOUT_EXPLANATION}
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
