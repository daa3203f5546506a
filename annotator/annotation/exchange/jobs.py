"""The job that imports annotations. Whatever can be refused is refused before any is stored."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from sqlalchemy import update
from sqlalchemy.orm import Session

from annotator.annotation.exchange import importing
from annotator.annotation.exchange.annotators import admit, find_annotators
from annotator.annotation.exchange.entries import ImportedAnswer, label_entries, read_entries
from annotator.annotation.exchange.importing import JudgmentImportSummary
from annotator.annotation.exchange.later_exports import require_nothing_lost
from annotator.annotation.exchange.traces import forget_sources
from annotator.annotation.guidelines import require_sample
from annotator.annotation.predictions import (
    adopt_predictions,
    announce_offers,
    offers_among,
    prediction_rows,
    store_offers,
)
from annotator.annotation.tables import ImportedDraft
from annotator.audit.log import record
from annotator.core import limits
from annotator.core.database import lock
from annotator.core.errors import UserError
from annotator.core.home import home_of
from annotator.core.json_columns import Variant
from annotator.erasure.wiping import start_clearing
from annotator.jobs.operations import results_of, start_job
from annotator.jobs.params import JobParams
from annotator.jobs.steps import Work
from annotator.jobs.tables import Job, Step
from annotator.jobs.turns import ROWS, delete_in_turns, in_turns, insert_in_turns
from annotator.studies.changes import bind, require_settled
from annotator.studies.tables import Study
from assessment.files.text import check_bytes
from assessment.language import N_
from assessment.language import gettext as _

_ENTRIES = 15  # between two looks at the clock


class AnnotationImport(JobParams):
    source: str
    into: str
    annotator: str | None
    encoding: str | None
    #: The study's count of changes when the job began.
    changes: int


class _Reached(BaseModel):
    """How far the step has come."""

    people: dict[str, int]
    summary: JudgmentImportSummary


def start_import(
    session: Session,
    study: Study,
    *,
    source: str,
    content: bytes | None,
    into: str = "stated",
    annotator: str | None = None,
    encoding: str | None = None,
) -> Job:
    """`source` names a JSONL file with this `content` or, without one, the labels' author.

    They become "gold", "drafts", an "annotator"'s work, or what each says that it is.
    """
    file = None
    if content is not None:
        check_bytes(len(content), name=source, limit=limits.WORD_FILE_BYTES)
        file = home_of(session).files.put(content, ".jsonl")
    lock(session, study)
    require_settled(session, study)
    params = AnnotationImport(
        source=source,
        into=into,
        annotator=annotator,
        encoding=encoding,
        actor=session.info["actor"],
        changes=study.changes,
    )
    title = _("Importing annotations")
    job = start_job(session, "annotation_import", title=title, params=params, study_id=study.id)
    job.file = file
    return job


def summary_of(session: Session, job: Job) -> JudgmentImportSummary:
    return results_of(session, job, JudgmentImportSummary)[0]


def perform(work: Work) -> None:
    params = work.job.params.read(AnnotationImport)
    source, into, logged = params.source, params.into, _source_name(work)
    warnings: list[str] = []
    with work.home.session() as session:
        study = session.get_one(Study, work.job.study_id)
        entries = importing.prepared(
            session,
            _read(work, session, study, warnings),
            source=source,
            into=into,
            annotator=params.annotator,
        )
    store = _store_drafts if into == "drafts" else _store_answers
    summary = store(work, study, entries)
    summary.undecided, summary.warnings = importing.count_undecided(study, entries), warnings
    work.home.holds.add(filter(None, [work.job.file]), durably=True)
    with work.finish(summary) as session:
        study, job = session.get_one(Study, study.id), session.get_one(Job, work.job.id)
        if into == "drafts" and study.state == "draft":
            adopt_predictions(session, study, source=logged)
        elif into != "drafts":
            record(session, N_("annotations imported"), study, logged)
        # Both can name people, who may be erased later.
        job.file, job.params = None, Variant({})
        if study.changes != params.changes + 1:
            # Someone may have withdrawn meanwhile, whose name this job kept until now.
            forget_sources(session, study)
            counts = Variant.of(replace(summary, warnings=()))
            session.execute(update(Step).filter_by(job_id=job.id).values(result=counts))
            start_clearing(session)


def _source_name(work: Work) -> str:
    """For the log and the report, which must not give away the folders of someone's computer."""
    source = work.job.params.read(AnnotationImport).source
    return Path(source).name if work.job.file else source


def _read(work: Work, session: Session, study: Study, warnings: list[str]) -> list[ImportedAnswer]:
    params = work.job.params.read(AnnotationImport)
    source, encoding = params.source, params.encoding
    if work.job.file is None:
        return label_entries(session, study, source, warnings.append)
    content = work.home.files.path(work.job.file).read_bytes()
    return read_entries(
        session, study, content, name=source, encoding=encoding, warn=warnings.append
    )


def _store_drafts(
    work: Work, study: Study, entries: Sequence[ImportedAnswer]
) -> JudgmentImportSummary:
    with work.home.session() as session:
        rows = prediction_rows(session, study, {entry.page_id: entry.draft for entry in entries})
    source = _source_name(work)
    if study.state == "open":
        return _offer_drafts(work, study, rows, source)
    with work.transaction() as session:
        bind(session, session.get_one(Job, work.job.id))
    delete_in_turns(work, (ImportedDraft, ImportedDraft.study_id == study.id))
    insert_in_turns(work, ImportedDraft, rows, study_id=study.id, source=source)
    return JudgmentImportSummary(stored=len(rows))


def _offer_drafts(
    work: Work, study: Study, rows: Sequence[dict[str, Any]], source: str
) -> JudgmentImportSummary:
    """After a kill they are stored again, but not announced again."""
    with work.transaction() as session:
        offers = offers_among(session, study, rows)
        if work.step.result:
            summary = work.step.result.read(JudgmentImportSummary)
        else:
            bind(session, session.get_one(Job, work.job.id))
            announce_offers(session, study, offers, source=source)
            summary = JudgmentImportSummary(stored=len(offers), unchanged=len(rows) - len(offers))
            work.note(session, summary)

    def advance(session: Session) -> bool:
        store_offers(session, study, offers[:ROWS])
        del offers[:ROWS]
        return bool(offers)

    if offers:
        in_turns(work, advance)
    return summary


def _store_answers(
    work: Work, study: Study, entries: Sequence[ImportedAnswer]
) -> JudgmentImportSummary:
    """The step notes how far it is, so after a kill it goes on from there."""
    require_sample(study)
    noted = work.step.result.read(_Reached) if work.step.result else _begin(work, study, entries)
    people, summary = noted.people, noted.summary

    def advance(session: Session) -> bool:
        some = entries[summary.seen : summary.seen + _ENTRIES]
        importing.store(session, session.get_one(Study, study.id), some, people, summary)
        work.note(session, noted)
        work.report(summary.seen / len(entries))
        return summary.seen < len(entries)

    in_turns(work, advance)
    return summary


def _begin(work: Work, study: Study, entries: Sequence[ImportedAnswer]) -> _Reached:
    with work.home.session() as session:
        try:
            require_nothing_lost(session, study, entries)
            annotators = find_annotators(session, study, entries)
        except UserError as error:
            raise UserError(f"{work.job.params.read(AnnotationImport).source}: {error}") from None
    with work.transaction() as session:
        bind(session, session.get_one(Job, work.job.id))
        people = admit(session, session.get_one(Study, study.id), annotators)
        work.note(session, noted := _Reached(people=people, summary=JudgmentImportSummary()))
    return noted
