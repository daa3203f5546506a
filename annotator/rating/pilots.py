"""Taking a plan's standard deviations from an earlier study."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.accounts.privacy import is_owned
from annotator.core.errors import UserError
from annotator.core.names import number_of
from annotator.rating.designs import RatingDesign, design_of
from annotator.rating.records import study_records
from annotator.studies.tables import Study
from assessment.design.planning import Planning, Spreads, default_sds
from assessment.design.primary import Primary
from assessment.language import gettext as _
from assessment.records import RatingStudy


def pilots(session: Session) -> list[Study]:
    """One's own rating studies whose results are on view."""
    query = select(Study).where(Study.kind == "rating", Study.state != "draft")
    own = session.scalars(query.where(is_owned(session, Study.id)).order_by(Study.id.desc()))
    return [study for study in own if not study.is_blind]


def with_pilot(
    session: Session, design: RatingDesign, primary: Primary | None, name: str
) -> RatingDesign:
    """The design with the pilot's figures in it, so that it does not depend on the pilot."""
    if primary is None:
        raise UserError(_("plan.pilot: the design has nothing to compare."))
    if primary.question == design.protocol.primary and design.protocol.compared:
        raise UserError(
            _(
                "plan.pilot: preferences give no standard deviations. Enter your own under "
                "plan.sd, or keep the defaults."
            )
        )
    refusal = _("There is no closed or unblinded rating study “%(name)s” of yours.", name=name)
    pilot = session.get_one(
        Study, number_of(name, {s.id: s.title for s in pilots(session)}, refusal)
    )
    scales = [
        [
            (scale.labels, scale.scores)
            for scale in (question.scale() for question in each.protocol.every_question)
            if scale.key == primary.question
        ]
        for each in (design, design_of(pilot))
    ]
    if scales[0] != scales[1]:
        cause = _("it did not ask “%(question)s” on the same scale", question=primary.question)
        raise _unusable(pilot.title, cause)
    records = study_records(session, pilot)
    sds = {
        term.replace(":", "_"): float(f"{sd:.3g}") for term, sd in _sds(records, primary).items()
    }
    raters = set(records.main["rater"].present)
    # By number, since a title must go when its study is deleted.
    source = _("pilot study %(number)d (raters: %(count)d)", number=pilot.id, count=len(raters))
    if simulated := raters & records.facts.simulated:
        source += " " + _("(simulated: %(count)d)", count=len(simulated))
    changes = {"sd": Spreads.model_validate(sds), "source": source, "pilot": ""}
    changes |= {"piloted": True, "question": primary.question, "factor": primary.factor}
    return design.model_copy(update={"plan": design.plan.model_copy(update=changes)})


def true_to_pilot(design: RatingDesign, earlier: Planning) -> RatingDesign:
    """Refuse to go on crediting a pilot with figures, or for a comparison, that it did not give."""
    plan = design.plan
    piloted = earlier.piloted and plan.source == earlier.source
    basis = {"question", "factor", "sd"}
    if piloted and plan.model_dump(include=basis) != earlier.model_dump(include=basis):
        raise UserError(
            _(
                "plan.source: the standard deviations, the question or the factor are no longer "
                "the pilot's. Choose the pilot again, or say where the figures now come from."
            )
        )
    return design.model_copy(update={"plan": plan.model_copy(update={"piloted": piloted})})


def _sds(records: RatingStudy, primary: Primary) -> dict[str, float]:
    """Terms that the pilot could not tell apart share their variance as the defaults do."""
    from assessment.statistics.answers import Answers
    from assessment.statistics.inference.contrasts import compare
    from assessment.statistics.inference.formula import homes_of
    from assessment.statistics.inference.outcomes import Outcome

    [question] = [each for each in records.questions if each.key == primary.question]
    outcomes = Outcome.every(Answers.of(question, records.main))
    found = [
        o.observations(primary.factor) for o in outcomes if o.is_accuracy == primary.is_accuracy
    ]
    if not found or (judgments := found[0]) is None:
        cause = _("it has no answers to compare by %(factor)s", factor=primary.factor)
        raise _unusable(records.facts.title, cause)
    comparison, homes = compare(judgments), homes_of(judgments)
    if comparison.reason or not comparison.variances["residual"]:
        raise _unusable(records.facts.title, comparison.reason or _("its raters never disagree"))
    usual = {t: sd**2 for t, sd in default_sds(1, is_accuracy=primary.is_accuracy).items()}
    together = {home: sum(usual[t] for t in homes if homes[t] == home) for home in homes.values()}
    return {
        term: (comparison.variances[home] * usual[term] / together[home]) ** 0.5
        for term, home in homes.items()
    }


def _unusable(title: str, cause: str) -> UserError:
    return UserError(_("“%(title)s” cannot be the pilot: %(cause)s.", title=title, cause=cause))
