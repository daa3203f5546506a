"""A rating study's standing judgments, as the records that a report is made from."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from annotator.kie.stored import FieldsSummary
from annotator.pages.tables import Document, Page
from annotator.rating.description import describe, describe_blank
from annotator.rating.designs import RatingDesign, design_of, frozen_registration, translate_preset
from annotator.rating.judgments import OF_ASSIGNMENT
from annotator.rating.omissions import kept_out_of
from annotator.rating.pool import RANDOM, model_name
from annotator.rating.tables import Assignment, FrozenSample, Judgment, Rater, Trial
from annotator.runs.operations import summaries_of
from annotator.runs.tables import Explanation, Run
from annotator.studies.disclosures import erasures, organisers_among
from annotator.studies.participants import participants_of
from annotator.studies.tables import Participant, Study
from assessment import records
from assessment.design.protocols import Question
from assessment.factors import WITH_EXPLANATION, WITHOUT_EXPLANATION, YES_NO
from assessment.files.tables import to_number
from assessment.language import gettext as _
from assessment.records import Facts, KeptOut, RatingStudy, RegisteredPlan

if TYPE_CHECKING:
    from assessment.judgments import Judgments

_VERDICTS = {YES_NO[True]: "right", YES_NO[False]: "wrong"}


class StandingJudgment(NamedTuple):
    """The last revision of an assignment, with the time spent on all of them."""

    item_id: int
    repeat: bool
    answers: dict[str, str]
    seconds: float


def study_records(session: Session, study: Study) -> RatingStudy:
    design = design_of(study)
    items, runs = _items(session, study)
    raters = select(Rater.participant_id).where(Rater.study_id == study.id)
    judged = standing_judgments(session, Assignment.rater_id.in_(raters))
    people = select(Participant, Rater).join(Rater).where(Rater.study_id == study.id)
    backgrounds, simulated, answered, by_rater = {}, set(), {}, {}
    for participant, rater in session.execute(people.order_by(Participant.number)):
        name, own = participant.pseudonym, judged[participant.id]
        by_rater[name, rater.background.get("group", "")] = own
        backgrounds[name] = "; ".join(f"{key}: {said}" for key, said in rater.background.items())
        done = sum(bool(standing.answers) for standing in own)
        answered[name] = done / rater.turns if rater.turns else None
        if participant.simulated:
            simulated.add(name)
    judgments = _judgments(design, items, by_rater)
    sample = session.get(FrozenSample, study.id)
    sentences = describe(design, sample) if sample else []
    sentences += organisers_among(p for p in participants_of(session, study) if judged.get(p.id))
    sentences += erasures(session, study)
    if any(map(_measures_gold, runs)) and not study.is_blind:
        sentences.append(_("Metrics are held against ratings only where the span was the gold's."))
    omitted = kept_out_of(session, study) if sample else []
    plan, kept_out = None, [KeptOut(method, _(why), count) for method, why, count in omitted]
    if (frozen := frozen_registration(study)) and study.opened_at:
        sentences += [] if study.is_blind else describe_blank(frozen.blank)
        if frozen.primary:
            plan = RegisteredPlan(
                **frozen.primary._asdict(), digest=frozen.digest, frozen_at=study.opened_at
            )
    facts = Facts(
        title=study.title,
        seed=study.seed,
        design=sentences,
        versions={} if study.is_blind else _versions(runs),
        simulated=frozenset(simulated),
    )
    return RatingStudy(
        facts=facts,
        questions=[scale_of(question) for question in design.protocol.questions],
        judgments=judgments,
        excluded=_excluded(design, judgments, answered),
        backgrounds=backgrounds,
        blind=study.is_blind,
        unblinded_at=study.unblinded_at,
        plan=plan,
        kept_out=kept_out,
    )


def standing_judgments(
    session: Session, which: ColumnElement[bool]
) -> dict[int, list[StandingJudgment]]:
    """By rater, for the assignments that meet `which`."""
    query = (
        select(Assignment.rater_id, Assignment.item_id, Assignment.repeat)
        .add_columns(Judgment.answers, Judgment.seconds, Judgment.revision)
        .join(Judgment, OF_ASSIGNMENT)
        .where(which)
        .order_by(Assignment.rater_id, Assignment.position, Judgment.revision)
    )
    judged: dict[int, list[StandingJudgment]] = defaultdict(list)
    for rater, item_id, repeat, answers, seconds, revision in session.connection().execute(query):
        earlier = judged[rater].pop().seconds if revision > 1 else 0
        judged[rater].append(StandingJudgment(item_id, repeat, answers, seconds + earlier))
    return judged


def scale_of(question: Question) -> records.Scale:
    """Unscored points of an ordered scale stand for their numbers, or else for their ranks."""
    labels = question.values
    scores = [choice.score for choice in question.choices]
    if None in scores:
        scores = [to_number(label) for label in labels]
    if None in scores:
        scores = [float(rank) for rank in range(1, len(labels) + 1)]
    ordered = sorted(zip((score or 0 for score in scores), labels, strict=True), key=lambda p: p[0])
    nominal = question.level == "nominal"
    return records.Scale(
        key=question.name,
        title=translate_preset(question.prompt),
        labels=tuple(labels if nominal else (label for _score, label in ordered)),
        scores=None if nominal else tuple(score for score, _label in ordered),
        level=question.level,
    )


def _items(session: Session, study: Study) -> tuple[dict[int, dict[str, Any]], list[Run]]:
    """For each item, all that does not depend on the rater; and the items' runs."""
    query = (
        select(
            Trial.id, Trial.role, Trial.page, Trial.expected, Trial.shown["explained"].as_boolean()
        )
        .add_columns(Explanation.run_id, Explanation.method, Explanation.layer, Explanation.target)
        .add_columns(Explanation.correct, Explanation.scores, Page.id, Page.name, Document.name)
        .join(Explanation, Explanation.id == Trial.explanation_id)
        .join(Page, Page.id == Explanation.page_id)
        .join(Document)
        .where(Trial.study_id == study.id)
        .order_by(Trial.id)
    )
    rows = session.connection().execute(query).all()
    runs = {number: session.get_one(Run, number) for number in {row.run_id for row in rows}}
    several = len({run.collection_id for run in runs.values()}) > 1
    mismeasured = {number: _off_gold(session, run) for number, run in runs.items()}
    pages: dict[int, dict[str, str]] = {}
    items = {}
    for number, row in enumerate(rows, start=1):
        item_id, role, page, expected, explained, run_id, method, layer, target, *rest = row
        correct, scores, page_id, name, document = rest
        run = runs[run_id]
        prefix = f"{run.collection.name}/" if several else ""
        items[item_id] = {
            "item": f"item {number}",
            "role": role,
            **pages.setdefault(page, {"page": prefix + name, "document": prefix + document}),
            "method": RANDOM if role == "decoy" else "",
            "model": model_name(run),
            "target": target,
            "correct": YES_NO[correct],
            "condition": WITH_EXPLANATION if explained else WITHOUT_EXPLANATION,
            "expected": expected,
        }
        if explained and role in ("main", "practice"):
            metrics = {} if (page_id, target) in mismeasured[run_id] else scores
            items[item_id] |= {"method": method, "layer": layer, "metrics": metrics}
    # Where all pages are of one document, they are what the study samples.
    if len({own["document"] for own in pages.values()}) in (1, len(pages)):
        items = {item_id: item | {"document": ""} for item_id, item in items.items()}
    return items, sorted(runs.values(), key=lambda run: run.id)


def _measures_gold(run: Run) -> bool:
    """A layout model's metrics explain the gold span, while raters see the predicted one's."""
    return run.kind == "kie" and run.model is not None


def _off_gold(session: Session, run: Run) -> set[tuple[int, str]]:
    """The pages and fields whose metrics are not those of the explanation that raters saw."""
    if not _measures_gold(run):
        return set()
    return {
        (page_id, field)
        for page_id, summary in summaries_of(session, run, FieldsSummary).items()
        for field, found in summary.fields.items()
        if not found.is_gold
    }


def _judgments(
    design: RatingDesign,
    items: Mapping[int, Mapping[str, Any]],
    by_rater: Mapping[tuple[str, str], Sequence[StandingJudgment]],
) -> "Judgments":
    """`by_rater` goes by each one's pseudonym and group."""
    from assessment.judgments import Judgments

    rows = []
    asked = {shown: design.protocol.asked(explained=shown) for shown in (True, False)}
    verdicts = {q.name for q in asked[True] if q.is_verdict}
    for (rater, group), own in by_rater.items():
        for item_id, repeat, answers, seconds in own:
            item = items[item_id]
            is_check, role = item["role"] == "check", "repeat" if repeat else item["role"]
            questions = asked[item["condition"] == WITH_EXPLANATION]
            for name in (q.name for q in (asked[True][:1] if is_check else questions)):
                verdict = _VERDICTS.get(item["correct"]) if name in verdicts else None
                expected = item["expected"] if is_check else verdict
                value = answers.get(name)
                rows.append(
                    (item_id, rater, group, name, value, role, expected, seconds, not answers)
                )
    names = "rater", "group", "question", "value", "role", "expected", "seconds", "skipped"
    return Judgments.joined(items, names, rows)


def _excluded(
    design: RatingDesign, judgments: "Judgments", answered: Mapping[str, float | None]
) -> dict[str, str]:
    """The exclusion rules that each rater breaks, given the share of items that they answered."""
    from assessment.statistics.conduct import conduct_of

    if not design.exclusions.describe():
        return {}
    by_rater, nothing, excluded = dict(judgments.by("rater")), judgments.blank(0), {}
    for name, completed in answered.items():
        main, _repeats, same, checks = conduct_of(by_rater.get(name, nothing))
        if reasons := design.exclusions.reasons(
            failed_checks=checks.count(False),
            median_seconds=statistics.median(main.seconds.tolist()) if main else None,
            repeat_agreement=statistics.fmean(same) if same else None,
            completed=completed,
        ):
            excluded[name] = "; ".join(reasons)
    return excluded


def _versions(runs: Sequence[Run]) -> dict[str, str]:
    versions = {run.model.name: run.model.digest[:12] for run in runs if run.model}
    for run in runs:
        versions |= run.versions
    return versions
