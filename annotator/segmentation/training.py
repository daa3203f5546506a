"""The job that trains or fine-tunes a U-Net on a collection's pages."""

from dataclasses import asdict, dataclass

import numpy as np
import torch
from sqlalchemy.orm import joinedload

from annotator.core.files import FileStore
from annotator.formats.images import read_image
from annotator.jobs.steps import Work
from annotator.pages.tables import Page
from annotator.runs.tables import Model
from annotator.segmentation.jobs import UnetTrainingJob, ValidatedPages
from annotator.segmentation.models import describe_unet
from annotator.segmentation.splits import telling_masks
from annotator.segmentation.stored import BestStep, source_of
from annotator.segmentation.truth import class_names, load_labels
from xai_core.models import best_device
from xai_core.segmentation.models.checkpoints import Checkpoint, load_checkpoint, start_from
from xai_core.segmentation.models.training import Example, train
from xai_core.segmentation.models.unet import build_unet

# The paper's rate suits the large net and fine-tuning; the light net learns faster at ten times it.
_PAPER_RATE, _LIGHT_RATE = 0.001, 0.01


@dataclass(frozen=True)
class _Examples:
    """Reads each page when it is asked for, so that a collection need not fit in memory."""

    files: FileStore
    pages: list[Page]

    def __len__(self) -> int:
        return len(self.pages)

    def __getitem__(self, index: int, /) -> Example:
        page = self.pages[index]
        image = read_image(self.files.path(page.image)).convert("RGB")
        labels = load_labels(self.files, page, class_names(page.collection))
        return Example(np.asarray(image), np.asarray(labels))


def perform(work: Work) -> None:
    params = work.job.params.read(UnetTrainingJob)
    files, plan = work.home.files, params.plan
    with work.home.session() as session:
        learning, validating = (
            [session.get_one(Page, i, options=[joinedload(Page.collection)]) for i in part]
            for part in (params.learning, params.validating)
        )
        base = session.get_one(Model, params.base_id) if params.base_id else None
    classes = tuple(class_names(learning[0].collection))
    torch.manual_seed(plan.seed)
    if base:
        start = start_from(load_checkpoint(files.path(base.file or "")), classes)
    else:
        start = Checkpoint(build_unet(plan.architecture, len(classes)), plan.architecture, classes)
    rate = plan.learning_rate or (
        _PAPER_RATE if base or plan.architecture == "s-unet" else _LIGHT_RATE
    )
    best = train(
        start.model.to(best_device()),
        _Examples(files, learning),
        _Examples(files, validating),
        steps=plan.steps,
        crop=plan.crop,
        batch=plan.batch,
        learning_rate=rate,
        seed=plan.seed,
        on_step=lambda step, _loss: work.report(step / plan.steps),
    )
    described = describe_unet(files, start)
    source = described.source
    source.training = plan.model_dump(exclude={"architecture"}) | {"learning_rate": rate}
    source.best = BestStep(**asdict(best))
    source.learned = [page.image for page in learning]
    source.learned_masks = telling_masks(files, learning, validating)
    if base:
        source.base = base.digest
        source.learned += source_of(base).learned
        source.learned_masks += source_of(base).learned_masks
    result = ValidatedPages(file=described.file, validated=[page.name for page in validating])
    with work.finish(result) as session:
        described.register(session, params.name)
