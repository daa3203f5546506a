"""What each method and metric of a run cost, after SegClarity's Table 7."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean, stdev

from assessment.language import N_
from assessment.language import gettext as _
from assessment.report.model import Cell, Grid, Number, Section
from assessment.report.terms import Term
from assessment.titles import title

_STEPS = {
    "forward": N_("Forward pass, for all methods"),
    "scores": N_("Post-processing, PG, CH and ACS"),
    "plausibility": N_("Plausibility"),
    "faithfulness": N_("Faithfulness"),
    "curves": N_("Deletion and insertion"),
    "modality": N_("Modality sensitivity"),
}
_METRICS = ("infidelity", "sensitivity", *_STEPS)


def times_section(pages: Iterable[Mapping[str, float] | None]) -> Section:
    """Empty for imported runs, and for those made before times were recorded."""
    times = defaultdict(list)
    for page in filter(None, pages):
        for step, seconds in page.items():
            times[step].append(seconds)
    rows: list[list[Cell]] = []
    for step in sorted(times, key=lambda step: (step != "forward", step in _METRICS, step)):
        name, spent = Term(_(_STEPS[step]) if step in _STEPS else title(step), step), times[step]
        sd = stdev(spent) if len(spent) > 1 else None
        rows.append([name, Number.of(fmean(spent), sd=sd), Number.of(sum(spent)), len(spent)])
    columns = [
        Term(_("Method or step"), "step"),
        Term(_("Seconds a page"), "seconds"),
        Term(_("Seconds in all"), "total"),
        Term(_("Pages"), "pages"),
    ]
    note = _(
        "Wall-clock time for one model, ± the standard deviation over pages. A pass that several "
        "methods share counts in full for each. A metric's time covers all methods."
    )
    section = Section(_("Time"))
    section.add(Grid("times", _("Time of each method"), columns, rows, note))
    return section
