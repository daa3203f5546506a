"""Register models, and start, store and find runs."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, TypeVar

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from annotator.accounts.privacy import is_owned
from annotator.core.database import require_kept
from annotator.core.errors import ConflictError, UserError
from annotator.core.json_columns import Variant
from annotator.core.names import clean_name, not_among, number_of, numbered, spelled
from annotator.core.torch_support import has_torch
from annotator.jobs.operations import start_job
from annotator.jobs.tables import Job, Step
from annotator.pages.tables import Collection, Page
from annotator.runs.kinds import PageResult, kind_of
from annotator.runs.tables import Explanation, Model, Run, RunPage
from annotator.studies.tables import Source
from assessment.language import gettext as _

if TYPE_CHECKING:
    from pydantic import BaseModel

Named = TypeVar("Named", Model, Run)
Summary = TypeVar("Summary")

_LIBRARIES = ("blindmark", "numpy", "scikit-image")
_MODEL_LIBRARIES = ("torch", "captum", "transformers")


def free_name(session: Session, table: type[Named], name: str | None, default: str) -> str:
    """`name` if no such row has it yet. Without a name, `default`, numbered if need be."""
    taken = set(session.scalars(select(table.name)))
    if not name:
        return numbered(default, taken)
    if (name := clean_name(name)) in taken:
        raise ConflictError(_("The name “%(name)s” is taken. Choose another.", name=name))
    return name


def choose(wanted: str, choices: Sequence[str]) -> str:
    """The choice that someone means, whatever their case, spaces and underscores."""
    if (choice := spelled(wanted, choices)) not in choices:
        raise not_among(wanted, choices)
    return choice


def register_model(
    session: Session,
    *,
    name: str,
    kind: str,
    digest: str,
    source: "BaseModel",
    file: str | None = None,
) -> Model:
    """The name is numbered if another model took it while this one was being made."""
    name = free_name(session, Model, None, name)
    model = Model(name=name, kind=kind, digest=digest, source=Variant.of(source), file=file)
    session.add(model)
    session.flush()
    return model


def _find(
    session: Session,
    table: type[Named],
    reference: str | int,
    refusal: str,
    *among: ColumnElement[bool],
) -> Named:
    rows = session.execute(select(table.id, table.name).where(*among).order_by(table.id.desc()))
    return session.get_one(table, number_of(reference, dict(rows.all()), refusal))


def is_visible(session: Session) -> ColumnElement[bool]:
    """Holds for the runs that whoever the session acts for may see."""
    return ~Run.deleted & (~Run.private | is_owned(session, Run.study_id))


def find_model(session: Session, reference: str | int, *, kind: str | None = None) -> Model:
    """By name or number."""
    model = _find(session, Model, reference, _("There is no model “%(name)s”.", name=reference))
    if kind not in {None, model.kind}:
        raise UserError(_("“%(name)s” is not a %(kind)s model.", name=model.name, kind=kind))
    return model


def find_run(session: Session, reference: str | int) -> Run:
    """By name or number. A private run is also known to the owners of a study that rates it."""
    rated = select(Source.run_id).where(is_owned(session, Source.study_id))
    refusal = _("There is no run “%(name)s”.", name=reference)
    return _find(session, Run, reference, refusal, is_visible(session) | Run.id.in_(rated))


def all_models(session: Session, **columns: object) -> list[Model]:
    """The newest first, of those whose `columns` hold these values."""
    return list(session.scalars(select(Model).filter_by(**columns).order_by(Model.id.desc())))


def all_runs(session: Session) -> list[tuple[Run, int]]:
    """The newest first, each with its number of finished pages."""
    pages = select(func.count()).where(RunPage.run_id == Run.id).scalar_subquery()
    query = select(Run, pages).where(is_visible(session)).order_by(Run.id.desc())
    return [(run, count) for run, count in session.execute(query)]


def create_run(
    session: Session,
    *,
    name: str | None,
    kind: str,
    collection: Collection,
    model: Model | None,
    settings: "BaseModel",
    seed: int = 0,
    study_id: int | None = None,
) -> Run:
    """Record a run with no pages yet: `start_run` or `store_page` fills it."""
    default = f"{model.name if model else _('Imported')} · {collection.name}"
    libraries = _LIBRARIES + _MODEL_LIBRARIES if has_torch() else _LIBRARIES
    run = Run(
        name=free_name(session, Run, name, default),
        kind=kind,
        collection=collection,
        model=model,
        study_id=study_id,
        private=study_id is not None,
        settings=Variant.of(settings),
        seed=seed,
        versions={library: version(library) for library in libraries},
    )
    session.add(run)
    session.flush()
    require_kept(session, "collection", run.collection_id)
    return run


def start_run(session: Session, run: Run, page_ids: Sequence[int] | None = None) -> Job:
    """Queue one step for each of the pages, by default all of the collection's."""
    from annotator.runs.stored import PageStep, RunJob

    if page_ids is None:
        pages = select(Page.id).where(Page.collection_id == run.collection_id).order_by(Page.id)
        page_ids = session.scalars(pages).all()
    if not page_ids:
        raise UserError(_("There are no pages to explain."))
    steps = [PageStep(page_id=page_id) for page_id in page_ids]
    run.job = start_job(
        session,
        "run",
        title=run.name,
        params=RunJob(run_id=run.id),
        steps=steps,
        page_ids=page_ids,
        study_id=run.study_id,
    )
    return run.job


def store_page(session: Session, run_id: int, page_id: int, result: PageResult) -> None:
    from annotator.runs.stored import PageSummary

    summary = Variant.of(result.summary or PageSummary())
    page = RunPage(run_id=run_id, page_id=page_id, file=result.file, summary=summary)
    session.add(page)
    for explanation in result.explanations:
        explanation.run_page = page
    session.add_all(result.explanations)


def summaries_of(session: Session, run: Run, model: type[Summary]) -> dict[int, Summary]:
    """By page id, in its order."""
    query = select(RunPage.page_id, RunPage.summary).filter_by(run_id=run.id)
    rows = session.execute(query.order_by(RunPage.page_id))
    return {page_id: summary.read(model) for page_id, summary in rows}


def page_names(session: Session, run: Run) -> dict[int, str]:
    """Of the finished pages, by id."""
    finished = select(Page.id, Page.name).join(RunPage).where(RunPage.run_id == run.id)
    return dict(session.execute(finished.order_by(Page.id)).all())


def finished_pages(session: Session, run: Run) -> int:
    return session.scalar(select(func.count()).where(RunPage.run_id == run.id)) or 0


def unfinished_pages(session: Session, run: Run) -> int:
    if run.state == "done":
        return 0
    planned = session.scalar(select(func.count()).where(Step.job_id == run.job_id)) or 0
    return planned - finished_pages(session, run)


def stamp_of(session: Session, run: Run) -> tuple[int, int]:
    """What was made of a run holds for as long as this stays the same."""
    return finished_pages(session, run), kind_of(run).stamp(session, run)


def count_explanations(session: Session, run: Run) -> int:
    return session.scalar(select(func.count()).where(Explanation.run_id == run.id)) or 0
