"""How well the model extracts each field, word by word (KoDocXAI Table 3)."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from annotator.kie.grids import Cells, Placeholder, grid_of, seed_mean
from annotator.kie.stored import Extraction, TaggerSource
from annotator.runs.tables import Model
from assessment.language import gettext as _
from assessment.report.data import write_figures_csv
from assessment.report.model import Cell, Grid, Report, Section

_Ratio = Callable[[Counter[str]], tuple[int, int]]
_RATIOS: dict[str, _Ratio] = {
    "precision": lambda sums: (sums["shared"], sums["predicted"]),
    "recall": lambda sums: (sums["shared"], sums["gold"]),
    "f1": lambda sums: (2 * sums["shared"], sums["predicted"] + sums["gold"]),
    "exact_match": lambda sums: (sums["correct"], sums["n"]),
    "spurious": lambda sums: (sums["spurious"], sums["absent"]),
}


def extraction_grid(outcomes: Sequence[Extraction]) -> Grid:
    known = [row for row in outcomes if row.gold is not None]
    fields = dict.fromkeys(row.field for row in known)
    rows = [_row(field, [row for row in known if row.field == field]) for field in fields]
    note = _("Words of the fields that are present; the last row pools them.")
    if any(not row.gold for row in known):
        note += " " + _(
            "“Found though absent” is the share of absent fields for which a span is predicted."
        )
    if rows:
        rows.append(_row(Placeholder(_("All"), "all"), known))
    return grid_of("extraction", _("Extraction"), note, rows)


def pooled_f1(outcomes: Sequence[Extraction]) -> Cell:
    return _row("", [row for row in outcomes if row.gold])["f1"]


def model_report(model: Model) -> Report:
    """Its scores on the pages that its training held out. They are their own raw export."""
    section = Section(_("Held-out pages"))
    section.add(extraction_grid(model.source.read(TaggerSource).outcomes))
    report = Report(
        title=model.name,
        notices=(),
        findings=(),
        sections=[section],
        methods="",
        raw=lambda: write_figures_csv(report),
    )
    return report


def _row(field: str, outcomes: Sequence[Extraction]) -> Cells:
    seeds: dict[int, Counter[str]] = defaultdict(Counter)
    for row in outcomes:
        sums = seeds[row.seed]
        if row.gold:
            sums.update(shared=row.shared, predicted=row.predicted, gold=row.gold)
            sums.update(correct=int(row.correct is True), n=1)
        else:
            sums.update(absent=1, spurious=int(row.predicted > 0))
    spreads = {
        name: seed_mean([part / whole for part, whole in map(ratio, seeds.values()) if whole])
        for name, ratio in _RATIOS.items()
    }
    return {"field": field, **spreads, "n": max((sums["n"] for sums in seeds.values()), default=0)}
