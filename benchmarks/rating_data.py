"""Generated runs and rating studies, made without a model."""

import io
from collections.abc import Sequence
from itertools import cycle, product
from typing import Any

import numpy as np
from PIL import Image
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from annotator.accounts.operations import all_organisers
from annotator.classification import from_memory
from annotator.classification.bringing import bring_run
from annotator.core.home import home_of
from annotator.pages.tables import Collection, MaskClass, Page
from annotator.runs.kinds import PageResult
from annotator.runs.operations import count_explanations, create_run, store_page
from annotator.runs.tables import Explanation, Run, RunPage
from annotator.segmentation.page_maps import PREDICTION, PageMaps
from annotator.segmentation.settings import MapSettings, Scoring
from annotator.segmentation.stored import MapsSummary
from annotator.studies.opening import open_study
from annotator.studies.operations import create_study
from annotator.studies.participants import invite
from annotator.studies.tables import Study
from xai_core.maps.control import smooth_noise
from xai_core.segmentation.masks import Labels

CLASSES = ["background", "body", "gloss", "decoration"]


def map_run(
    session: Session,
    name: str = "maps",
    *,
    pages: int,
    size: tuple[int, int],
    methods: Sequence[str] = ("gradcam", "lrp"),
    layers: Sequence[str] = ("Dec2", "FL"),
) -> Run:
    """Grainy pages with masks, and maps of every quality that get finer layer by layer."""
    files, rng = home_of(session).files, np.random.default_rng(0)
    classes = [MaskClass(name=label, background=label == CLASSES[0]) for label in CLASSES]
    collection = Collection(name=f"{name} pages", classes=classes)
    settings = MapSettings(names=CLASSES, background=CLASSES[0])
    run = create_run(
        session,
        name=name,
        kind="segmentation",
        collection=collection,
        model=None,
        settings=settings,
    )
    for number in range(pages):
        labels = np.digitize(smooth_noise(size[::-1], number), [0, 0.6, 1.1]).astype(np.uint8)
        grey = (230 - 45 * labels + rng.integers(0, 12, labels.shape)).astype(np.uint8)
        page = Page(name=f"{name}-{number}", width=size[0], height=size[1])
        page.image, page.mask = files.put(_png(grey), ".png"), files.put(_png(labels), ".png")
        page.stand_alone(collection)
        session.add(page)
        session.flush()
        maps = PageMaps(labels, CLASSES, Scoring(clip=0.05))
        maps.pack(PREDICTION, np.roll(labels, size[0] // 20, axis=1))
        for label, method, layer in product(range(len(CLASSES)), methods, layers):
            step = 2 ** (len(layers) - 1 - layers.index(layer))
            region = labels[::step, ::step] == label
            raw = rng.uniform(0, 6) * region + smooth_noise(
                region.shape, rng.integers(2**31).item()
            )
            explanation = maps.add(raw, method=method, layer=layer, label=label)
            explanation.correct = (number + label) % 3 > 0
        store_page(session, run.id, page.id, maps.store(files, MapsSummary()))
    session.commit()
    return run


def class_run(session: Session, *, pages: int, size: tuple[int, int]) -> Run:
    """Grainy pages with the maps of four classes each. Every other prediction is wrong."""
    rng = np.random.default_rng(0)

    def maps() -> dict[str, Any]:
        return {"gradcam": rng.standard_normal((pages, size[1] // 32, size[0] // 32), "f4")}

    given = from_memory.Arguments(
        "maps",
        maps(),
        predictions=[CLASSES[0]] * pages,
        truths=[CLASSES[page % 2] for page in range(pages)],
        rivals=[{"labels": [label] * pages, "maps": maps()} for label in CLASSES[1:]],
    )
    images = rng.integers(200, 230, (pages, size[1], size[0], 3), np.uint8)
    cases = from_memory.cases_from(from_memory.image_inputs(images, None), given)
    return bring_run(session, cases, name="classes")


def _png(pixels: Labels) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


def multiply(session: Session, run: Run, size: int) -> None:
    """Add copies of the run's pages, which share their files, until it has `size` explanations."""
    columns = [column for column in Explanation.__table__.columns if not column.primary_key]
    originals = session.scalars(select(RunPage).filter_by(run_id=run.id)).all()
    each = count_explanations(session, run) // len(originals)
    for number, original in zip(range(len(originals), -(-size // each)), cycle(originals)):
        page = session.get_one(Page, original.page_id)
        copy = Page(name=f"copy-{number}", image=page.image)
        copy.width, copy.height, copy.mask = page.width, page.height, page.mask
        copy.stand_alone(run.collection)
        session.add(copy)
        session.flush()
        store_page(session, run.id, copy.id, PageResult([], file=original.file))
        session.flush()
        rows = session.execute(select(*columns).filter_by(run_id=run.id, page_id=page.id))
        moved = [{**row, "page_id": copy.id} for row in rows.mappings()]
        session.connection().execute(insert(Explanation), moved)
    session.commit()


def opened_study(
    session: Session, run: Run, *, people: int = 3, title: str = "Ratings", **design: Any
) -> tuple[Study, list[str]]:
    """An open study that every organiser owns, and the tokens of its personal links."""
    preset = "rubric" if run.kind == "kie" else "heatmap"
    study = create_study(
        session,
        kind="rating",
        title=title,
        design={"runs": [run.name], "protocol": preset, **design},
        seed=1,
        owners=all_organisers(session),
    )
    open_study(session, study)
    tokens = [token for _participant, token in invite(session, study, [None] * people)]
    session.commit()
    return study, tokens
