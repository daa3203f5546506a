"""A run's tables, after KoDocXAI's Tables 3, 5, 6 and 7. The axes are never merged."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

import pandas as pd
from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.core.home import Home, home_of
from annotator.kie.comparisons import INSTANCE, contrasts, divergence_grid
from annotator.kie.extraction import extraction_grid
from annotator.kie.grids import Cells, Placeholder, grid_of, records, seed_mean
from annotator.kie.outcomes import FAITHFULNESS, PLAUSIBILITY
from annotator.kie.settings import FieldExplaining
from annotator.kie.stored import Extraction, FieldsSummary
from annotator.pages.tables import Page
from annotator.runs.export import write_run_csv
from annotator.runs.operations import stamp_of, summaries_of, unfinished_pages
from annotator.runs.tables import Run, RunPage
from assessment.language import current_language
from assessment.language import gettext as _
from assessment.report.model import Grid, Number
from xai_core.kie.corpus import corpus_statistics
from xai_core.kie.options import JITTERS

_ABOUT = ["page", "page_id", "seed", "field", "correct", "axis", "method", "condition"]
_CONDITIONS = ["subword", "morpheme", "content", "functional", "word"]
_MODALITIES = ["text_context", "text_value", "text_both"]
_MODALITIES += [*(f"jitter_{delta}" for delta in JITTERS), "swap", "image"]


def _rows(session: Session, run: Run) -> Iterator[dict[str, Any]]:
    """One for each page, seed, field, axis, method and condition, with a key a metric."""
    files = home_of(session).files
    query = select(Page.name, Page.id, RunPage.file).join(Page).where(RunPage.run_id == run.id)
    for name, page_id, file in session.execute(query.order_by(Page.id)).all():
        for row in json.loads(files.path(file).read_bytes()) if file else ():
            yield {"page": name, "page_id": page_id, **row}


def _frame(session: Session, run: Run) -> pd.DataFrame:
    frame = pd.DataFrame(_rows(session, run))
    usual = [*_ABOUT, *PLAUSIBILITY, *FAITHFULNESS, *_MODALITIES]
    return frame.reindex(columns=list(dict.fromkeys([*usual, *frame.columns])))


def figures_csv(session: Session, run: Run) -> bytes:
    """Every figure of every seed, one a row."""
    unfinished = unfinished_pages(session, run)
    keys = [key for key in _ABOUT if key != "page_id"]
    cells = (
        (*about, metric, value)
        for row in _rows(session, run)
        for about in [itemgetter(*keys)(row)]
        for metric, value in row.items()
        if metric not in _ABOUT
    )
    return write_run_csv([*keys, "metric", "value"], cells, unfinished=unfinished)


def records_of(session: Session, run: Run) -> dict[str, list[dict[str, object]]]:
    return {grid.key: records(grid) for grid in grids_of(session, run)}


def grids_of(session: Session, run: Run, site: str = "") -> list[Grid]:
    """Those that have rows, from the pages finished so far."""
    return _kept_grids(home_of(session), run.id, site, stamp_of(session, run), current_language())


@lru_cache(maxsize=16)
def _kept_grids(home: Home, run_id: int, site: str, _stamp: object, _language: str) -> list[Grid]:
    with home.session() as session:
        return _grids(session, session.get_one(Run, run_id), site)


def _grids(session: Session, run: Run, site: str) -> list[Grid]:
    summaries = summaries_of(session, run, FieldsSummary).values()
    outcomes = [row for summary in summaries for row in summary.outcomes]
    methods = run.settings.read(FieldExplaining).methods if run.model else []
    frame = _frame(session, run)
    plausible, faithful = frame[frame["condition"] == "value"], frame[frame["condition"] == "word"]
    keys = [*INSTANCE, "page", "correct", "method"]
    both = plausible[[*keys, *PLAUSIBILITY]].merge(faithful[[*keys, *FAITHFULNESS]], "left", keys)
    grids = [
        extraction_grid(outcomes),
        *_plausibility(frame),
        _faithfulness(frame[frame["axis"] == "faithfulness"]),
        _modalities(frame[frame["axis"] == "modality"], methods),
        *_contrasts(plausible, faithful),
        _by_correctness(both),
        divergence_grid(both, f"{site.rstrip('/')}/kie/runs/{run.id}/pages"),
        _skipped(outcomes),
        _corpus(sum((Counter(summary.units) for summary in summaries), Counter[str]())),
    ]
    return [grid for grid in grids if grid.rows]


def over_seeds(frame: pd.DataFrame, by: list[str], metrics: Sequence[str]) -> list[Cells]:
    """Each group's mean within a seed, then their mean and deviation. `n` is a seed's cases."""
    rows: list[Cells] = []
    needed = frame[[*by, "seed", *metrics]]
    for key, group in needed.groupby(by, sort=False, dropna=False):
        means = group.groupby("seed")[list(metrics)].mean()
        spreads = {name: seed_mean(means[name].dropna().tolist()) for name in metrics}
        cases = round(len(group) / len(means))
        rows.append({**dict(zip(by, map(str, key), strict=True)), **spreads, "n": cases})
    return rows


def _plausibility(frame: pd.DataFrame) -> list[Grid]:
    def rows(condition: str) -> list[Cells]:
        return over_seeds(frame[frame["condition"] == condition], ["method"], PLAUSIBILITY)

    on_value = _("How well the best words cover the gold value. Higher is better.")
    on_cited = _("How well the best words cover those that annotators cited as evidence.")
    return [
        grid_of("plausibility", _("Value-region plausibility"), on_value, rows("value")),
        grid_of(
            "rationales", _("Plausibility against human rationales"), on_cited, rows("rationale")
        ),
    ]


def _faithfulness(frame: pd.DataFrame) -> Grid:
    budgets = [str(name) for name in frame.columns if str(name).endswith("%")]
    rows = over_seeds(frame, ["condition", "method"], [*FAITHFULNESS, *budgets])
    rows.sort(key=lambda row: _CONDITIONS.index(str(row["condition"])))
    note = _(
        "The fall in the gold span's probability without the best words (COMP, AOPC: higher is "
        "better) and with only them (SUFF: lower is better)."
    )
    return grid_of("faithfulness", _("Faithfulness"), note, rows)


def _modalities(frame: pd.DataFrame, methods: Sequence[str]) -> Grid:
    note = _(
        "The fall in the gold span's probability. The interventions remove different amounts, so "
        "their sizes cannot be compared. The context is Integrated Gradients' ten best words."
    )
    rows = over_seeds(frame, ["field"], _MODALITIES)
    missing = dict.fromkeys(_MODALITIES, _("not applicable"))
    if "integrated_gradients" not in methods:
        missing |= dict.fromkeys(["text_context", "text_both"], _("needs Integrated Gradients"))
    for row in rows:
        row.update({key: Placeholder(why, why) for key, why in missing.items() if row[key] is None})
    return grid_of("modalities", _("Modality sensitivity"), note, rows)


def _contrasts(plausible: pd.DataFrame, faithful: pd.DataFrame) -> list[Grid]:
    note = _(
        "Mean paired difference at the word level, with a %(level)s interval over pages: bootstrap "
        "from 100 pages, jackknife below, and no narrower than Gaffke's bound below 30.",
        level="95%",
    )
    first, second = contrasts(plausible, PLAUSIBILITY), contrasts(faithful, FAITHFULNESS)
    return [
        grid_of("plausibility_contrasts", _("Contrasts in plausibility"), note, first),
        grid_of("faithfulness_contrasts", _("Contrasts in faithfulness"), note, second),
    ]


def _by_correctness(both: pd.DataFrame) -> Grid:
    labelled = both.assign(prediction=both["correct"].map({True: "right", False: "wrong"}))
    labelled = labelled.dropna(subset="prediction")
    rows = over_seeds(labelled, ["prediction", "method"], ["iou@5", "hit@1", "aopc"])
    rows.sort(key=lambda row: str(row["prediction"]))
    note = _("A prediction is right when its words are exactly the gold's.")
    return grid_of("correctness", _("By prediction correctness"), note, rows)


def _skipped(outcomes: Sequence[Extraction]) -> Grid:
    first = [row for row in outcomes if row.seed == outcomes[0].seed and row.skipped]
    counts = Counter((row.field, row.skipped) for row in first)
    rows: list[Cells] = [
        {"field": field, "reason": reason, "n": n} for (field, reason), n in counts.items()
    ]
    return grid_of("skipped", _("Skipped"), _("Gold spans that could not be explained."), rows)


def _corpus(counts: Counter[str]) -> Grid:
    note = _("Totals on the Korean pages, and shares of the subwords, words and morphemes.")
    statistics = corpus_statistics(counts).items()
    row = {key: each if isinstance(each, int) else Number.of(each) for key, each in statistics}
    return grid_of("corpus", _("Subwords and morphemes"), note, [row] if row else [])
