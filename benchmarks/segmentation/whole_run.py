"""A page of a real run, against its sweep alone. The rest is reading, scoring and storage."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from sqlalchemy import select

from annotator.core.home import Home
from annotator.formats.images import encode
from annotator.pages.tables import Page
from annotator.runs.operations import store_page
from annotator.runs.tables import Run
from annotator.segmentation.explaining import MapExplainer
from annotator.segmentation.importing import Dataset, store_dataset, store_labels
from annotator.segmentation.models import describe_unet
from annotator.segmentation.operations import start_sweep
from annotator.segmentation.settings import Sweeping
from benchmarks.allocator import keep_pages
from benchmarks.harness import seconds
from benchmarks.segmentation.sides import sweep
from benchmarks.segmentation.subject import page, unet
from xai_core.engine.baselines import LastBaseline
from xai_core.segmentation.classes import ClassList
from xai_core.segmentation.models.checkpoints import Checkpoint


def _prepare(folder: Path, architecture: str, size: tuple[int, int], classes: int) -> None:
    """A home with one model, one page with a mask, and a run that waits."""
    width, height = size
    names = tuple(f"class {label}" for label in range(classes))
    picture = Image.fromarray((page(*size) * 255).byte().permute(1, 2, 0).numpy())
    stripes = np.tile(np.arange(width) * classes // width, (height, 1)).astype(np.uint8)
    with Home(folder) as home, home.session() as session:
        image = home.files.put(*encode(picture, lossy=False))
        mask = store_labels(home.files, stripes)
        pages = [Page(name="page", width=width, height=height, image=image, mask=mask)]
        listed = ClassList.build((name, [label]) for label, name in enumerate(names))
        collection = store_dataset(session, "Pages", Dataset(pages, listed))
        checkpoint = Checkpoint(unet(architecture, classes), architecture, names)
        model = describe_unet(home.files, checkpoint).register(session, architecture)
        start_sweep(session, model, collection, Sweeping(), name="Sweep")
        session.commit()


def measure(architecture: str, size: tuple[int, int], classes: int) -> dict[str, float]:
    """The best of three of each, in turn. Both load the model and make the baseline only once."""
    keep_pages()
    image = page(*size)
    with tempfile.TemporaryDirectory() as scratch:
        _prepare(folder := Path(scratch, "home"), architecture, size, classes)
        with Home(folder) as home, home.session() as session:
            run, subject = session.scalars(select(Run)).one(), session.scalars(select(Page)).one()
            explainer = MapExplainer(home, run)

            def whole() -> None:
                result = explainer(subject, lambda _: None)
                store_page(session, run.id, subject.id, result)
                session.flush()
                session.rollback()
                # Or the next round would find its file stored already.
                home.files.path(result.file or "").unlink()

            alone = partial(sweep, explainer.loaded.module, image, LastBaseline())
            rounds = [(seconds(whole), seconds(alone)) for _ in range(4)][1:]
    run_s, sweep_s = map(min, zip(*rounds, strict=True))
    return {"run_s": run_s, "sweep_s": sweep_s, "times_its_sweep": run_s / sweep_s}
