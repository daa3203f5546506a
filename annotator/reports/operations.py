"""Makes a study's report from its judgments, and logs each export."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.annotation.tables import Assignment, Item, Judgment
from annotator.audit.log import record
from annotator.core.home import home_of
from annotator.rating.judgments import DONE
from annotator.rating.tables import FrozenSample, Rater
from annotator.studies.changes import reading
from annotator.studies.tables import Study
from annotator.translations import speaking
from assessment.files import annotation_export
from assessment.language import N_, current_language
from assessment.records import AnnotationStudy, RatingStudy
from assessment.report.formats import render
from assessment.report.model import Report

#: Up to this many judgments, a report takes about a second.
QUICK_JUDGMENTS = {"annotation": 1_000, "rating": 10_000}
# Pairs of raters grow with the square of their number.
_QUICK_RATERS = 30
# A raw export of ratings needs no statistics.
_RAW_FACTOR = 3


def is_quick(session: Session, study: Study, extension: str = "html") -> bool:
    limit = QUICK_JUDGMENTS[study.kind]
    if study.kind == "annotation":
        judgments = select(Judgment.id).join(Assignment).join(Item).filter_by(study_id=study.id)
        return session.scalar(judgments.offset(limit).limit(1)) is None
    done = session.scalars(select(DONE).select_from(Rater).filter_by(study_id=study.id)).all()
    sample = session.get(FrozenSample, study.id)
    size = max(sum(done), sample.roles["main"] if sample else 0)
    if extension == "raw.csv":
        return size <= _RAW_FACTOR * limit
    return size <= limit and len(done) <= _QUICK_RATERS


def study_report(
    session: Session, study: Study, *, site: str = "", matrices: bool = True
) -> Report:
    """`site` is what the links to pages start with."""
    from assessment.report.annotations import annotation_report
    from assessment.report.ratings import rating_report

    records = _records(session, study)
    if isinstance(records, RatingStudy):
        return rating_report(records, matrices=matrices)
    links = {page: site.rstrip("/") + path for page, path in records.links.items()}
    return annotation_report(replace(records, links=links))


def export_report(
    session: Session, study: Study, extensions: list[str], only: Sequence[str] = ()
) -> list[bytes]:
    """The caller commits, and only then hands over what was logged."""
    if extensions == ["raw.csv"]:
        contents = [_raw(session, study)]
    else:
        report = study_report(session, study, site=home_of(session).address)
        if current_language() != "en":
            report = replace(report, raw=lambda: _raw(session, study))
        contents = [render(report.only(only), extension) for extension in extensions]
    record(session, N_("exported"), study, ", ".join(f"report.{end}" for end in extensions))
    return contents


def _raw(session: Session, study: Study) -> bytes:
    """Programs read it, so the reasons for exclusions are in English whoever asks."""
    from assessment.files import rating_export

    with speaking("en"):
        records = _records(session, study)
        if isinstance(records, RatingStudy):
            return rating_export.raw_csv(records)
        return annotation_export.raw_csv(records)


def _records(session: Session, study: Study) -> AnnotationStudy | RatingStudy:
    module = import_module(f"annotator.{study.kind}.records")
    with reading(session, study):
        records: AnnotationStudy | RatingStudy = module.study_records(session, study)
    return records
