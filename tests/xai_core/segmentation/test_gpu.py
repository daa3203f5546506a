"""Every method and metric gives on a GPU what it gives on the CPU."""

import copy

import pytest
import torch

from benchmarks.segmentation.reference import difference
from tests.xai_core.segmentation.networks import Habitual, page, ready
from xai_core.models import model_hash
from xai_core.segmentation import (
    METHODS,
    MisureSettings,
    RiseSettings,
    build_unet,
    explain,
    infidelity,
    max_sensitivity,
    patch_analysis,
    predict,
)

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize(
    ("build", "layer"),
    [(lambda: build_unet("l-unet", 3), "dec.1.0"), (lambda: Habitual(torch.relu_), "first")],
)
def test_maps(build, layer):
    model = ready(build())
    options = {"rise": RiseSettings(masks=20), "misure": MisureSettings(steps=3)}
    on_cpu, on_gpu = (
        dict(explain(placed, page(), methods=METHODS, layers=["input", layer, "head"], **options))
        for placed in (model, copy.deepcopy(model).cuda())
    )
    assert on_cpu.keys() == on_gpu.keys()
    assert {key for key in on_cpu if not difference(on_gpu[key], on_cpu[key]) < 1e-6} == set()


def test_metrics():
    model = ready(build_unet("l-unet", 3))
    truth = predict(model, page()).byte().numpy()
    maps = {key: values.numpy() for key, values in explain(model, page(), layers=["dec.1.0"])}

    def figures():
        [effect] = patch_analysis(model, page(), truth, sides=[2], draws=2)
        infidelities = infidelity(model, page(), maps, truth, draws=2).values()
        sensitivities = max_sensitivity(model, page(), maps, draws=2).values()
        return [*infidelities, *sensitivities, effect.iou_drop.mean, model_hash(model)]

    expected = figures()
    model.cuda()
    assert figures() == pytest.approx(expected, rel=1e-6)
