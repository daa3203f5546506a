"""Taking a plan's standard deviations from an earlier study."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.accounts.privacy import is_owned
from annotator.core.errors import UserError
from annotator.core.names import number_of
from annotator.rating.designs import RatingDesign, design_of
from annotator.rating.records import study_records
from annotator.studies.tables import Study
from assessment.design.planning import MOST_TIES, Spreads
from assessment.design.primary import Primary
from assessment.errors import FitError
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
    refusal = _("There is no closed or unblinded rating study “%(name)s” of yours.", name=name)
    pilot = session.get_one(
        Study, number_of(name, {s.id: s.title for s in pilots(session)}, refusal)
    )
    if _scale(design, primary.question) != _scale(design_of(pilot), primary.question):
        cause = _("it did not ask “%(question)s” on the same scale", question=primary.question)
        raise _unusable(pilot.title, cause)
    records = study_records(session, pilot)
    try:
        found, ties = _figures(records, primary)
    except FitError as error:
        raise _unusable(pilot.title, str(error)) from None
    sds = {term.replace(":", "_"): float(f"{sd:.3g}") for term, sd in found.items()}
    raters = set(records.main["rater"].present)
    # By number, since a title must go when its study is deleted.
    source = _("pilot study %(number)d (raters: %(count)d)", number=pilot.id, count=len(raters))
    if simulated := raters & records.facts.simulated:
        source += " " + _("(simulated: %(count)d)", count=len(simulated))
    changes = {"sd": Spreads.model_validate(sds), "ties": ties, "source": source, "pilot": ""}
    changes |= {"piloted": True, "question": primary.question, "factor": primary.factor}
    return design.model_copy(update={"plan": design.plan.model_copy(update=changes)})


def _scale(design: RatingDesign, question: str) -> list[object]:
    """What gives a standard deviation on this question its meaning."""
    scales = (each.scale() for each in design.protocol.every_question)
    return [(scale.labels, scale.scores, scale.bounds) for scale in scales if scale.key == question]


def true_to_pilot(design: RatingDesign, earlier: RatingDesign) -> RatingDesign:
    """Refuse to go on crediting a pilot with figures, or for a comparison, that it did not give."""
    plan = design.plan
    piloted = earlier.plan.piloted and plan.source == earlier.plan.source
    basis = {"question", "factor", "sd", "ties"}
    now, before = (
        (each.plan.model_dump(include=basis), _scale(each, each.plan.question))
        for each in (design, earlier)
    )
    if piloted and now != before:
        raise UserError(
            _(
                "plan.source: the standard deviations, the question or the factor are no longer "
                "the pilot's. Choose the pilot again, or say where the figures now come from."
            )
        )
    return design.model_copy(update={"plan": plan.model_copy(update={"piloted": piloted})})


def _figures(records: RatingStudy, primary: Primary) -> tuple[dict[str, float], float | None]:
    """The standard deviations and, of preferences, the share of ties."""
    from assessment.design.piloting import mixed_sds, paired_sds, paired_ties
    from assessment.statistics.answers import Answers
    from assessment.statistics.inference.outcomes import Outcome
    from assessment.statistics.inference.preferences import Preferences

    [question] = [each for each in records.questions if each.key == primary.question]
    if question.purpose == "preference":
        given = Preferences.of(question, records.main)
        if primary.factor in given.answers["sides"].present:
            return paired_sds(given), min(round(paired_ties(given), 2), MOST_TIES)
    else:
        for outcome in Outcome.every(Answers.of(question, records.main)):
            judgments = outcome.observations(primary.factor)
            if judgments and outcome.is_accuracy == primary.is_accuracy:
                return mixed_sds(judgments, is_accuracy=primary.is_accuracy), None
    raise FitError(_("it has no answers to compare by %(factor)s", factor=primary.factor))


def _unusable(title: str, cause: str) -> UserError:
    return UserError(_("“%(title)s” cannot be the pilot: %(cause)s.", title=title, cause=cause))
