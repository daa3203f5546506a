"""The faster forms of a convolution, against `conv2d`."""

import pytest
import torch

from xai_core.engine.kernels import Kernel
from xai_core.engine.repeats import convolve_once
from xai_core.engine.sparse import region_convolution
from xai_core.engine.winograd import Winograd, fastest

needs_onednn = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")


def noise(*shape):
    values = torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))
    return values.contiguous(memory_format=torch.channels_last)


@needs_onednn
@pytest.mark.parametrize("shape", [(1, 5, 3, 2), (1, 5, 37, 22), (3, 16, 131, 70)])
@pytest.mark.parametrize("padding", [(1, 1), (0, 2), (2, 1)])
@pytest.mark.parametrize(("side", "stride"), [(3, 1), (4, 2)])
def test_winograd_differs_by_rounding_and_keeps_zeros(side, stride, padding, shape):
    images = noise(shape[0], shape[1], shape[2] + 1, shape[3])
    images[:, :, 9:110] = images[:, :, :, 5:14] = 0
    kernel = Kernel(noise(7, shape[1], side, side), (stride, stride), padding)
    expected = Kernel(kernel.weight.double(), kernel.stride, padding)(images.double())
    found = Winograd(kernel, images.shape)(images)
    assert (found - expected).norm() < 3e-6 * expected.norm()
    assert torch.equal(found == 0, expected == 0)


@pytest.mark.parametrize(
    "kernel",
    [
        Kernel(noise(64, 64, 3, 3).double()),
        Kernel(noise(64, 64, 3, 3), dilation=(2, 2)),
        Kernel(noise(64, 64, 3, 3), stride=(2, 2)),
        Kernel(noise(64, 64, 4, 4)),
        Kernel(noise(64, 8, 3, 3)),
    ],
)
def test_other_kernels_are_left_as_they_are(kernel):
    assert fastest(kernel, torch.Size([1, kernel.weight.shape[1], 96, 96])) is kernel


@pytest.mark.parametrize(
    "kernel",
    [
        Kernel(noise(4, 64, 3, 3).double(), padding=(1, 1)),
        Kernel(noise(4, 64, 2, 5).double(), padding=(2, 0), dilation=(2, 1)),
        Kernel(noise(4, 64, 4, 4).double(), stride=(2, 2), padding=(1, 1)),
        Kernel(noise(4, 64, 4, 3).double(), stride=(2, 3), padding=(2, 0)),
    ],
)
def test_a_region_is_convolved_as_if_the_rest_were_zero(kernel):
    image, region = noise(1, 64, 181, 90).double(), noise(1, 1, 181, 90)[0, 0] > 1.3
    torch.testing.assert_close(region_convolution(kernel, region)(image), kernel(image * region))


def test_a_large_region_is_left_to_the_plain_convolution():
    assert (
        region_convolution(Kernel(noise(4, 64, 3, 3).double()), noise(1, 1, 20, 20)[0, 0] > 0)
        is None
    )


@pytest.mark.parametrize(("period", "rows_read"), [(1, 13), (2, 15), (8, 23), (3, 93), (90, 93)])
@pytest.mark.parametrize("padding", [0, 2, 4])
def test_rows_that_repeat_are_convolved_once(period, rows_read, padding):
    image = noise(1, 2, period, 6).double().repeat(1, 1, 93, 1)[:, :, :93]
    image[:, :, 2] = image[:, :, -3] = 0
    image = image.contiguous(memory_format=torch.channels_last)
    kernel = Kernel(noise(32, 2, 3, 3).double(), padding=(padding, 1), dilation=(2, 1))
    heights = []

    def operation(x):
        heights.append(x.shape[2])
        return kernel(x)

    torch.testing.assert_close(convolve_once(operation, kernel, image), kernel(image))
    assert heights[0] <= rows_read + 2
