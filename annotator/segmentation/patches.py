"""The job of a patch-size analysis (SegClarity Table 3): each step tries one size."""

import numpy as np

from annotator.formats.images import read_image
from annotator.jobs.steps import Work
from annotator.pages.tables import Page
from annotator.runs.tables import Model
from annotator.segmentation.jobs import PatchAnalysis, PatchSize
from annotator.segmentation.models import open_model
from annotator.segmentation.truth import load_labels
from xai_core.maps.postprocess import enlarge
from xai_core.segmentation.classes import IGNORE
from xai_core.segmentation.occlusion import patch_analysis


def perform(work: Work) -> None:
    files, params = work.home.files, work.job.params.read(PatchAnalysis)
    with work.home.session() as session:
        model = session.get_one(Model, params.model_id)
        page = session.get_one(Page, params.page_id)
        labels = np.asarray(load_labels(files, page, params.names))
    loaded = open_model(files, model)
    image = loaded.preprocessing.apply(read_image(files.path(page.image)))
    # No patch can change how a model does on a class that it does not have.
    labels[labels >= loaded.class_count] = IGNORE
    truth, sides = enlarge(labels, image.shape[1:]), [work.step.payload.read(PatchSize).side]
    [effect] = patch_analysis(loaded.module, image, truth, sides=sides, draws=params.draws)
    with work.finish(effect):
        pass
