"""Makes a study's report from its judgments, and logs each export."""

from dataclasses import replace
from importlib import import_module

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from annotator.annotation.tables import Assignment, Item, Judgment
from annotator.audit.log import record
from annotator.home import home_of
from annotator.rating.progress import progress_of
from annotator.studies.tables import Study
from assessment.rating_export import raw_csv
from assessment.records import AnnotationStudy, RatingStudy
from assessment.report.formats import render
from assessment.report.model import Report

#: Up to this many judgments, a report takes about a second.
QUICK_JUDGMENTS = {"annotation": 1_000, "rating": 10_000}


def is_quick(session: Session, study: Study) -> bool:
    if study.kind == "rating":
        count = sum(rater.done for rater in progress_of(session, study))
    else:
        judgments = select(func.count()).select_from(Judgment).join(Assignment).join(Item)
        count = session.scalar(judgments.where(Item.study_id == study.id)) or 0
    return count <= QUICK_JUDGMENTS[study.kind]


def study_report(session: Session, study: Study, *, site: str = "") -> Report:
    """`site` is what the links to pages start with."""
    return _report(_records(session, study), site)


def export_report(session: Session, study: Study, extensions: list[str]) -> list[bytes]:
    records = _records(session, study)
    if extensions == ["raw.csv"] and isinstance(records, RatingStudy):
        # The raw export can be large and needs no statistics.
        contents = [raw_csv(records)]
    else:
        report = _report(records, home_of(session).address)
        contents = [render(report, extension) for extension in extensions]
    record(session, "exported", study, ", ".join(f"report.{end}" for end in extensions))
    return contents


def _records(session: Session, study: Study) -> AnnotationStudy | RatingStudy:
    module = import_module(f"annotator.{study.kind}.records")
    records: AnnotationStudy | RatingStudy = module.study_records(session, study)
    return records


def _report(records: AnnotationStudy | RatingStudy, site: str) -> Report:
    from assessment.report.annotations import annotation_report
    from assessment.report.ratings import rating_report

    if isinstance(records, RatingStudy):
        return rating_report(records)
    links = {page: site.rstrip("/") + path for page, path in records.links.items()}
    return annotation_report(replace(records, links=links))
