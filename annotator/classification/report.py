"""A classifier's accuracy, and the mean scores of each method's explanations."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from annotator.classification.curves import CURVES, curves_section
from annotator.classification.records import PageNotes, Stored
from annotator.runs.operations import summaries_of
from annotator.runs.tables import Explanation, Run
from assessment.files.tables import natural_order
from assessment.language import gettext as _
from assessment.report.model import Cell, Grid, Number, Section
from assessment.report.terms import Term, titled
from assessment.statistics.estimates import mean
from assessment.statistics.figures import PAGES, Figure
from assessment.statistics.gaffke import mean_fraction
from assessment.statistics.shares import share
from assessment.titles import title
from xai_core.segmentation.catalogue import SCORES

LOWER_IS_BETTER = ("deletion",)


class _Answer(NamedTuple):
    prediction: str
    truth: str | None


class _Method(NamedTuple):
    method: str
    layer: str
    explanations: int
    blank: int
    rivals: int
    means: dict[str, Figure]


def sections(session: Session, run: Run, caveats: Sequence[str]) -> list[Section]:
    accuracy = _accuracy_section(_answers(session, run))
    return [accuracy, _methods_section(session, run, caveats), curves_section(session, run)]


def figures(session: Session, run: Run) -> dict[str, object]:
    def keyed(row: _Method) -> dict[str, Any]:
        counts = {key: value for key, value in row._asdict().items() if key != "means"}
        means = (figure.keyed(metric) for metric, figure in row.means.items())
        return counts | {key: value for each in means for key, value in each.items()}

    answers = _answers(session, run)
    methods = [keyed(row) for row in _methods(session, run)]
    return {"pages": len(answers), **_accuracy(answers).keyed("accuracy"), "methods": methods}


def _answers(session: Session, run: Run) -> list[_Answer]:
    """Every explanation of a page has the same candidates."""
    firsts = select(func.min(Explanation.id)).filter_by(run_id=run.id).group_by(Explanation.page_id)
    rows = session.scalars(select(Explanation.candidates).where(Explanation.id.in_(firsts)))
    return [
        _Answer(candidates[0].label, next((c.label for c in candidates if c.is_true), None))
        for candidates in rows
    ]


def _accuracy(answers: Sequence[_Answer]) -> Figure:
    hits = [answer.prediction == answer.truth for answer in answers if answer.truth is not None]
    if not hits:
        return Figure(None, 0, PAGES, reason=_("no page's true class is known"))
    return share(hits, range(len(hits)), PAGES)


def _accuracy_section(answers: Sequence[_Answer]) -> Section:
    section, accuracy = Section(_("The model on these pages")), _accuracy(answers)
    if accuracy.value is None:
        section.findings.append(_("No page's true class is known, so there is no accuracy."))
    else:
        said = _("Accuracy: %(accuracy)s (%(n)s).", accuracy=accuracy, n=accuracy.n_text)
        section.findings.append(said)
    predicted = Counter(answer.prediction for answer in answers)
    judged = Counter(answer.prediction for answer in answers if answer.truth is not None)
    true = Counter(answer.truth for answer in answers if answer.truth is not None)
    right = Counter(answer.prediction for answer in answers if answer.prediction == answer.truth)
    rows: list[list[Cell]] = [
        [
            *(label, predicted[label], true[label] if true else None),
            *(Number.of(right[label] / n) if n else None for n in (judged[label], true[label])),
        ]
        for label in natural_order([*predicted, *true])
    ]
    columns = {
        "class": _("Class"),
        "predicted": _("Predicted"),
        "true": _("In truth"),
        "precision": _("Precision"),
        "recall": _("Recall"),
    }
    headings = [Term(text, key) for key, text in columns.items()]
    note = _("Precision and recall count only the pages whose true class is known.") if true else ""
    section.add(Grid("accuracy", _("Each class"), headings, rows, note, detail=len(rows) > 20))
    return section


def _methods(session: Session, run: Run) -> list[_Method]:
    query = select(Explanation.method, Explanation.layer, Explanation.ratable, Explanation.scores)
    query = query.add_columns(Explanation.data).where(Explanation.run_id == run.id)
    groups = defaultdict(list)
    for row in session.execute(query.order_by(Explanation.id)):
        groups[row.method, row.layer].append(row)
    metrics = dict.fromkeys(m for rows in groups.values() for row in rows for m in row.scores)
    return [
        _Method(
            method,
            layer,
            explanations=len(rows),
            blank=sum(not row.ratable for row in rows),
            rivals=sum(len(row.data.read(Stored).parts) - 1 for row in rows),
            means={m: _mean(m, [row.scores.get(m) for row in rows]) for m in metrics},
        )
        for (method, layer), rows in groups.items()
    ]


def _mean(metric: str, values: Sequence[float | None]) -> Figure:
    known = [value for value in values if value is not None]
    if metric == "pg":
        return share(known, range(len(known)), PAGES)
    if known and metric in (*SCORES, *CURVES):
        return mean_fraction(known, PAGES)
    return mean(known, range(len(known)), PAGES)


def _methods_section(session: Session, run: Run, caveats: Sequence[str]) -> Section:
    section, methods = Section(_("Explanations")), _methods(session, run)
    section.findings += [_(caveat) for caveat in caveats]
    if run.model:
        notes = summaries_of(session, run, PageNotes).values()
        section.findings += dict.fromkeys(reason for page in notes for reason in page.refused)
    if not methods:
        return section
    names = list(dict.fromkeys(row.method for row in methods))
    titles = dict(zip(names, titled(names), strict=True))
    rows: list[list[Cell]] = [
        [
            *(titles[row.method], row.layer or None, row.explanations),
            *(row.rivals or None, row.blank or None, *row.means.values()),
        ]
        for row in methods
    ]
    columns = {
        "method": _("Method"),
        "layer": _("Layer"),
        "explanations": _("Explanations"),
        "rivals": _("Of rival classes"),
        "blank": _("All zero"),
        **{m: f"{title(m)} {'↓' if m in LOWER_IS_BETTER else '↑'}" for m in methods[0].means},
    }
    note = _(
        "PG, the pointing game, is how often the prediction's map has its maximum inside the "
        "page's boxes. Pages without a box, and maps that are all zero, are left out of it and of "
        "CH and ACS."
    )
    headings = [Term(text, key) for key, text in columns.items()]
    section.add(Grid("scores", _("Each method"), headings, rows, note * ("pg" in columns), 2))
    return section
