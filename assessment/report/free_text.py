"""What people wrote in their own words. It is listed, and never analysed."""

from assessment.files.tables import natural_order
from assessment.language import gettext as _
from assessment.records import RatingStudy
from assessment.report.comparison import level_names
from assessment.report.methods import participant
from assessment.report.model import Cell, Grid, Section


def text_section(study: RatingStudy) -> Section:
    section = Section(_("Free text"))
    every = study.counted(study.judgments)
    every = every.where(every["role"].among({"main", "questionnaire"}) & ~every["value"].equals(""))
    for question in (question for question in study.questions if question.kind == "text"):
        given = every.having(question=question.key)
        arms, methods = (level_names(f, natural_order(given[f].present)) for f in ("arm", "method"))
        rows: list[list[Cell]] = [
            [
                participant(rater, study.facts),
                arms[arm] or None,
                item,
                methods[method] or None,
                text,
            ]
            for rater, own in given.by("rater")
            for arm, item, method, text in zip(
                own["arm"], own["item"], own["method"], own["value"], strict=True
            )
        ]
        columns = [_("Rater"), _("Arm"), _("Item"), _("Method"), _("Answer")]
        note = _("As they were written. Excluded raters’ answers are in the raw export alone.")
        key = f"text-{question.key}"
        section.add(Grid(key, question.title, columns, rows, note, labels=4, is_prose=True))
    return section
