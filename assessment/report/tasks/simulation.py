"""The report of a simulation study: do explanations help people to predict the model?"""

from assessment.factors import WITHOUT_EXPLANATION
from assessment.files.tables import natural_order
from assessment.language import gettext as _
from assessment.records import RatingStudy
from assessment.report.charts import Dots, Panels
from assessment.report.model import Cell, Grid, Report, Section
from assessment.report.opening import at_most
from assessment.report.ratings import TaskResults, rating_report
from assessment.report.tasks.accuracy import (
    accuracy_of,
    accuracy_section,
    shares_note,
    shares_sentence,
    shown_to,
)
from assessment.report.terms import Term, key_of
from assessment.statistics.arrays import Mask
from assessment.statistics.figures import Figure
from assessment.statistics.inference.crossed import CrossedUnits, crossed_share
from assessment.statistics.inference.outcomes import Outcome
from assessment.statistics.inference.utility import utility


def simulation_report(study: RatingStudy) -> Report:
    return rating_report(study, task=_results)


def _results(study: RatingStudy) -> TaskResults | None:
    if (outcome := accuracy_of(study, "prediction")) is None:
        return None
    arms, session = shown_to(outcome.answers), outcome.answers["session"]
    sessions = {key: session.equals(key) for key in natural_order(session.present)}
    accuracies, utilities = _sessions(outcome, arms, sessions), _utility(outcome, arms, sessions)
    said = _(
        "An answer is right if it is the model's. Utility-K is an arm's accuracy in session K over "
        "that of the arm without explanations, and utility is its mean over the sessions; their "
        "intervals are for the logarithm, by the delta method, and are not corrected."
    )
    return TaskResults(
        sections=[accuracies, utilities, accuracy_section(outcome, study.plan)],
        evidence=accuracies,
        answer=" ".join([*accuracies.findings, *at_most(utilities.findings)]),
        methods=[said, shares_sentence()],
        outcome=outcome,
    )


def _sessions(outcome: Outcome, arms: dict[str, Mask], sessions: dict[str, Mask]) -> Section:
    section, units = Section(_("Predicting the model")), CrossedUnits.of(outcome.answers)

    def accuracy(keep: Mask) -> Figure:
        return crossed_share(outcome.scores[keep], units.where(keep))

    names = [Term(_("Session %(number)s", number=key), f"session {key}") for key in sessions]
    by_arm = [
        (name, [accuracy(own & keep) for keep in sessions.values()]) for name, own in arms.items()
    ]
    rows: list[list[Cell]] = [[name, *shares, accuracy(arms[name])] for name, shares in by_arm]
    title, columns = _("Accuracy by arm and session"), [_("Arm"), *names, _("All sessions")]
    section.add(Panels("sessions", title, _("Accuracy"), names, {"": by_arm}))
    section.add(Grid("sessions", title, columns, rows, shares_note()))
    correct = outcome.answers["correct"]
    rows = [
        [name, accuracy(own & correct.equals("yes")), accuracy(own & correct.equals("no"))]
        for name, own in arms.items()
    ]
    if any(correct.present):
        columns = [_("Arm"), _("Right prediction"), _("Wrong prediction")]
        note = _("Giving the true answer scores only where the model is right.")
        title = _("Accuracy where the model is right, and wrong")
        section.add(Grid("model-errors", title, columns, rows, f"{note} {shares_note()}"))
    share = crossed_share(outcome.scores, units)
    section.findings.append(
        _("In all, people predicted %(share)s of the model's answers.", share=share)
    )
    return section


def _utility(outcome: Outcome, arms: dict[str, Mask], sessions: dict[str, Mask]) -> Section:
    section, units = Section(_("Utility")), CrossedUnits.of(outcome.answers)
    explained = {name: own for name, own in arms.items() if key_of(name) != WITHOUT_EXPLANATION}
    baselines = [own for name, own in arms.items() if name not in explained]
    if not baselines or not explained:
        section.omissions.append(_("Utility needs answers both with and without explanations."))
        return section
    spans = [*([keep] for keep in sessions.values()), list(sessions.values())]
    found = {
        name: [utility(outcome.scores, units, own, baselines[0], span) for span in spans]
        for name, own in explained.items()
    }
    columns = [
        _("Arm"),
        *(Term(_("Utility-%(number)s", number=k), f"utility {k}") for k in sessions),
    ]
    rows: list[list[Cell]] = [[name, *figures] for name, figures in found.items()]
    note = _("Above 1, explanations help people to predict the model.")
    title, overall = _("Utility"), [(name, figures[-1]) for name, figures in found.items()]
    section.add(Grid("utility", title, [*columns, title], rows, note))
    section.add(Dots("utility", title, title, overall, line=1, include=()))
    section.findings += [_("%(arm)s has utility %(figure)s.", arm=n, figure=f) for n, f in overall]
    return section
