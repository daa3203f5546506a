"""Agreement from your own files. The command line and the upload page call these too."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from assessment.errors import AssessmentError
from assessment.files.csv_export import write_csv
from assessment.files.grids import Content
from assessment.files.limits import read_within_limit
from assessment.files.rating_export import raw_csv
from assessment.files.ratings.metric_tables import MetricGroup, read_groups
from assessment.files.ratings.opening import Opened, open_table, settled
from assessment.files.ratings.rating_tables import read_study
from assessment.files.ratings.table_options import TableOptions
from assessment.files.span_files import read_annotations
from assessment.judgments import Judgments
from assessment.language import current_language
from assessment.language import gettext as _
from assessment.records import Annotation, AnnotationStudy, Facts, RatingStudy, Scale
from assessment.report.agreement import Agreement
from assessment.report.annotations import annotation_report
from assessment.report.formats import save
from assessment.report.methods import metric_methods, rating_notices
from assessment.report.metrics import groups_section
from assessment.report.model import Report
from assessment.report.notebook import framed, in_brief
from assessment.report.opening import at_most, opening_of
from assessment.report.ratings import rating_report
from assessment.report.tasks import task_report
from assessment.statistics import structure
from assessment.statistics.alpha import alpha
from assessment.statistics.answers import Answers
from assessment.statistics.field_agreement import field_agreement, shared_pages, standing
from assessment.statistics.figures import Figure
from assessment.statistics.inference.icc import icc
from assessment.statistics.kappa import fleiss_kappa, gwet_ac1, pairs, raw_agreement

if TYPE_CHECKING:
    from pandas import DataFrame


class Upload(NamedTuple):
    name: str
    content: bytes


Source: TypeAlias = "str | os.PathLike[str] | Upload | DataFrame"


@dataclass(frozen=True)
class Analysis:
    """The figures and the report of some files. Each is computed when it is first asked for."""

    _figures: Callable[[], dict[str, Any]]
    #: Takes "is a brief report enough?".
    _report: Callable[[bool], Report]

    @cached_property
    def figures(self) -> dict[str, Any]:
        """What `blindmark agreement --json` prints."""
        return self._figures()

    def report(self, *, brief: bool = False) -> Report:
        return self._report(brief)

    def save(self, *paths: str | os.PathLike[str], only: Sequence[str] = ()) -> None:
        """Write the report, or `only` some tables and plots, in each path's format."""
        save(self.report().only(only), [Path(path) for path in paths])

    def _repr_html_(self) -> str:
        return framed(self.report())

    def __repr__(self) -> str:
        return in_brief(self.report(brief=True))


def analyse_ratings(source: Source, **options: Any) -> Analysis:
    """Agreement in a table of ratings. The options are those of `TableOptions`.

    >>> table = Upload("ratings.csv", b"item,kim,lee\\n1,1,1\\n2,2,3\\n3,3,3\\n")
    >>> round(analyse_ratings(table, level="nominal").figures["alpha"], 3)
    0.545
    """
    reading = read_study(settled(open_source(source, TableOptions(**options))))
    table, _options, layout = reading.opened
    # The table takes more memory than its judgments, so nothing below holds on to it.
    study, sentences, keyed = reading.study, reading.sentences, reading.keyed
    no_answers, are_named = table.error(_("the table holds no answers.")), layout.kind != "counts"
    # Counts hold no rater's judgments, so they are their own raw export.
    raw = None if are_named else partial(write_csv, table.header, table.rows)
    # A command saves the full report and prints the brief one. These are by language.
    agreed = defaultdict[str, dict[str, Agreement]](dict)
    of_task = cache(lambda _language: task_report(study))

    def figures() -> dict[str, Any]:
        if all(question.kind == "text" for question in study.questions):
            raise no_answers
        return keyed | _rating_figures(study, are_named)

    def report(brief: bool) -> Report:
        made = of_task(language := current_language()) or rating_report(
            study, brief=brief, are_named=are_named, agreed=agreed[language]
        )
        return replace(made, reading=sentences, raw=raw or made.raw)

    return Analysis(figures, report)


def analyse_spans(*sources: Source, encoding: str | None = None) -> Analysis:
    """Agreement on each field between annotators' JSON Lines files."""
    study, reading = read_annotations(list(map(_as_file, sources)), encoding=encoding)

    def figures() -> dict[str, Any]:
        current = standing(study.annotations)
        fields = {f: _keyed(field_agreement(shared_pages(current, f))) for f in study.fields}
        more = _structure_figures(study, current)
        return {"read_as": " ".join(reading), "fields": fields} | more | _simulated(study.facts)

    return Analysis(figures, lambda _brief: replace(annotation_report(study), reading=reading))


def analyse_metrics(
    source: Source, *, human: str, metrics: Sequence[str], by: Sequence[str] = (), **options: Any
) -> Analysis:
    """How closely each column of `metrics` follows the column `human`, within groups `by`."""
    chosen = TableOptions(value=human, metrics=metrics, by=by, **options)
    reading, groups = read_groups(open_source(source, chosen))
    study = reading.study

    def figures(group: MetricGroup) -> dict[str, Any]:
        items = group.alignment
        of_metric = {
            name: items.mse(name).keyed("mse")
            | items.mse_difference(name).keyed("minus_constant")
            | _keyed({kind: items.correlation(name, kind) for kind in ("spearman", "kendall")})
            for name in chosen.metrics
        }
        constant = items.constant_mse().keyed("constant_mse")
        return {"by": group.by, "n": len(items.human), **constant, "metrics": of_metric}

    def report(_brief: bool) -> Report:
        section = groups_section(groups)
        answer = " ".join(at_most(section.findings)) or _("No metric has an MSE.")
        return Report(
            title=study.facts.title,
            reading=reading.sentences,
            notices=rating_notices(study),
            opening=opening_of(answer, section),
            findings=section.findings,
            sections=[section],
            methods=metric_methods(study),
            raw=lambda: raw_csv(study),
        )

    return Analysis(
        lambda: {**reading.keyed, "groups": list(map(figures, groups)), **_simulated(study.facts)},
        report,
    )


def open_source(source: Source, options: TableOptions, titles: Sequence[str] = ()) -> Opened:
    name, content = _load(source)
    return open_table(content, options, name, titles)


def _as_file(source: Source) -> Upload:
    name, content = _load(source)
    if not isinstance(content, bytes):
        content = content.to_csv(index=any(content.index.names)).encode()
    return Upload(name, content)


def _load(source: Source) -> tuple[str, Content]:
    if isinstance(source, Upload):
        return source
    if isinstance(source, str | os.PathLike):
        return Upload(os.fspath(source), read_within_limit(Path(source)))
    if not hasattr(source, "to_csv"):
        raise AssessmentError(
            _(
                "A table is a file's path or a pandas DataFrame, not a %(kind)s.",
                kind=type(source).__name__,
            )
        )
    return _("The table"), source


def _keyed(figures: dict[str, Figure]) -> dict[str, object]:
    return {k: v for name, figure in figures.items() for k, v in figure.keyed(name).items()}


def _structure_figures(study: AnnotationStudy, current: Sequence[Annotation]) -> dict[str, Any]:
    """Only those that the files have a use for."""
    pairs, figures = structure.annotator_pairs(current), defaultdict[str, Any](dict)
    for group, columns in study.groups.items():
        whole, by_column = structure.row_agreement(pairs, columns)
        each = {name: figure.keyed("cell_f1") for name, figure in by_column.items()}
        figures["line_items"][group] = _keyed(whole) | {"columns": each}
    for name in study.link_kinds:
        figures["links"][name] = _keyed(structure.link_agreement(pairs, name))
    if study.has_corrections:
        figures["text"] = structure.text_agreement(pairs, study.fields).keyed("cer")
    return dict(figures)


def _simulated(facts: Facts) -> dict[str, list[str]]:
    return {"simulated": sorted(facts.simulated)} if facts.simulated else {}


def _rating_figures(study: RatingStudy, are_named: bool) -> dict[str, Any]:
    """The first question with scores gives the top-level keys; `questions` has them all."""
    asked = [_comparable(q, study.main) for q in study.questions if q.kind != "text"]
    results = {each.question.key: _question_figures(each, are_named) for each in asked}
    first = next((each for each in asked if each.question.scores and len(each.item)), asked[0])
    others = {"questions": results} if len(results) > 1 else {}
    return {**results[first.question.key], **others, **_simulated(study.facts)}


def _comparable(question: Scale, main: Judgments) -> Answers:
    if question.purpose != "preference":
        return Answers.of(question, main)
    from assessment.statistics.inference.preferences import Preferences

    return Preferences.of(question, main).oriented()


def _question_figures(answers: Answers, are_named: bool) -> dict[str, Any]:
    overall = {
        "alpha": alpha(answers),
        "fleiss_kappa": fleiss_kappa(answers),
        "gwet_ac1": gwet_ac1(answers),
        "raw_agreement": raw_agreement(answers),
    }
    if are_named:
        overall["icc"], overall["icc_k"] = icc(answers)
    return {
        "question": answers.question.key,
        "level": answers.question.level,
        "scale": list(answers.question.labels),
        "items": len(answers.page),
        "raters": len(answers.raters),
        "judgments": len(answers.item),
        **_keyed(overall),
        "pairs": [
            {"raters": list(pair.raters), "n": len(pair.first)}
            | pair.kappa().keyed("kappa")
            | pair.kappa("linear").keyed("kappa_linear")
            | pair.kappa("quadratic").keyed("kappa_quadratic")
            | pair.agreement().keyed("raw_agreement")
            for pair in (pairs(answers) if are_named else ())
        ],
    }
