"""Makes a study's report from its judgments, and logs each export."""

from dataclasses import replace
from importlib import import_module

from sqlalchemy.orm import Session

from annotator.audit.log import record
from annotator.home import home_of
from annotator.studies.tables import Study
from assessment.rating_export import raw_csv
from assessment.records import AnnotationStudy, RatingStudy
from assessment.report.formats import render
from assessment.report.model import Report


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
