"""Models as people write them give the maps of their plain equivalents, or are refused."""

import copy
from importlib.metadata import version

import pytest
import torch
from captum import attr
from packaging.version import Version
from torch import nn
from torch.nn import functional
from torch.utils.checkpoint import CheckpointFunction, checkpoint, checkpoint_sequential
from transformers.activations import GELUActivation

from tests.xai_core.classification.networks import vit
from tests.xai_core.kie.tiny import page_of, tagger_of
from tests.xai_core.segmentation.networks import Apply, conv, page
from xai_core import classification, kie, segmentation
from xai_core.engine import rise
from xai_core.engine.controls import randomised
from xai_core.engine.inference import takes_batches
from xai_core.errors import XaiError
from xai_core.models import model_hash

IMAGE = page().float()
QUICK = classification.MethodSettings(
    integration_steps=5, smoothgrad_samples=3, occlusion_window=12, occlusion_stride=8, rise_masks=6
)
BY_BATCH = [
    nn.BatchNorm2d(3, track_running_stats=False),
    Apply(lambda x: x / (0.1 + x.max())),
    Apply(lambda x: x.reshape(1, 3, 24, 32)),
]


class Net(nn.Module):
    """`around` calls the middle block. With `pooled`, it is a classifier."""

    def __init__(self, around=lambda block, x: block(x), *, pooled):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.head = conv(3, 4, stride=2), conv(4, 3, bias=False)
        self.block = nn.Sequential(conv(4, 4), nn.BatchNorm2d(4), nn.ReLU(), conv(4, 4), nn.Tanh())
        self.around, self.pooled = around, pooled

    def forward(self, x):
        logits = self.head(self.around(self.block, self.first(x)).to(x.dtype))
        return logits.mean((2, 3)) if self.pooled else logits


def maps(model, image=IMAGE, *, pooled):
    if pooled:
        methods = [name for name in classification.METHODS if "random" not in name]
        return dict(
            classification.explain(model, image, methods=methods, settings=QUICK, multi_label=False)
        )
    quick = {
        "rise": segmentation.RiseSettings(masks=4),
        "misure": segmentation.MisureSettings(steps=1),
    }
    layers = ["input", "first", "block.2"]
    return dict(
        segmentation.explain(model, image, methods=segmentation.METHODS, layers=layers, **quick)
    )


def under_autocast(block, x):
    with torch.autocast("cpu"):
        return block(x)


@pytest.mark.parametrize("pooled", [True, False])
@pytest.mark.parametrize(
    "around",
    [
        under_autocast,
        lambda block, x: checkpoint(block, x, use_reentrant=False),
        lambda block, x: checkpoint(block, x, use_reentrant=True),
        lambda block, x: checkpoint_sequential(block, 2, x, use_reentrant=True),
    ],
)
def test_autocast_and_checkpoints_change_no_map(around, pooled):
    expected = maps(Net(pooled=pooled), pooled=pooled)
    torch.testing.assert_close(maps(Net(around, pooled=pooled), pooled=pooled), expected)


@pytest.mark.parametrize("pooled", [True, False])
def test_the_callers_autocast_changes_no_map(pooled):
    expected = maps(model := Net(pooled=pooled), pooled=pooled)
    with torch.autocast("cpu"):
        found = maps(model, pooled=pooled)
        assert torch.is_autocast_enabled("cpu")
    torch.testing.assert_close(found, expected)


@pytest.mark.parametrize("pooled", [True, False])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_is_explained_in_float32_and_left_as_it_was(dtype, pooled):
    model, image = Net(pooled=pooled).to(dtype), IMAGE.to(dtype)
    before = model_hash(model)
    expected = maps(copy.deepcopy(model).float(), image.float(), pooled=pooled)
    torch.testing.assert_close(maps(model, image, pooled=pooled), expected)
    assert model_hash(model) == before


HALF = torch.ones(3, 1, 1, 1).half()
CASTS = {
    "half": lambda x: x.half(),
    "bfloat16": lambda x: x.bfloat16(),
    "to": lambda x: x.to(torch.bfloat16),
    "to a device": lambda x: x.to(x.device, dtype=torch.float16),
    "type": lambda x: x.type(torch.float16),
    "a tensor type": lambda x: x.type(torch.HalfTensor),
    "its name": lambda x: x.type("torch.BFloat16Tensor"),
    "a loose tensor's": lambda x: x.type_as(HALF),
    "a loose weight": lambda x: functional.conv2d(x.half(), HALF, groups=3),
    "a new tensor": lambda x: torch.zeros(x.shape, dtype=torch.float16).add_(x),
}


@pytest.mark.parametrize("pooled", [True, False])
@pytest.mark.parametrize("cast", CASTS)
def test_a_models_own_cast_to_half_precision_is_left_out(cast, pooled):
    plain = Net(pooled=pooled).half().float()
    model = Net(pooled=pooled).half()
    model.register_forward_pre_hook(lambda _model, inputs: CASTS[cast](*inputs))
    torch.testing.assert_close(maps(model, pooled=pooled), maps(plain, pooled=pooled))


def test_a_cast_that_is_left_out_still_copies():
    model = Net(lambda block, x: x.half().relu_() + x, pooled=True).eval()
    expected = model(IMAGE[None])[0].softmax(0).double()
    found = classification.predict(model, IMAGE, multi_label=False)
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-4)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_a_cast_that_torchscript_hides_is_named():
    model = nn.Sequential(Apply(CASTS["bfloat16"]), Net(pooled=True).bfloat16()).eval()
    with pytest.raises(XaiError, match=r"float32.*cast to half precision"):
        classification.predict(torch.jit.trace(model, IMAGE[None]), IMAGE, multi_label=False)


def test_a_pass_that_ends_leaves_another_without_its_checkpoints():
    def after_another_pass(block, x):
        classification.predict(Net(pooled=True).eval(), IMAGE, multi_label=False)
        return checkpoint(block, x, use_reentrant=True)

    model, other = Net(after_another_pass, pooled=True), Net(pooled=True)
    torch.testing.assert_close(maps(model, pooled=True), maps(other, pooled=True))


def test_checkpoints_work_again_after_a_model_fails():
    with pytest.raises(XaiError, match="failed on an image"):
        maps(Net(pooled=True), IMAGE[:2], pooled=True)
    y = checkpoint(torch.sin, torch.ones(1, requires_grad=True), use_reentrant=True)
    assert y.grad_fn.name() == f"{CheckpointFunction.__name__}Backward"


@pytest.mark.parametrize("pooled", [True, False])
def test_dropout_that_eval_mode_does_not_stop_is_refused(pooled):
    with pytest.raises(XaiError, match="other logits each time"):
        maps(Net(lambda block, x: functional.dropout(block(x)), pooled=pooled), pooled=pooled)


def test_a_draw_that_changes_nothing_is_allowed():
    model = Net(lambda block, x: block(x) if torch.rand(()) >= 0 else x, pooled=True)
    torch.testing.assert_close(maps(model, pooled=True), maps(Net(pooled=True), pooled=True))


@pytest.mark.parametrize("first", BY_BATCH)
def test_a_classifier_that_mixes_a_batch_gets_one_image_at_a_time(first):
    model = nn.Sequential(first, Net(pooled=True)).eval()
    found = maps(model, pooled=True)
    path = attr.IntegratedGradients(model).attribute(
        IMAGE[None], target=1, n_steps=5, internal_batch_size=1
    )
    falls = attr.Occlusion(model).attribute(IMAGE[None], (3, 12, 12), (3, 8, 8), target=1)
    torch.testing.assert_close(
        found["integrated_gradients", 1], path[0].sum(0).float(), rtol=1e-3, atol=1e-8
    )
    torch.testing.assert_close(found["occlusion", 1], falls[0, 0], rtol=1e-3, atol=1e-6)


def test_a_model_that_divides_by_a_blank_images_spread_has_no_curves():
    model = nn.Sequential(Apply(lambda x: x / x.std((1, 2, 3), keepdim=True)), Net(pooled=True))
    with pytest.raises(XaiError, match="no deletion curve"):
        classification.curves(model, IMAGE, {("own", 0): IMAGE[0]}, steps=2, multi_label=False)


def test_an_ordinary_model_gets_batches():
    assert takes_batches(Net(pooled=True), IMAGE[None])


def test_rise_masks_of_a_segmentation_do_not_meet_in_a_batch(monkeypatch):
    model = nn.Sequential(BY_BATCH[0], Net(pooled=False))
    asked = {"methods": ["rise"], "rise": segmentation.RiseSettings(masks=8)}
    found = dict(segmentation.explain(model, IMAGE, **asked))
    monkeypatch.setattr(rise, "chunks", lambda masks, *_: (mask[None] for mask in masks))
    torch.testing.assert_close(found, dict(segmentation.explain(model, IMAGE, **asked)))


def test_a_model_that_keeps_an_activation_has_a_randomised_control():
    model = Net(pooled=True)
    expected = model_hash(randomised(model))
    model.features = model.first(IMAGE)
    assert model_hash(randomised(model)) == expected


@pytest.mark.skipif(
    Version(version("transformers")) < Version("5.27"), reason="it swaps none unasked"
)
def test_a_hub_kernel_without_a_gradient_is_left_out():
    def kernel(x):
        return functional.gelu(x.detach())

    model, options = vit(), {"methods": ["gradient_x_input", "smoothgrad"], "settings": QUICK}
    expected = dict(classification.explain(model, page(), **options))
    activations = [module for module in model.modules() if isinstance(module, GELUActivation)]
    for module in activations:
        module.forward = kernel
    torch.testing.assert_close(dict(classification.explain(model, page(), **options)), expected)
    assert {module.forward for module in activations} == {kernel}


def test_cudnn_is_exact_and_repeatable_only_while_a_model_is_explained(monkeypatch):
    cudnn, seen = torch.backends.cudnn, set()
    monkeypatch.setattr(cudnn, "benchmark", True)

    def note(*_):
        seen.add((cudnn.conv.fp32_precision, cudnn.deterministic, cudnn.benchmark))

    classifier, tagger = vit(), tagger_of()
    classifier.register_forward_hook(note)
    tagger.model.register_forward_hook(note)
    dict(classification.explain(classifier, page(), settings=QUICK))
    kie.predict(tagger, page_of())
    kie.evaluate(tagger, page_of(), protocol=kie.Protocol(methods=["random"], levels=["word"]))
    assert seen == {("ieee", True, False)}
    assert (cudnn.deterministic, cudnn.benchmark) == (False, True)
