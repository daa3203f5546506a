"""How many joined, finished and were excluded in each arm."""

from assessment.language import gettext as _
from assessment.records import ArmCount, RatingStudy
from assessment.report.comparison import level_names
from assessment.report.model import Cell, Grid, Section


def _named(study: RatingStudy) -> list[ArmCount]:
    names = level_names("arm", [count.arm for count in study.arms])
    return [count._replace(arm=names[count.arm]) for count in study.arms]


def arms_section(study: RatingStudy) -> Section:
    section = Section(_("Arms"))
    rows: list[list[Cell]] = [list(count) for count in _named(study)]
    columns = [_("Arm"), _("Joined the arm"), _("Finished"), _("Excluded"), _("Withdrew or erased")]
    section.add(Grid("arms", _("Participants in each arm"), columns, rows))
    return section


def arms_sentences(study: RatingStudy) -> list[str]:
    sentences = []
    for count in _named(study):
        sentences.append(
            _(
                "%(arm)s: %(joined)d joined, %(finished)d finished, %(excluded)d excluded.",
                **count._asdict(),
            )
        )
        if count.erased:
            sentences.append(
                _("Of those who joined it, withdrew or were erased: %(count)d.", count=count.erased)
            )
    return sentences
