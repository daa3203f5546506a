import pytest
import torch
from torch import nn
from torch.nn import functional

from xai_core.engine import stems
from xai_core.engine.borrowing import borrowed
from xai_core.engine.folding import Folding


@pytest.mark.parametrize(
    ("kernel", "stride", "padding"),
    [
        ((7, 7), 2, 3),
        ((4, 4), 4, 0),
        ((1, 1), 2, 0),
        ((11, 3), 4, (2, 1)),
        ((3, 3), 3, 4),
        ((3, 3), (2, 1), 1),
    ],
)
@pytest.mark.parametrize("size", [(16, 16), (19, 22)])
def test_a_stems_gradient_is_autograds(kernel, stride, padding, size):
    torch.manual_seed(0)
    image = torch.randn(2, 3, *size, dtype=torch.float64, requires_grad=True)
    weight = torch.randn(5, 3, *kernel, dtype=torch.float64)
    ours, theirs = (
        torch.autograd.grad(convolve(image, weight, None, stride, padding).sin().sum(), image)[0]
        for convolve in (stems.conv2d, functional.conv2d)
    )
    torch.testing.assert_close(ours, theirs)


def added_first(x, image):
    x += image
    return functional.relu(x)


def read_again(x, _):
    return functional.relu(x) + x


def rectified_for_nothing(x, _):
    functional.relu(x)
    return x.sin()


def kept_for_the_gradient(x, _):
    return functional.relu(x.tanh_())


def compared_afterwards(x, _):
    return functional.relu(x) + (x < 0)


def detached_before(x, image):
    kept = x.detach()
    x += image
    return functional.relu(x) + kept


class Block(nn.Module):
    def __init__(self, rest):
        super().__init__()
        self.convolution, self.norm = nn.Conv2d(3, 3, 3, padding=1), nn.BatchNorm2d(3)
        self.norm.running_mean.normal_()
        self.rest = rest

    def forward(self, image):
        return self.rest(self.norm(self.convolution(image)), image).mean((2, 3))


class Gated(Block):
    def forward(self, image):
        x = self.convolution(image)
        return (self.norm(x) * (x > 0)).mean((2, 3))


RESTS = [added_first, read_again, rectified_for_nothing, kept_for_the_gradient]
RESTS += [compared_afterwards, detached_before]


@pytest.mark.parametrize(("kind", "rest"), [*((Block, rest) for rest in RESTS), (Gated, None)])
def test_folding_changes_neither_logits_nor_gradients(kind, rest):
    torch.manual_seed(0)
    model, image = kind(rest).double(), torch.randn(1, 3, 8, 8, dtype=torch.float64)

    def run():
        leaf = image.clone().requires_grad_()
        logits = model(leaf)
        return logits, torch.autograd.grad(logits[0, 1], leaf)[0]

    with borrowed(model):
        plain = run()
        with Folding(model, image):
            torch.testing.assert_close(run(), plain)
