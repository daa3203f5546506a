"""A run's tables as a report, which its page, the terminal and every export show alike."""

from collections.abc import Sequence

from sqlalchemy import func, select, type_coerce
from sqlalchemy.orm import Session

from annotator.audit.log import record
from annotator.core.home import home_of
from annotator.core.json_columns import TypedJson
from annotator.jobs.tables import Step
from annotator.runs.export import scores_csv
from annotator.runs.kinds import kind_of
from annotator.runs.operations import finished_pages
from annotator.runs.stored import ImportNotes
from annotator.runs.tables import Run, RunPage
from annotator.runs.times import times_section
from assessment.language import N_
from assessment.language import gettext as _
from assessment.report.formats import render
from assessment.report.model import Report


def run_report(session: Session, run: Run, *, site: str = "", whole: bool = False) -> Report:
    kind = kind_of(run)
    # The database picks the times out, since a page's whole summary is many times larger.
    times = type_coerce(RunPage.summary["seconds"], TypedJson(dict[str, float]))
    seconds = session.scalars(select(times).where(RunPage.run_id == run.id))
    sections = [*kind.sections(session, run, site=site, whole=whole), times_section(seconds)]
    return Report(
        title=run.name,
        notices=notices_of(session, run),
        findings=[finding for section in sections for finding in section.findings],
        sections=[section for section in sections if section.blocks or section.findings],
        methods=_provenance(run) if whole else "",
        raw=lambda: kind.raw_csv(session, run) or scores_csv(session, run),
    )


def notices_of(session: Session, run: Run) -> list[str]:
    notices = run.settings.read(ImportNotes).notes
    if run.state != "done":
        incomplete = _(
            "The run is not complete. It covers %(count)d of its %(pages)d pages, taken in order "
            "and not at random.",
            count=finished_pages(session, run),
            pages=session.scalar(select(func.count()).where(Step.job_id == run.job_id)),
        )
        notices.append(incomplete)
    return notices + kind_of(run).notices(session, run)


def export_report(
    session: Session, run: Run, extensions: Sequence[str], only: Sequence[str] = ()
) -> list[bytes]:
    """The caller commits, and only then hands over what was logged."""
    report = run_report(session, run, site=home_of(session).address, whole=True).only(only)
    contents = [render(report, extension) for extension in extensions]
    log_export(session, run)
    return contents


def log_export(session: Session, run: Run) -> None:
    record(session, N_("exported a run's scores"), detail=f"#{run.id}")


def _provenance(run: Run) -> str:
    model = f"{run.model.name} ({run.model.digest[:12]})" if run.model else _("Made elsewhere")
    settings = {
        key: ", ".join(map(str, value)) if isinstance(value, list) else value
        for key, value in run.settings.root.items()
        if key not in ("notes", "seed") and value not in (None, [])
    }
    facts = {
        _("Collection"): run.collection.name,
        _("Model"): model,
        _("Settings"): "; ".join(f"{key} = {value}" for key, value in settings.items()),
        _("Seed"): run.seed,
        _("Libraries"): ", ".join(f"{name} {number}" for name, number in run.versions.items()),
    }
    return " ".join(f"{name}: {fact}." for name, fact in facts.items())
