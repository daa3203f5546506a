"""Arguments may be tensors on a GPU."""

import numpy as np
import torch

from annotator.classification.loading import load_levels
from tests.factories.arrays import IMAGES, LEVELS, NUMBERS, PLANES, N, add, rows
from tests.factories.classification import CLASSES
from tests.gpu import GPU, needs_gpu
from tests.xai_core.classification.networks import plain

pytestmark = needs_gpu
BOXES = [[0, 0, 24, 32]] * N


def test_maps_that_were_made_there(bm, session):
    images, maps, numbers, boxes = (
        torch.tensor(values, device=GPU) for values in (IMAGES, PLANES, NUMBERS, BOXES)
    )
    given = {"predictions": numbers, "truths": numbers, "classes": CLASSES, "boxes": boxes}
    add(bm, images=images, maps={"cam": maps}, **given)
    np.testing.assert_array_equal([load_levels(session, row) for row in rows(session)], LEVELS)


def test_a_model_and_its_inputs(bm):
    def scores(name, device):
        inputs = torch.tensor(IMAGES / 255, device=device).permute(0, 3, 1, 2)
        truths, boxes = (torch.tensor(values, device=device) for values in (NUMBERS, BOXES))
        given = {"truths": truths, "boxes": boxes, "multi_label": False, "methods": "gradcam"}
        run = bm.explain(name, plain().to(device), inputs, top=1, curve_steps=2, **given)
        return run.scores().select_dtypes(float)

    np.testing.assert_allclose(scores("gpu", GPU), scores("cpu", "cpu"), atol=1e-6)
