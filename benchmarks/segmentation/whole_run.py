"""A home with one model, one page with a mask, and a run waiting for each side."""

from pathlib import Path

import numpy as np
from PIL import Image

from annotator.core.home import Home
from annotator.formats.images import encode
from annotator.pages.tables import Page
from annotator.segmentation.importing import Dataset, store_dataset, store_labels
from annotator.segmentation.models import describe_unet
from annotator.segmentation.operations import start_sweep
from annotator.segmentation.settings import Sweeping
from benchmarks.segmentation.subject import page, unet
from xai_core.segmentation.classes import ClassList
from xai_core.segmentation.models.checkpoints import Checkpoint


def prepare(folder: Path, architecture: str, size: tuple[int, int], classes: int) -> None:
    width, height = size
    names = tuple(f"class {label}" for label in range(classes))
    picture = Image.fromarray((page(*size) * 255).byte().permute(1, 2, 0).numpy())
    stripes = np.tile(np.arange(width) * classes // width, (height, 1)).astype(np.uint8)
    with Home(folder / "home") as home, home.session() as session:
        image = home.files.put(*encode(picture, lossy=False))
        mask = store_labels(home.files, stripes)
        pages = [Page(name="page", width=width, height=height, image=image, mask=mask)]
        listed = ClassList.build((name, [label]) for label, name in enumerate(names))
        collection = store_dataset(session, "Pages", Dataset(pages, listed))
        checkpoint = Checkpoint(unet(architecture, classes), architecture, names)
        model = describe_unet(home.files, checkpoint).register(session, architecture)
        for side in ("blindmark", "captum"):
            start_sweep(session, model, collection, Sweeping(), name=side)
        session.commit()
