"""Every method and curve gives on a GPU what it gives on the CPU."""

import pytest
import torch

from tests.gpu import GPU, needs_gpu
from tests.xai_core.classification.networks import QUICK, resnet, vit
from tests.xai_core.classification.test_loading import checkpoint
from tests.xai_core.segmentation.networks import page
from xai_core.classification import METHODS, curves, explain, load_classifier

pytestmark = needs_gpu


@pytest.mark.parametrize("build", [resnet, vit])
def test_maps_and_curves(build):
    on_cpu, on_gpu = (
        dict(explain(model, page(), methods=METHODS, settings=QUICK, multi_label=False))
        for model in (build(), build().to(GPU))
    )
    torch.testing.assert_close(on_gpu, on_cpu, rtol=1e-5, atol=1e-9)
    key, values = next(iter(on_cpu.items()))
    expected, found = (
        curves(build().to(device), page(), {key: values.to(device)}, multi_label=False)[key]
        for device in ("cpu", GPU)
    )
    assert found.areas() == pytest.approx(expected.areas())


def test_a_loaded_classifier_is_on_the_gpu(tmp_path):
    assert next(load_classifier(checkpoint(tmp_path)).module.parameters()).device.type == GPU.type
