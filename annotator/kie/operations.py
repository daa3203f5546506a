"""Starting a training, the registration of a finished model, and a run. None of it needs torch."""

import os
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

from sqlalchemy.orm import Session

from annotator.annotation.design import design_of
from annotator.core.errors import UserError
from annotator.core.names import spelled
from annotator.core.validation import validate
from annotator.jobs.operations import start_job
from annotator.jobs.tables import Job
from annotator.kie.examples import identity, layout_hash
from annotator.kie.gold import freeze, gold_of, standing_gold
from annotator.kie.settings import AddingJob, FieldExplaining, TaggerTraining, TaggerTrainingJob
from annotator.kie.stored import TaggerSource
from annotator.pages.operations import find_collection, pages_of
from annotator.pages.tables import Collection, Page
from annotator.runs.operations import create_run, free_name, register_model, start_run
from annotator.runs.tables import Model, Run
from annotator.studies.tables import Study
from assessment.language import gettext as _


def start_training(
    session: Session, study: Study, *, name: str | None, choices: Mapping[str, Any]
) -> Job:
    training = validate(TaggerTraining, choices)
    training.base = _anchored(training.base)
    # Every organiser sees the model, so it is not named after the study.
    collection = collection_of(session, study)
    trained, held_out = split_pages(session, study, training)
    params = TaggerTrainingJob(
        name=free_name(session, Model, name, f"{Path(training.base).name} {collection.name}"),
        training=training,
        trained=[page.id for page in trained],
        held_out=[page.id for page in held_out],
    )
    title = _("Training %(name)s", name=params.name)
    return start_job(
        session,
        "kie_training",
        title=title,
        params=params,
        study_id=study.id,
        page_ids=[page.id for page in trained + held_out],
    )


def split_pages(
    session: Session, study: Study, training: TaggerTraining
) -> tuple[list[Page], list[Page]]:
    """Pages to train on, and pages held out. The study's seed fixes the split for every model.

    Weak labels come from the collection's pages that have no gold, and all gold is held out.
    """
    gold = gold_of(session, study)
    pages = pages_of(session, collection_of(session, study), words=True)
    pages.sort(key=lambda page: page.name)
    held_out = [page for page in pages if page.id in gold]
    if training.labels == "gold":
        if len(held_out) < 2:
            raise UserError(_("Training on gold needs at least two pages that have gold."))
        pages = list(held_out)
        count = min(max(round(training.held_out * len(pages)), 1), len(pages) - 1)
        held_out = Random(study.seed).sample(pages, count)
    elif not design_of(study).rules:
        raise UserError(_("Weak labels need label rules, and the study's fields have none."))
    unseen = {mark for page in held_out for mark in (identity(page), layout_hash(page))}
    trained = _apart_from(unseen, pages)
    if not trained:
        raise UserError(_("Every page is held out for evaluation. Import more to train on."))
    return trained, held_out


def _apart_from(marks: Container[str], pages: Iterable[Page]) -> list[Page]:
    return [
        page for page in pages if identity(page) not in marks and layout_hash(page) not in marks
    ]


def start_adding(
    session: Session,
    sources: Sequence[str],
    *,
    name: str | None,
    trained_on: Study | None,
    boxes: str | None = None,
) -> Job:
    """Copy fine-tuned checkpoints into the home as one model, each standing for a seed."""
    if not sources:
        raise UserError(_("Give a hub name or a folder."))
    params = AddingJob(
        name=free_name(session, Model, name, Path(sources[0]).name or sources[0]),
        sources=[_anchored(source) for source in sources],
        boxes=validate(TaggerTraining, {"boxes": boxes}).boxes,
    )
    title = _("Adding %(name)s", name=params.name)
    study_id = trained_on.id if trained_on else None
    return start_job(session, "kie_adding", title=title, params=params, study_id=study_id)


def _anchored(source: str) -> str:
    """A folder by its whole path, since a worker may run elsewhere; a hub name as it is."""
    is_folder = os.path.isdir(source)  # noqa: PTH112 - Path raises on a name that is too long
    return str(Path(source).resolve()) if is_folder else source


def register(session: Session, name: str, file: str, source: TaggerSource) -> Model:
    digest = Path(file).stem
    return register_model(session, name=name, kind="kie", digest=digest, source=source, file=file)


def collection_of(session: Session, study: Study) -> Collection:
    return find_collection(session, design_of(study).collection)


def start_explaining(
    session: Session,
    model: Model,
    pages: Study | Collection,
    *,
    name: str | None,
    choices: Mapping[str, Any],
) -> Run:
    """Measure on a study's gold pages that the model has not seen, or just explain a collection."""
    settings = validate(FieldExplaining, choices)
    settings.protocol()  # It checks the values.
    study = pages if isinstance(pages, Study) else None
    gold = standing_gold(session, study).rows if study else {}
    page_ids = _unseen(session, model, study, gold) if study else None
    run = create_run(
        session,
        name=name,
        kind="kie",
        collection=pages if isinstance(pages, Collection) else collection_of(session, pages),
        model=model,
        settings=settings,
        seed=settings.seed,
        study_id=study.id if study else None,
    )
    freeze(session, run, gold, page_ids or ())
    start_run(session, run, page_ids)
    return run


def _unseen(session: Session, model: Model, study: Study, gold: Container[int]) -> list[int]:
    source = model.source.read(TaggerSource)
    check_fields(source.fields, study)
    pages = pages_of(session, collection_of(session, study), words=True)
    unseen = [page.id for page in untrained(source, (page for page in pages if page.id in gold))]
    if not unseen:
        message = _(
            "“%(title)s” has no gold on pages that the model was not trained on. Choose a study "
            "of other pages, or a collection to explain without measuring.",
            title=study.title,
        )
        raise UserError(message)
    return unseen


def untrained(source: TaggerSource, pages: Iterable[Page]) -> list[Page]:
    return _apart_from({*source.trained_on, *source.trained_layouts}, pages)


def check_fields(fields: Sequence[str], study: Study) -> None:
    names = design_of(study).names
    if not any(spelled(field, names) in names for field in fields):
        message = _(
            "None of the fields %(fields)s is among the study's: %(names)s.",
            fields=", ".join(fields),
            names=", ".join(names),
        )
        raise UserError(message)
