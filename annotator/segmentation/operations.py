"""Check and queue trainings, runs and patch analyses. None of this loads a model."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.core.errors import UserError
from annotator.core.names import spelled
from annotator.jobs.operations import start_job
from annotator.jobs.tables import Job
from annotator.pages.operations import pages_of
from annotator.pages.tables import Collection, Page
from annotator.runs.operations import choose, create_run, free_name, start_run
from annotator.runs.tables import Model, Run
from annotator.segmentation.jobs import PatchAnalysis, PatchSize, UnetTrainingJob
from annotator.segmentation.settings import Sweeping, SweepSettings, UnetTraining
from annotator.segmentation.splits import is_among, split_pages
from annotator.segmentation.stored import SegmenterSource, source_of
from annotator.segmentation.truth import background_name, class_names
from assessment.language import gettext as _
from xai_core.engine.settings import INPUT
from xai_core.segmentation.catalogue import INPUT_ONLY, METHODS
from xai_core.segmentation.classes import IGNORE

_PATCH_SIDES = (2, 4, 8, 16, 32, 64)
_MOST_DRAWS = 10_000


def start_training(
    session: Session,
    collection: Collection,
    plan: UnetTraining,
    *,
    name: str | None,
    base: Model | None,
) -> Job:
    architecture = source_of(base).architecture if base else plan.architecture
    if architecture is None:
        raise UserError(_("Only a U-Net that Blindmark trained can be fine-tuned here."))
    name = free_name(session, Model, name, f"{architecture} {collection.name}")
    learned = source_of(base).marks if base else set()
    learning, validating = split_pages(session, collection, plan, learned)
    params = UnetTrainingJob(
        name=name,
        base_id=base.id if base else None,
        plan=plan,
        learning=[page.id for page in learning],
        validating=[page.id for page in validating],
    )
    title = _("Training %(name)s", name=name)
    return start_job(
        session,
        "unet_training",
        title=title,
        params=params,
        collection_id=collection.id,
        model_id=base.id if base else None,
        page_ids=[page.id for page in learning + validating],
    )


def _layer(source: SegmenterSource, wanted: str) -> str:
    names = [layer.name for layer in source.layers]
    known = {source.label_of(name): name for name in names} | {name: name for name in names}
    return known[choose(wanted, list(known))]


def shared_names(model: Model, collection: Collection) -> list[str]:
    """The model's classes in its own order, followed by those that only the masks have."""
    source = source_of(model)
    masks, count = class_names(collection), source.class_count
    foreground = set(masks) - {background_name(collection)}
    own = [spelled(name, masks) for name in source.classes or ()]
    if not own and len(masks) in {0, count}:
        own = masks or [str(index) for index in range(count)]
    if len(set(own)) != count or (foreground and foreground.isdisjoint(own)):
        message = _(
            "The %(count)d classes of the model %(model)s do not match those of %(collection)s: "
            "%(names)s. Add the model with a class list of its own.",
            count=count,
            model=model.name,
            collection=collection.name,
            names=", ".join(masks),
        )
        raise UserError(message)
    names = list(dict.fromkeys([*own, *masks]))
    if len(names) >= IGNORE:
        raise UserError(_("A run can have at most %(limit)d classes.", limit=IGNORE - 1))
    return names


def _settle(model: Model, collection: Collection, asked: Sweeping) -> SweepSettings:
    names, source = shared_names(model, collection), source_of(model)
    methods = [choose(method, METHODS) for method in asked.methods]
    layers = [_layer(source, layer) for layer in asked.layers or source.usual_layers]
    if INPUT not in layers and set(methods) & set(INPUT_ONLY):
        if asked.layers:
            raise UserError(_("RISE and MiSuRe explain only the input. Add it to the layers."))
        layers.insert(0, INPUT)
    predictable = names[: source.class_count]
    settled = {
        "methods": list(dict.fromkeys(methods)),
        "layers": list(dict.fromkeys(layers)),
        "classes": [choose(name, predictable) for name in asked.classes],
        "guided_layer": asked.guided_layer and _layer(source, asked.guided_layer),
        "names": names,
        "background": background_name(collection),
    }
    return SweepSettings.model_validate(asked.model_dump() | settled)


def start_sweep(
    session: Session,
    model: Model,
    collection: Collection,
    asked: Sweeping,
    *,
    name: str | None = None,
    page_names: Sequence[str] = (),
) -> Run:
    pages = {page.name: page for page in pages_of(session, collection)}
    chosen = [pages[choose(page, list(pages))] for page in page_names] or list(pages.values())
    if asked.held_out:
        if not (learned := source_of(model).marks):
            message = _(
                "%(name)s was not trained here, so its training pages are not known. Import the "
                "held-out pages as a collection of their own.",
                name=model.name,
            )
            raise UserError(message)
        chosen = [page for page in chosen if not is_among(page, learned)]
    run = create_run(
        session,
        name=name,
        kind="segmentation",
        collection=collection,
        model=model,
        settings=_settle(model, collection, asked),
        seed=asked.seed,
    )
    start_run(session, run, list(dict.fromkeys(page.id for page in chosen)))
    return run


def latest_patches(session: Session, run: Run) -> Job | None:
    analyses = select(Job).where(
        Job.kind == "patch_analysis",
        Job.params["model_id"].as_integer() == run.model_id,
        Job.params["collection_id"].as_integer() == run.collection_id,
    )
    return session.scalar(analyses.order_by(Job.id.desc()).limit(1))


def start_patch_analysis(session: Session, model: Model, page: Page, *, draws: int) -> Job:
    if not 0 < draws <= _MOST_DRAWS:
        raise UserError(_("Give 1 to %(limit)d draws.", limit=_MOST_DRAWS))
    if page.mask is None:
        raise UserError(_("The page %(name)s has no mask.", name=page.name))
    names = shared_names(model, page.collection)
    return start_job(
        session,
        "patch_analysis",
        title=_("Patch sizes on %(name)s", name=page.name),
        params=PatchAnalysis(
            model_id=model.id,
            collection_id=page.collection_id,
            page_id=page.id,
            names=names,
            draws=draws,
        ),
        steps=[PatchSize(side=side) for side in _PATCH_SIDES],
        model_id=model.id,
        page_ids=[page.id],
    )
