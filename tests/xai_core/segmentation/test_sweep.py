"""`explain` against Captum, in float64."""

import copy
from itertools import islice

import pytest
import torch
from captum.attr import GuidedGradCam
from captum.attr._core import deep_lift
from torch import nn
from torch.nn import functional

from benchmarks.segmentation.reference import CaptumSweep, Target, difference, labels_of
from tests.xai_core.segmentation.networks import Apply, Chain, Habitual, Residual, conv, page, ready
from xai_core.segmentation import UNet, build_unet, explain
from xai_core.segmentation.catalogue import LAYER_METHODS
from xai_core.segmentation.models.architectures import PAPER_LAYERS

UNRULED = ["gradcam", "gradient_x_input"]


def assert_equals_captum(model, layers, *, methods=LAYER_METHODS, image=None, twin=None):
    image = page() if image is None else image
    ours = dict(explain(model, image, methods=methods, layers=layers))
    twin, theirs = copy.deepcopy(twin or model), {}
    for group in ([at for at in layers if at != "input"], [at for at in layers if at == "input"]):
        if group:
            theirs |= CaptumSweep(twin, image, methods=methods, layers=group)
    assert ours.keys() == theirs.keys()
    assert len({index for _, _, index in ours}) > 1
    for key, values in ours.items():
        # Captum adds its ε of 1e-9 at every layer, which shows where an activation is as small.
        assert difference(values, theirs[key]) < (1e-4 if key[0] == "lrp" else 1e-8), key


def s_unet():
    return UNet(3, widths=(4, 6, 8, 10, 12), convolutions=2)


@pytest.mark.parametrize("size", [(32, 48), (37, 21)])
@pytest.mark.parametrize("build", [lambda: build_unet("l-unet", 3), s_unet])
def test_the_papers_sweep(build, size):
    assert_equals_captum(ready(build(), page(*size)), list(PAPER_LAYERS), image=page(*size))


def test_a_wide_unet_in_float32():
    image, layers = page(64, 48), ["enc.0.0", "dec.0.0", "head"]
    model = ready(UNet(5, widths=(64, 64), convolutions=2), image).float()
    ours = dict(explain(model, image.float(), methods=[*UNRULED, "deeplift"], layers=layers))
    theirs = CaptumSweep(model, image.float(), methods=[*UNRULED, "deeplift"], layers=layers)
    for key, values in islice(theirs, 18):
        assert difference(ours[key], values) < 1e-4, key
        assert torch.equal(ours[key] == 0, values == 0), key


def test_deeplift_is_exactly_zero_where_the_image_is_its_baseline():
    image = page(96, 64)
    image[:, 60:] = 0
    model = ready(Chain(conv(3, 32), nn.ReLU(), conv(32, 32), nn.ReLU(), conv(32, 4))).float()
    for _, values in explain(model, image.float(), methods=["deeplift"], layers=["body.2"]):
        assert values[:60].any()
        assert not values[62:].any()


def test_a_unets_encoder_and_input():
    layers = ["input", "enc.0.0", "enc.2.1", "pool.1", "bottleneck", "up.1", "dec.2.2"]
    assert_equals_captum(ready(build_unet("l-unet", 3)), layers, methods=[*UNRULED, "deeplift"])


CHAINS = {
    "pool after relu": lambda: [nn.ReLU(), nn.MaxPool2d(2), conv(4, 4), nn.ReLU(), nn.MaxPool2d(2)],
    "pool after conv": lambda: [nn.MaxPool2d(2), conv(4, 4), nn.ReLU(), conv(4, 4)],
    "overlapping pool": lambda: [nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(3, 2, 1)],
    "tanh": lambda: [nn.Tanh(), conv(4, 4), nn.Dropout(), conv(4, 4), nn.Tanh()],
    "in place": lambda: [nn.ReLU(inplace=True), conv(4, 4), nn.ReLU(inplace=True)],
    "average": lambda: [nn.ReLU(), nn.AvgPool2d(2), nn.Upsample(scale_factor=2)],
    "unpadded": lambda: [nn.ReLU(), nn.Conv2d(4, 4, (2, 5)), nn.ReLU(), conv(4, 4, padding=3)],
    "padding by name": lambda: [nn.ReLU(), conv(4, 4, padding="same", padding_mode="reflect")],
    "tiles": lambda: [nn.ConvTranspose2d(4, 5, (2, 3), (2, 3)), conv(5, 4, dilation=2), nn.ReLU()],
    "doubled": lambda: [nn.ReLU(), nn.Upsample(scale_factor=2), conv(4, 4, dilation=2), nn.ReLU()],
    "same": lambda: [nn.ReLU(), nn.Conv2d(4, 4, (3, 5), padding="same"), nn.ReLU()],
    "transposed": lambda: [nn.ReLU(), nn.ConvTranspose2d(4, 4, 3, 2, 1, 1), nn.ReLU()],
}


@pytest.mark.parametrize("name", CHAINS)
def test_chains_of_common_layers(name):
    assert_equals_captum(ready(Chain(conv(3, 4), *CHAINS[name]())), ["input", "body.0", "head"])


@pytest.mark.parametrize("layers", [["input"], ["body.2"], ["body.0", "body.3", "body.5", "head"]])
def test_classes_share_the_passes_through_layers_that_work_on_each_pixel(layers):
    pointwise = [nn.Conv2d(4, 6, 1), nn.BatchNorm2d(6), nn.ReLU(), nn.Conv2d(6, 4, 1)]
    assert_equals_captum(ready(Chain(conv(3, 4), nn.ReLU(), *pointwise)), layers)


def test_classes_do_not_share_a_pass_through_a_tiling_before_the_head():
    model = ready(Chain(conv(3, 4), nn.ReLU(), nn.ConvTranspose2d(4, 4, 2, 2)))
    assert_equals_captum(model, ["body.0", "head"])


@pytest.mark.parametrize("corners", [False, True])
@pytest.mark.parametrize("size", [{"scale_factor": 2}, {"size": (51, 70)}, {"scale_factor": 2.3}])
@pytest.mark.parametrize("after", [{}, {"padding": (0, 3), "dilation": (1, 2)}, None])
def test_bilinear_upsampling(after, size, corners):
    body = [nn.ReLU(), nn.Upsample(mode="bilinear", align_corners=corners, **size)]
    body += [] if after is None else [conv(4, 4, **after), nn.ReLU()]
    assert_equals_captum(ready(Chain(conv(3, 4), *body)), ["body.0", "head"], methods=UNRULED)


def test_padding_by_nothing():
    beside = Apply(lambda x: x.roll(1, 3) + functional.pad(x.relu(), [0] * 4))
    upsampled = [nn.Upsample(scale_factor=2), nn.ZeroPad2d(0), conv(4, 4)]
    model = ready(Chain(conv(3, 4), beside, *upsampled))
    assert_equals_captum(model, ["body.0"], methods=UNRULED)


def test_deeplift_on_either_side_of_every_pooling():
    blocks = [(conv(4, 4), nn.ReLU(), nn.MaxPool2d(2)) for _ in range(2)]
    model = ready(Chain(conv(3, 4), nn.MaxPool2d(2), *blocks[0], *blocks[1]), page(48, 64))
    layers = ["input", *(f"body.{index}" for index in range(8))]
    assert_equals_captum(model, layers, methods=["deeplift"], image=page(48, 64))


def test_a_grey_image():
    image = page(channels=1)
    assert_equals_captum(
        ready(Chain(conv(1, 4), nn.ReLU()), image), ["input", "body.0"], image=image
    )


def ignoring_the_result(x):
    x.relu_()
    return x


def through_a_view(x):
    x[:, :2].relu_()
    x[:, 2:].relu_()
    return x


RELUS = {
    "reused": nn.ReLU(),
    "reused in place": nn.ReLU(inplace=True),
    "functional": functional.relu,
    "method": torch.Tensor.relu,
    "statement": ignoring_the_result,
    "view": through_a_view,
}


@pytest.mark.parametrize("name", RELUS)
def test_any_way_of_writing_a_residual_network(name):
    layers = ["input", "stem", "norm", "first", "second", "head"]
    assert_equals_captum(ready(Habitual(RELUS[name])), layers, twin=ready(Residual()))


@pytest.mark.parametrize(
    "kind", [nn.LeakyReLU, nn.PReLU, nn.ELU, nn.GELU, nn.SiLU, nn.Sigmoid, nn.Softplus, nn.ReLU6]
)
def test_deeplift_rescales_every_activation(kind, monkeypatch):
    monkeypatch.setitem(deep_lift.SUPPORTED_NON_LINEAR, kind, deep_lift.nonlinear)
    model = ready(Chain(conv(3, 4), kind(), conv(4, 4), kind()))
    assert_equals_captum(model, ["input", "body.0"], methods=[*UNRULED, "deeplift"])


@pytest.mark.parametrize("norm", [nn.GroupNorm(2, 4), nn.InstanceNorm2d(4), nn.Softmax(1)])
def test_gradients_pass_through_anything(norm):
    model = ready(Chain(conv(3, 4), norm, nn.ReLU(), conv(4, 4)))
    assert_equals_captum(model, ["input", "body.1"], methods=UNRULED)


def test_a_model_that_needs_contiguous_memory():
    flatten = Apply(lambda x: x.view(len(x), -1).view(x.shape))
    model = ready(Chain(conv(3, 4), flatten, nn.ReLU()))
    assert_equals_captum(model, ["input", "body.0"], methods=[*UNRULED, "deeplift"])


def test_lrp_conserves_relevance_across_skip_connections():
    # Captum multiplies a skip's relevance by its activation twice, so it is no reference here.
    model = ready(build_unet("l-unet", 3))
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.running_mean.zero_()
        if getattr(module, "bias", None) is not None:
            nn.init.zeros_(module.bias)
    sweep = explain(model, page(), methods=["lrp"], layers=["input", "enc.0", "dec.3.0"])
    assert sweep.total >= 3
    for (_, _, index), values in sweep:
        pixels = (sweep.prediction == index).sum()
        assert float(values.sum() / pixels) == pytest.approx(sweep.targets[index], rel=1e-5)


def test_deeplift_sums_to_the_change_where_captum_drops_a_rule():
    preactivated = Apply(lambda x: x + functional.gelu(x).roll(1, 1) - x.clamp(min=0.1))
    model = ready(Chain(conv(3, 4), nn.MaxPool2d(3, 2, 1), nn.ReLU(), preactivated))
    change = (model(page()[None]) - model(0 * page()[None]))[0].detach()
    labels = labels_of(model, page())
    maps = dict(explain(model, page(), methods=["deeplift"], layers=["input"], classes=[1]))
    assert float(maps["deeplift", "input", 1].sum()) == pytest.approx(change[1][labels == 1].sum())


def test_lrp_at_the_head_is_exactly_constant():
    model = ready(build_unet("l-unet", 3)).float()
    sweep = explain(model, page().float(), methods=["lrp"], layers=["head"], classes=[1])
    [(_, values)] = sweep
    assert torch.equal(values, (sweep.prediction == 1) * sweep.targets[1])


@pytest.mark.filterwarnings("ignore:Setting backward hooks")
@pytest.mark.parametrize(("named", "used"), [(None, "2"), ("0", "0")])
def test_guided_gradcam_uses_the_last_convolution_unless_told(named, used):
    chain = ready(Chain(conv(3, 4), nn.ReLU()))
    model = nn.Sequential(*chain.body, chain.head, nn.Upsample(scale_factor=2))
    target = Target(model, 1, labels_of(model, page()) == 1)
    captum = GuidedGradCam(target, model.get_submodule(used))
    expected = captum.attribute(page()[None].requires_grad_(), target=0)[0].sum(0).detach()
    [(_, values)] = explain(model, page(), methods=["gradcam"], classes=[1], guided_layer=named)
    assert difference(values, expected) < 1e-9
