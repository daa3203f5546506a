"""What `explain` promises besides its values: the model untouched, reports, and refusals."""

import gc
import subprocess
import sys
import weakref
from types import SimpleNamespace

import pytest
import torch
from torch import nn

from tests.xai_core.segmentation.networks import Apply, Chain, Habitual, conv, page, ready
from xai_core.errors import XaiError
from xai_core.segmentation import LastBaseline, build_unet, explain, list_layers, predict


def snapshot(model):
    modules = [
        (m.training, sorted(vars(m)), *(len(v) for k, v in vars(m).items() if k.endswith("hooks")))
        for m in model.modules()
    ]
    tensors = [
        (t.tolist(), t.stride(), t.requires_grad, None if t.grad is None else t.grad.tolist())
        for t in (*model.parameters(), *model.buffers())
    ]
    return modules, tensors


@pytest.fixture
def in_training():
    model = ready(Habitual(nn.ReLU(inplace=True))).train()
    model.first.eval().weight.requires_grad_(False)
    model.head.bias.grad = torch.ones(3, dtype=torch.float64)
    return model


def test_the_model_and_image_are_unchanged_at_every_step(in_training):
    before, image = snapshot(in_training), page()
    sweep = explain(in_training, image, layers=["input", "stem", "head"])
    assert sum(snapshot(in_training) == before for _ in sweep) == sweep.total == 36
    assert torch.equal(image, page())
    assert not image.requires_grad


def test_the_model_is_unchanged_after_it_fails(in_training):
    before = snapshot(in_training)
    with pytest.raises(XaiError, match=r"failed on an image of shape \(2, 24, 32\)"):
        explain(in_training, page(channels=2), layers=["stem"])
    assert snapshot(in_training) == before


@pytest.mark.parametrize("context", [torch.enable_grad, torch.no_grad, torch.inference_mode])
def test_maps_do_not_depend_on_the_callers_modes(in_training, context):
    expected = dict(explain(ready(Habitual(nn.ReLU())), page(), layers=["input", "norm"]))
    with context():
        found = dict(explain(in_training, page(), layers=["input", "norm"]))
    torch.testing.assert_close(found, expected)


def test_a_dropped_sweep_frees_its_activations_at_once():
    gc.disable()
    try:
        sweep = explain(ready(build_unet("l-unet", 3)), page(), layers=["enc.0", "dec.0.0"])
        next(sweep)
        taps = [weakref.ref(tap) for tap in sweep._trace.taps.values()]
        del sweep
        assert [tap() for tap in taps] == [None, None]
    finally:
        gc.enable()


def test_images_of_one_size_share_the_baselines_pass():
    model, last, passes = ready(build_unet("l-unet", 3)), LastBaseline(), []
    model.register_forward_pre_hook(lambda _, inputs: passes.append(bool(inputs[0].any())))
    cases = [(page(), "enc.0.0"), (1 - page(), "enc.0.0"), (page() / 2, "enc.0.0")]
    cases += [(page(), "dec.0.0"), (page(32, 32), "dec.0.0")]
    found = [dict(explain(model, x, layers=[at], last_baseline=last)) for x, at in cases]
    assert passes.count(False) == 3
    expected = [dict(explain(model, x, layers=[at])) for x, at in cases]
    torch.testing.assert_close(found, expected, rtol=0, atol=0)


def test_unpredicted_classes_are_skipped_and_negative_targets_flagged():
    model = ready(Chain(conv(3, 4), nn.ReLU()))
    model.head.bias.data -= torch.tensor([50.0, 50.0, 500.0])
    sweep = explain(model, page(), methods=["lrp"], layers=["head"])
    assert [key for key, _ in sweep] == [("lrp", "head", 0), ("lrp", "head", 1)]
    assert (sweep.skipped, sweep.flagged) == ([2], [0, 1])
    logits = model(page()[None])[0].detach()
    assert sweep.targets[1] == pytest.approx(float(logits[1][logits.argmax(0) == 1].sum()))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda x: {"aux": -x, "out": x},
        lambda x: {"scores": x},
        lambda x: (x, None),
        lambda x: SimpleNamespace(logits=x),
    ],
)
def test_wrapped_logits(wrap):
    model = ready(Chain(conv(3, 4), nn.ReLU()))
    expected = [values for _, values in explain(model, page(), layers=["body.0"])]
    found = explain(nn.Sequential(model, Apply(wrap)), page(), layers=["0.body.0"])
    torch.testing.assert_close([values for _, values in found], expected)


def test_small_logits_give_a_prediction_of_the_images_size():
    model = ready(Chain(conv(3, 4, stride=4), nn.ReLU()))
    sweep = explain(model, page(), layers=["head"])
    logits = nn.functional.interpolate(model(page()[None]), (24, 32), mode="bilinear")
    assert torch.equal(sweep.prediction, logits[0].argmax(0))
    assert torch.equal(sweep.prediction, predict(model, page()))
    assert {values.shape for _, values in sweep} == {(6, 8)}


def test_one_logit_is_two_classes():
    sweep = explain(Apply(lambda x: x[:, :1] - 0.5), page(), methods=["gradient_x_input"])
    maps, bright = dict(sweep), page()[0] > 0.5
    assert torch.equal(sweep.prediction, bright.long())
    torch.testing.assert_close(maps["gradient_x_input", "input", 0], -page()[0] * ~bright)


class Straight(torch.autograd.Function):
    forward = staticmethod(lambda _, x: x.round())
    backward = staticmethod(lambda _, gradient: gradient)


def squared_in_a_view(x):
    x = x.clone()
    x[:, :2].pow_(2)
    return x


UNRULED = {
    "group norm": nn.GroupNorm(2, 4),
    "batch statistics": nn.BatchNorm2d(4, affine=False, track_running_stats=False).double(),
    "softmax": nn.Softmax(1),
    "gate": Apply(lambda x: x * x.mean((2, 3), keepdim=True).sigmoid()),
    "detached gate": Apply(lambda x: x * x.detach()),
    "mask": Apply(lambda x: x * (x > 0)),
    "where": Apply(lambda x: torch.where(x > 0, x, 0.1 * x)),
    "reciprocal": Apply(lambda x: torch.ones(()) / (x + 9)),
    "own function": Apply(Straight.apply),
    "view": Apply(squared_in_a_view),
}


@pytest.mark.parametrize("method", ["deeplift", "lrp"])
@pytest.mark.parametrize("name", UNRULED)
def test_an_operation_with_no_rule_is_refused_by_name(name, method):
    model = Chain(conv(3, 4), UNRULED[name], conv(4, 4), nn.ReLU()).double()
    with pytest.raises(XaiError, match=f"{method} cannot .* at 'body.0'.* in the layer 'body.1'"):
        explain(model, page(), methods=[method], layers=["body.0"])
    sweep = explain(model, page(), methods=[method], layers=["input", "body.1"], skip_refused=True)
    assert list(sweep.refused) == [(method, "input")]
    assert {layer for (_, layer, _), _ in sweep} == {"body.1"}


def test_lrp_refuses_an_activation_that_is_not_zero_at_zero():
    sweep = explain(ready(Chain(conv(3, 4), nn.Sigmoid())), page(), skip_refused=True)
    assert list(sweep.refused) == [("lrp", "input")]
    assert "sigmoid in the layer 'body.1' (Sigmoid)" in sweep.refused["lrp", "input"]


@pytest.mark.parametrize("body", [lambda x: x.tanh() if x.any() else x, lambda x: x / x.std()])
def test_deeplift_refuses_a_model_that_fails_on_the_baseline(body):
    model = nn.Sequential(Apply(body), nn.Identity(), Apply(lambda x: x.relu() if x.any() else x))
    with pytest.raises(XaiError, match="on the all-zero baseline"):
        explain(model, page(), methods=["deeplift"], layers=["1"])


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_torchscript_gives_only_plain_gradients():
    model, methods = ready(Chain(conv(3, 4), nn.ReLU())), ["gradient_x_input"]
    sweep = explain(torch.jit.script(model), page(), skip_refused=True)
    torch.testing.assert_close(dict(sweep), dict(explain(model, page(), methods=methods)))
    assert "TorchScript hides" in sweep.refused["deeplift", "input"]


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_a_compiled_model_runs_uncompiled():
    model = ready(Chain(conv(3, 4), nn.ReLU()))
    found = explain(torch.compile(model, backend="aot_eager"), page())
    torch.testing.assert_close(dict(found), dict(explain(model, page())))


class Awkward(Habitual):
    def __init__(self):
        super().__init__(nn.ReLU())
        self.aside, self.tokens = conv(3, 2), nn.Flatten(2)
        self.turned = Apply(lambda x: x.permute(0, 2, 3, 1))

    def forward(self, x):
        self.aside(x), self.tokens(x)
        return super().forward(self.turned(x).permute(0, 3, 1, 2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layers": ["relu"]}, "'relu': the layer runs more than once"),
        ({"layers": ["add"]}, "'add': the layer does not run"),
        ({"layers": ["aside"]}, "no gradient flows"),
        ({"layers": ["tokens"]}, r"shape \(1, 3, 768\)"),
        ({"layers": ["turned"]}, "channels last"),
        ({"layers": ["steam"]}, "no layer 'steam'. Nearest: 'stem'"),
        ({"layers": "stem"}, "list of at least one layer"),
        ({"methods": ["grad-cam"]}, "Nearest: 'gradcam'"),
        ({"methods": ["rise"], "layers": ["stem"]}, "rise explains only the input"),
        ({"classes": [3]}, "no class 3"),
        ({"classes": [-1]}, "no class -1"),
        ({"classes": ["text"]}, "by its number"),
        ({"image": page()[None]}, r"\(channels, height, width\)"),
        ({"image": page().float()}, "torch.float32 and the model torch.float64"),
        ({"image": page() / 0}, "NaN or infinite"),
        ({"model": Apply(lambda x: x.mean((2, 3)))}, "not .images, classes, height, width."),
        ({"model": Apply(lambda x: {"a": x, "b": x})}, "returns a, b"),
        ({"model": Apply(lambda x: x / 0)}, "logits hold NaN"),
    ],
)
def test_bad_requests_name_the_cause(options, message):
    with pytest.raises(XaiError, match=message):
        explain(**{"model": ready(Awkward()), "image": page()} | options)


def test_layers_are_listed_with_shapes_and_refusals():
    layers = list_layers(ready(Awkward()), page())
    assert [layer.name for layer in layers] == ["input", "stem", "norm", "first", "second", "head"]
    assert (layers[1].kind, layers[1].shape, layers[1].refused) == ("Conv2d", (4, 12, 16), {})
    layers = list_layers(ready(Chain(conv(3, 4), nn.GroupNorm(2, 4))), page())
    assert [list(layer.refused) for layer in layers[1:3]] == [["deeplift", "lrp"], []]


def test_torch_loads_only_with_a_name_that_needs_it():
    code = (
        "import sys, xai_core.segmentation as s; s.METHODS, s.Preprocessing, s.ClippedMap;"
        "assert 'torch' not in sys.modules; [getattr(s, name) for name in s.__all__]"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
