"""Makes a study's report from its judgments, and logs each export."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from sqlalchemy.orm import Session

from annotator.audit.log import record
from annotator.core.home import home_of
from annotator.rating.designs import design_of
from annotator.reports.keeping import is_kept, kept
from annotator.studies.changes import reading
from annotator.studies.tables import Study
from annotator.translations import speaking
from assessment.files import annotation_export
from assessment.kinds import Kinds
from assessment.language import N_, current_language
from assessment.records import AnnotationStudy, RatingStudy
from assessment.report.formats import render
from assessment.report.model import Report

_RECORDS = Kinds[Callable[[Session, Study], AnnotationStudy | RatingStudy]](
    annotation="annotator.annotation.records:study_records",
    rating="annotator.rating.records:study_records",
)


def study_report(session: Session, study: Study, *, site: str = "") -> Report:
    """`site` is what the links to pages start with."""
    records = _records(session, study)
    if isinstance(records, RatingStudy):
        return design_of(study).protocol.report(records)

    from assessment.report.annotations import annotation_report

    links = {page: site.rstrip("/") + path for page, path in records.links.items()}
    return annotation_report(replace(records, links=links))


def current_report(session: Session, study: Study, *, site: str = "") -> Report:
    """As `study_report`, but a large one is kept. Its raw export needs the session."""
    raw = partial(_raw, session, study)
    if not is_kept(session, study):
        report = study_report(session, study, site=site)
        return report if current_language() == "en" else replace(report, raw=raw)

    def without_judgments() -> Report:
        report = study_report(session, study)
        return replace(report, raw=bytes, script=report.script and partial(bytes, report.script()))

    return replace(kept(session, study, "report", without_judgments), raw=raw)


def export_report(
    session: Session, study: Study, extensions: list[str], only: Sequence[str] = ()
) -> list[bytes]:
    """The caller commits, and only then hands over what was logged."""
    if extensions == ["raw.csv"]:
        contents = [_raw(session, study)]
    else:
        report = current_report(session, study, site=home_of(session).address)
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
    with reading(session, study):
        return _RECORDS.load(study.kind)(session, study)
