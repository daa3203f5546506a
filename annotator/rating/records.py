"""A rating study's standing judgments, as the records that a report is made from."""

import statistics
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

from sqlalchemy import JSON, exists, select, type_coerce
from sqlalchemy.orm import Session

from annotator.rating.columns import judgment_columns, runs_in
from annotator.rating.description import describe, describe_blank
from annotator.rating.designs import RatingDesign, design_of, frozen_registration, scales_of
from annotator.rating.omissions import kept_out_of
from annotator.rating.seats import arms_of_versions
from annotator.rating.standing import standing_columns
from annotator.rating.tables import Assignment, FrozenSample, Rater, Trial
from annotator.runs.kinds import kind_of
from annotator.runs.tables import Run
from annotator.studies.disclosures import erasures, organisers_among
from annotator.studies.participants import participants_of
from annotator.studies.tables import Participant, Study
from assessment.design.allocation import arms_among
from assessment.language import gettext as _
from assessment.questions.questionnaire import Around
from assessment.records import ArmCount, Facts, KeptOut, RatingStudy, RegisteredPlan

if TYPE_CHECKING:
    from assessment.judgments import Judgments


def study_records(session: Session, study: Study) -> RatingStudy:
    design = design_of(study)
    seated = select(Rater.participant_id).where(Rater.study_id == study.id)
    standing = standing_columns(session, Assignment.rater_id.in_(seated))
    judged = standing.answered()
    people = select(Participant, Rater).join(Rater).where(Rater.study_id == study.id)
    backgrounds, simulated, finished, answered, raters = {}, set(), set(), {}, {}
    for participant, rater in session.execute(people.order_by(Participant.number)):
        name = participant.pseudonym
        raters[name] = rater
        backgrounds[name] = "; ".join(f"{key}: {said}" for key, said in rater.background.items())
        around = Around.of(design.questionnaires, rater.arm)
        items = around.items(rater.turns)
        done = sum(judged.get(participant.id, [])[around.before :][:items])
        answered[name] = done / items if items else None
        if participant.finished_at:
            finished.add(name)
        if participant.simulated:
            simulated.add(name)
    runs = runs_in(session, study)
    judgments = judgment_columns(session, study, design, raters, standing, runs)
    excluded = _excluded(design, judgments, answered)
    sample = session.get(FrozenSample, study.id)
    sentences = describe(design, sample) if sample else []
    if any(run.state != "done" for run in runs):
        sentences.append(_("The draw was from the first pages of a run that was stopped early."))
    sentences += _layout(session, study)
    sentences += organisers_among(p for p in participants_of(session, study) if p.id in judged)
    sentences += erasures(session, study)
    if any(kind_of(run).measures_gold(run) for run in runs) and not study.is_blind:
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
    arms, erased = arms_among(arms_of_versions(session, study)), sample.erased if sample else {}
    return RatingStudy(
        facts=facts,
        questions=[*scales_of(design), *(s for q in design.questionnaires for s in q.scales())],
        judgments=judgments,
        excluded=excluded,
        backgrounds=backgrounds,
        blind=study.is_blind,
        unblinded_at=study.unblinded_at,
        plan=plan,
        kept_out=kept_out,
        arms=_arm_counts(arms, raters, finished, excluded, erased),
    )


def _layout(session: Session, study: Study) -> list[str]:
    """From what was frozen, since release 0.1.0 showed the same designs otherwise."""
    layout = type_coerce(Trial.shown, JSON)["slots", 0, "layout"].as_string()
    is_halved = exists().where(Trial.study_id == study.id, layout == "half")
    said = _("Beside each explanation stood its image, without the marks and in its own colours.")
    return [said] if session.scalar(select(is_halved)) else []


def _arm_counts(
    arms: Sequence[str],
    raters: Mapping[str, Rater],
    finished: set[str],
    excluded: Collection[str],
    erased: Mapping[str, int],
) -> list[ArmCount]:
    members = {arm: {n for n, rater in raters.items() if rater.arm == arm} for arm in arms if arm}
    counts = []
    for arm, own in members.items():
        gone, left_out = erased.get(arm, 0), own.intersection(excluded)
        counts.append(ArmCount(arm, len(own) + gone, len(own & finished), len(left_out), gone))
    return counts


def _excluded(
    design: RatingDesign, judgments: "Judgments", answered: Mapping[str, float | None]
) -> dict[str, str]:
    """The exclusion rules that each rater breaks, given the share of items that they answered."""
    from assessment.statistics.conduct import conduct_of

    if not design.exclusions.describe():
        return {}
    conducts, excluded = conduct_of(judgments, list(answered), design.protocol.scales()), {}
    for (name, completed), own in zip(answered.items(), conducts, strict=True):
        if reasons := design.exclusions.reasons(
            failed_checks=own.checks.tolist().count(False),
            median_seconds=statistics.median(own.seconds.tolist()) if len(own.seconds) else None,
            repeat_agreement=float(own.same.mean()) if len(own.same) else None,
            completed=completed,
        ):
            excluded[name] = "; ".join(reasons)
    return excluded


def _versions(runs: Sequence[Run]) -> dict[str, str]:
    versions = {run.model.name: run.model.digest[:12] for run in runs if run.model}
    for run in runs:
        versions |= run.versions
    return versions
