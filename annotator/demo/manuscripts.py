"""The demo's segmentation run: drawn pages, an L-U-Net trained on the spot, and its real maps."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from PIL import Image

from annotator.core.home import Home
from annotator.demo.illumination import CLASSES, HEIGHT, WIDTH, draw_manuscript
from annotator.formats.images import encode
from annotator.jobs.foreground import run_job
from annotator.pages.tables import Page
from annotator.runs.operations import find_model
from annotator.segmentation.importing import Dataset, store_dataset, store_labels
from annotator.segmentation.operations import start_sweep, start_training
from annotator.segmentation.settings import Sweeping, UnetTraining
from xai_core.segmentation.classes import ClassList


@contextmanager
def one_thread() -> Iterator[None]:
    """With a core busy elsewhere, torch's threads wait on each other and take many times longer."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@one_thread()
def build_manuscript_run(home: Home, *, pages: int = 10, steps: int = 240) -> int:
    """Train on five pages, validate on a sixth, explain `pages` others; return the run's id."""
    folders = ["train"] * 5 + ["val"] + ["test"] * pages
    drawn = [_page(home, seed, folder) for seed, folder in enumerate(folders)]
    classes = ClassList.build((name, [label]) for label, name in enumerate(CLASSES))
    with home.session("demo") as session:
        collection = store_dataset(session, "Manuscripts", Dataset(drawn, classes))
        plan = UnetTraining(steps=steps, crop=96)
        training = start_training(session, collection, plan, name="L-U-Net", base=None)
        session.commit()
        run_job(home, training)
        run = start_sweep(
            session,
            find_model(session, "L-U-Net"),
            collection,
            Sweeping(),
            name="Manuscript maps",
            page_names=[page.name for page in drawn[-pages:]],
        )
        session.commit()
        assert run.job is not None
        run_job(home, run.job)
    return run.id


def _page(home: Home, seed: int, folder: str) -> Page:
    image, labels = draw_manuscript(seed)
    return Page(
        name=f"folio {seed // 2 + 1}{'rv'[seed % 2]}",
        width=WIDTH,
        height=HEIGHT,
        image=home.files.put(*encode(Image.fromarray(image), lossy=True)),
        mask=store_labels(home.files, labels),
        meta={"folder": folder},
    )
