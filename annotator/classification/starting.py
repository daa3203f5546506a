"""Check and queue the adding of a classifier, and its runs. None of this loads a model."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from annotator.classification.class_folders import names_from_folders, unmatched_note
from annotator.classification.settings import ClassifierAdding, Explaining, RunSettings, source_of
from annotator.core.errors import UserError
from annotator.jobs.operations import start_job
from annotator.jobs.tables import Job
from annotator.pages.operations import pages_of
from annotator.pages.tables import Collection, Page
from annotator.runs.operations import choose, create_run, free_name, start_run
from annotator.runs.tables import Model, Run
from assessment.language import gettext as _
from xai_core.classification.catalogue import METHODS


def start_adding(session: Session, source: str, *, name: str | None, multi_label: bool) -> Job:
    name = free_name(session, Model, name, source.rpartition("/")[2])
    params = ClassifierAdding(name=name, source=source, multi_label=multi_label)
    title = _("Adding %(name)s", name=name)
    return start_job(session, "classifier_adding", title=title, params=params)


def start_explaining(
    session: Session,
    model: Model,
    collection: Collection,
    asked: Explaining,
    *,
    name: str | None = None,
    page_names: Sequence[str] = (),
) -> Run:
    pages = {page.name: page for page in pages_of(session, collection)}
    chosen = [pages[choose(page, list(pages))] for page in page_names] or list(pages.values())
    settings = RunSettings.model_validate(settle_methods(model, asked).model_dump())
    if asked.truth:
        settings = _with_truth(settings, model, list(pages.values()), chosen)
    run = create_run(
        session,
        name=name,
        kind="classification",
        collection=collection,
        model=model,
        settings=settings,
        seed=asked.seed,
    )
    start_run(session, run, list(dict.fromkeys(page.id for page in chosen)))
    return run


def settle_methods(model: Model, asked: Explaining) -> Explaining:
    """With the methods and the layer spelled as the model has them."""
    source = source_of(model)
    methods = list(dict.fromkeys(choose(method, METHODS) for method in asked.methods))
    if not any(method.startswith("gradcam") for method in methods):
        return asked.model_copy(update={"methods": methods, "layer": None})
    if not (layer := asked.layer or source.usual_layer):
        raise UserError(_("Grad-CAM finds no layer with a grid of cells in this model."))
    layer = choose(layer, [each.name for each in source.layers])
    return asked.model_copy(update={"methods": methods, "layer": layer})


def _with_truth(
    settings: RunSettings, model: Model, pages: list[Page], chosen: list[Page]
) -> RunSettings:
    source = source_of(model)
    if source.classes:
        return settings.model_copy(update={"notes": unmatched_note(chosen, source.classes)})
    if names := names_from_folders(pages, source.class_count):
        note = _(
            "The model does not name its classes, so they are taken to be the folders, in "
            "alphabetical order."
        )
        return settings.model_copy(update={"names": names, "notes": [note]})
    note = _(
        "The model does not name its %(count)d classes, and there is not a folder for each, so no "
        "page has a truth. Add the model with a class list.",
        count=source.class_count,
    )
    return settings.model_copy(update={"truth": False, "notes": [note]})
