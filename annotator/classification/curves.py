"""Each method's mean deletion and insertion curves, for a run's report."""

from collections import defaultdict
from statistics import fmean

from sqlalchemy import select, type_coerce
from sqlalchemy.orm import Session

from annotator.core.json_columns import TypedJson
from annotator.runs.tables import Explanation, Run
from assessment.language import gettext as _
from assessment.report.charts import Lines
from assessment.report.model import Cell, Grid, Number, Section
from assessment.report.terms import Term, titled

CURVES = ("deletion", "insertion")


def curves_section(session: Session, run: Run) -> Section:
    section = Section(_("Deletion and insertion"))
    if not (means := _mean_curves(session, run)):
        return section
    section.findings.append(
        _(
            "Pixels are removed, or put back into a blurred image, in the order of the "
            "prediction's map. A faithful map makes the probability fall early, and rise early. "
            "Each score is the area under a curve."
        )
    )
    words = {
        "deletion": (_("Deletion: lower is better"), _("Percentage of pixels removed")),
        "insertion": (_("Insertion: higher is better"), _("Percentage of pixels put back")),
    }
    for name, by_method in means.items():
        title, across = words[name]
        rows = list(zip(titled(list(by_method)), by_method.values(), strict=True))
        section.add(Lines(f"{name}_curves", title, across, _("Mean probability"), rows))
        section.add(_points(name, title, across, rows))
    return section


def _mean_curves(session: Session, run: Run) -> dict[str, dict[str, list[float]]]:
    """By curve and method, over the pages."""
    stored = type_coerce(Explanation.data["curves"], TypedJson(dict[str, list[float]]))
    query = select(Explanation.method, stored).filter_by(run_id=run.id).order_by(Explanation.id)
    pages: dict[str, dict[str, list[list[float]]]] = defaultdict(lambda: defaultdict(list))
    for method, curves in session.execute(query):
        for name, curve in (curves or {}).items():
            pages[name][method].append(curve)
    return {
        name: {method: list(map(fmean, zip(*own, strict=True))) for method, own in each.items()}
        for name, each in pages.items()
    }


def _points(name: str, title: str, across: str, curves: list[tuple[str, list[float]]]) -> Grid:
    steps = list(zip(*(values for _method, values in curves), strict=True))
    rows: list[list[Cell]] = [
        [Number.of(100 * step / (len(steps) - 1), decimals=1), *map(Number.of, values)]
        for step, values in enumerate(steps)
    ]
    columns = [Term(across, "pixels"), *(method for method, _values in curves)]
    return Grid(name, title, columns, rows, detail=True)
