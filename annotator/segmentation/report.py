"""A segmentation run's tables, after SegClarity's Tables A1 and 3."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.jobs import operations as jobs
from annotator.pages.tables import Page
from annotator.runs.tables import Run, RunPage
from annotator.segmentation.means import (
    LOWER_IS_BETTER,
    MapFigures,
    MethodMeans,
    Tally,
    figures_of,
    summarise,
    tallies_of,
)
from annotator.segmentation.operations import latest_patches
from annotator.segmentation.settings import settings_of
from annotator.segmentation.splits import is_among
from annotator.segmentation.stored import source_of
from assessment.language import N_
from assessment.language import gettext as _
from assessment.report.model import Cell, Grid, Number, Section
from assessment.report.terms import Term, titled
from assessment.titles import title
from xai_core.segmentation.metrics.accuracy import Accuracy
from xai_core.segmentation.patch_effects import PatchEffect

_MEANS = {"all": "A", "foreground": "fA"}
_CAPTIONS = {
    "predicted": N_("Scores of the predicted classes"),
    "in_mask": N_("Scores of the predicted classes that are also in the mask"),
}
_EFFECTS = {
    "confidence_drop": N_("Confidence drop"),
    "iou_drop": N_("IoU drop"),
    "dice_drop": N_("Dice drop"),
    "pixel_change_ratio": N_("Pixels changed"),
}


def sections(session: Session, run: Run) -> list[Section]:
    tallies = tallies_of(session, run)
    results = figures_of(session, run, tallies)
    return [_scores(results, tallies), _model(session, run, results.accuracy)]


def notices(session: Session, run: Run) -> list[str]:
    if not (run.model and (learned := source_of(run.model).marks)):
        return []
    pages = session.scalars(select(Page).join(RunPage).filter_by(run_id=run.id)).all()
    count = sum(is_among(page, learned) for page in pages)
    said = _(
        "The model was trained on the image or the mask of %(learned)d of these %(pages)d pages.",
        learned=count,
        pages=len(pages),
    )
    return [said] if count else []


def _scores(results: MapFigures, tallies: Sequence[Tally]) -> Section:
    section = Section(_("Scores"), findings=list(results.refused))
    if results.skipped:
        section.findings.append(
            _(
                "Classes skipped because their page has no pixel predicted as them: %(count)d.",
                count=results.skipped,
            )
        )
    if results.flagged:
        section.findings.append(
            _("Classes whose maps may be inverted on their page: %(count)d.", count=results.flagged)
        )
    if not results.metrics:
        return section
    note = _(
        "Each class is averaged over the pages, then A averages all classes and fA the foreground "
        "ones. Each method's best layer is bold. A map that is all zero, or whose class is not in "
        "the mask, has no PG, CH or ACS and is left out of their means."
    )
    for choice, means in results.tables.items():
        caption, (columns, rows) = _(_CAPTIONS[choice]), _means(means, results.metrics)
        is_detail = choice == "in_mask"
        section.add(Grid(f"scores-{choice}", caption, columns, rows, note, 2, detail=is_detail))
    section.add(_by_class(tallies, results.metrics))
    return section


def _heading(metric: str, mean: str = "") -> str:
    arrow = "↓" if metric in LOWER_IS_BETTER else "↑"
    return Term(f"{title(metric)} {mean}".strip() + f" {arrow}", f"{metric} {mean}".strip())


def _means(rows: list[MethodMeans], metrics: Sequence[str]) -> tuple[list[str], list[list[Cell]]]:
    by_method = defaultdict(list)
    for row in rows:
        by_method[row.method].append(row)
    cells: list[list[Cell]] = [
        [
            *(name, row.layer or None, row.maps, min(mean.maps for mean in row.means.values())),
            *(_among(row, layers, metric, mean) for metric in metrics for mean in _MEANS),
        ]
        for name, layers in zip(titled(by_method), by_method.values(), strict=True)
        for row in layers
    ]
    columns = [Term(_("Method"), "method"), Term(_("Layer"), "layer"), Term(_("Maps"), "maps")]
    columns.append(Term(_("Maps scored"), "scored"))
    return [*columns, *(_heading(m, mean) for m in metrics for mean in _MEANS.values())], cells


def _among(
    row: MethodMeans, layers: Sequence[MethodMeans], metric: str, mean: str
) -> Number | None:
    if (value := getattr(row.means[metric], mean)) is None:
        return None
    rivals = [v for each in layers if (v := getattr(each.means[metric], mean)) is not None]
    best = min(rivals) if metric in LOWER_IS_BETTER else max(rivals)
    return Number.of(value, is_best=len(rivals) > 1 and value == best)


def _by_class(tallies: Sequence[Tally], metrics: Sequence[str]) -> Grid:
    by_class = defaultdict(list)
    for tally in tallies:
        by_class[tally.target].append(tally)
    methods = list(dict.fromkeys(tally.method for tally in tallies))
    names = dict(zip(methods, titled(methods), strict=True))
    rows: list[list[Cell]] = [
        [
            *(target, names[row.method], row.layer or None, row.maps),
            *(_number(mean.all) for mean in row.means.values()),
        ]
        for target, own in by_class.items()
        for row in summarise(own, metrics, background=None)
    ]
    columns = [Term(_("Class"), "class"), Term(_("Method"), "method"), Term(_("Layer"), "layer")]
    columns.append(Term(_("Maps"), "maps"))
    note = _("Plain means of each map's scores. A and fA are the means of these rows.")
    headings = [*columns, *map(_heading, metrics)]
    return Grid("scores-classes", _("Scores of each class"), headings, rows, note, 3, detail=True)


def _number(value: float | None) -> Number | None:
    return None if value is None else Number.of(value)


def _model(session: Session, run: Run, accuracy: Accuracy | None) -> Section:
    section = Section(_("The model on these pages"))
    if accuracy:
        section.add(accuracy_grid(accuracy, settings_of(run).names))
    if patches := latest_patches(session, run):
        section.add(patches_grid(patches.title, jobs.results_of(session, patches, PatchEffect)))
    return section


def accuracy_grid(accuracy: Accuracy, names: Sequence[str]) -> Grid:
    columns = {"precision": _("Precision"), "recall": _("Recall"), "f1": "F1", "iou": "IoU"}
    classes = [
        *zip(names, accuracy.classes, strict=True),
        (Term(_("Mean"), "mean"), accuracy.means),
    ]
    rows: list[list[Cell]] = [[name, *(_number(row[m]) for m in columns)] for name, row in classes]
    note = _(
        "Pixel accuracy: %(accuracy)s.",
        accuracy="–" if accuracy.accuracy is None else Number.of(accuracy.accuracy),
    )
    if any(None in row.values() for row in accuracy.classes):
        note += " " + _(
            "A mean leaves out the classes that lack its figure. A class that is never predicted "
            "has no precision, and one that is in no mask has no recall."
        )
    headings = [Term(_("Class"), "class"), *(Term(text, key) for key, text in columns.items())]
    return Grid("accuracy", _("Accuracy of each class"), headings, rows, note)


def patches_grid(caption: str, effects: Sequence[PatchEffect]) -> Grid:
    rows: list[list[Cell]] = [
        [
            Term(f"{effect.side} × {effect.side}", str(effect.side)),
            *(Number.of(one.mean, sd=one.std, decimals=4) for one in attrgetter(*_EFFECTS)(effect)),
        ]
        for effect in effects
    ]
    columns = [Term(_("Patch"), "side"), *(Term(_(text), key) for key, text in _EFFECTS.items())]
    return Grid("patches", caption, columns, rows, _("± is the standard deviation over the draws."))
