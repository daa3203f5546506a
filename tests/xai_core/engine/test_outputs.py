"""A model that ends in a sigmoid or softmax is explained by its logits, or refused."""

import pytest
import torch
from torch import nn
from torch.nn import functional

from tests.xai_core.segmentation.networks import Apply, page
from xai_core.errors import XaiError
from xai_core.segmentation import METHODS, MisureSettings, RiseSettings, explain, list_layers


def network(classes):
    torch.manual_seed(1)
    return nn.Sequential(
        nn.Conv2d(3, 4, 3, padding=1), nn.ReLU(), nn.Conv2d(4, classes, 1)
    ).double()


def maps(model):
    quick = {"rise": RiseSettings(masks=4), "misure": MisureSettings(steps=1)}
    return dict(explain(model, page(), methods=METHODS, layers=["input", "0.2"], **quick))


@pytest.mark.parametrize(
    ("classes", "ending"),
    [
        (1, nn.Sigmoid()),
        (1, nn.LogSigmoid()),
        (1, Apply(lambda z: (z.sigmoid(), (2 * z).sigmoid()))),
        (3, nn.Sigmoid()),
        (3, nn.Softmax2d()),
        (3, nn.LogSoftmax(1)),
        (3, Apply(lambda z: {"out": torch.softmax(z, dim=1).double()})),
        (3, Apply(lambda z: functional.log_softmax(z.sigmoid(), 1))),
    ],
)
def test_every_map_is_that_of_the_logits(classes, ending):
    expected = maps(nn.Sequential(network(classes)))
    model = nn.Sequential(network(classes), ending)
    found = maps(model)
    assert found.keys() == expected.keys()
    assert all(torch.equal(found[key], values) for key, values in expected.items())
    last = list_layers(model, page())[-1]
    assert (last.name, last.refused) == ("0", {})


@pytest.mark.parametrize(
    ("classes", "ending"),
    [
        (1, lambda z: functional.interpolate(z.sigmoid(), scale_factor=2, mode="bilinear")),
        (1, lambda z: 1 / (1 + torch.exp(-z.clamp(-30, 30)))),
        (1, lambda z: z.clone().sigmoid_()),
        (1, lambda z: z.sigmoid().mul_(0.5)),
        (1, functional.hardsigmoid),
        (3, lambda z: (z.softmax(1) + (2 * z).softmax(1)) / 2),
        (3, lambda z: z.softmax(1)[:, 1:2]),
        (3, lambda z: z.softmax(1).log()),
        (3, lambda z: z.permute(0, 2, 3, 1).log_softmax(-1).permute(0, 3, 1, 2)),
    ],
)
def test_probabilities_with_no_logits_in_reach_are_refused(classes, ending):
    with pytest.raises(XaiError, match="output is a probability"):
        explain(nn.Sequential(network(classes), Apply(ending)), page(), skip_refused=True)


@pytest.mark.parametrize("gain", [0.01, 1e-9])
@pytest.mark.parametrize("bias", [0.5, -0.5])
def test_logits_that_only_happen_to_be_small_are_logits(bias, gain):
    model = network(1)
    with torch.no_grad():
        model[2].weight *= gain
        model[2].bias[:] = bias
    assert list(explain(model, page()).targets) == [int(bias > 0)]


def test_a_model_may_set_cudnns_flags():
    def flagged(z):
        with torch.backends.cudnn.flags(enabled=False):
            return z + 0

    cudnn = torch.backends.cudnn
    before = cudnn.allow_tf32, cudnn.conv.fp32_precision
    assert dict(explain(nn.Sequential(network(3), Apply(flagged)), page()))
    assert (cudnn.allow_tf32, cudnn.conv.fp32_precision) == before
