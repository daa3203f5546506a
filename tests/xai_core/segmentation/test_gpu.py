"""Every method and metric gives on a GPU what it gives on the CPU."""

import copy

import pytest
import torch

from benchmarks.segmentation.reference import difference
from tests.gpu import GPU, needs_gpu
from tests.xai_core.segmentation.networks import Habitual, page, ready
from tests.xai_core.segmentation.test_training import blocks, light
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
from xai_core.segmentation.models.checkpoints import Checkpoint, checkpoint_bytes, load_checkpoint
from xai_core.segmentation.models.training import evaluate, train

pytestmark = needs_gpu


@pytest.mark.parametrize(
    ("build", "layer"),
    [(lambda: build_unet("l-unet", 3), "dec.1.0"), (lambda: Habitual(torch.relu_), "first")],
)
def test_maps(build, layer):
    model = ready(build())
    options = {"rise": RiseSettings(masks=20), "misure": MisureSettings(steps=3)}
    on_cpu, on_gpu = (
        dict(explain(placed, page(), methods=METHODS, layers=["input", layer, "head"], **options))
        for placed in (model, copy.deepcopy(model).to(GPU))
    )
    assert on_cpu.keys() == on_gpu.keys()
    assert {key for key in on_cpu if not difference(on_gpu[key], on_cpu[key]) < 1e-6} == set()


def test_metrics():
    model = ready(build_unet("l-unet", 3))
    truth = predict(model, page()).byte().numpy()
    maps = {key: values.numpy() for key, values in explain(model, page(), layers=["dec.1.0"])}

    def figures(device):
        model.to(device)
        placed = {key: torch.tensor(values, device=device) for key, values in maps.items()}
        [effect] = patch_analysis(model, page(), truth, sides=[2], draws=2)
        infidelities = infidelity(model, page(), maps, truth, draws=2).values()
        sensitivities = max_sensitivity(model, page().to(device), placed, draws=2).values()
        return [*infidelities, *sensitivities, effect.iou_drop.mean]

    assert figures(GPU) == pytest.approx(figures("cpu"), rel=1e-6)


def test_a_data_parallel_model_has_the_maps_of_the_model_inside():
    model = ready(Habitual(torch.relu))
    expected = dict(explain(model, page()))
    parallel = torch.nn.DataParallel(model).to(GPU)
    devices = list(parallel.device_ids)
    torch.testing.assert_close(dict(explain(parallel, page())), expected)
    assert parallel.device_ids == devices


def test_a_model_trained_on_the_gpu_opens_on_the_cpu(tmp_path):
    model, path = light().to(GPU), tmp_path / "unet.safetensors"
    best = train(model, [blocks(0)], [blocks(1)], steps=3, crop=32, batch=2)
    path.write_bytes(checkpoint_bytes(Checkpoint(model, "l-unet", ("a", "b", "c"))))
    opened = load_checkpoint(path).model
    assert model_hash(opened) == model_hash(model)
    assert evaluate(opened, [blocks(1)])[0] == pytest.approx(best.loss, rel=0.01)
