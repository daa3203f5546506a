"""A classifier's maps equal Captum's, or follow from their definition."""

import copy

import pytest
import torch
from captum import attr
from torch import nn

from benchmarks.classification_baseline import Captum
from tests.xai_core.classification.networks import QUICK, plain, pooled, ready, resnet, vit
from tests.xai_core.segmentation.networks import Apply, conv, page
from xai_core.classification import METHODS, curves, explain, gradcam_layer, list_layers, predict
from xai_core.classification.network import Network
from xai_core.engine.controls import randomised
from xai_core.engine.rise import random_masks
from xai_core.engine.settings import RiseSettings
from xai_core.errors import XaiError
from xai_core.models import model_hash

CLASSES = [3, 0]


def maps(model, method, **options):
    options |= {"multi_label": False}
    sweep = explain(model, page(), methods=[method], classes=CLASSES, settings=QUICK, **options)
    return torch.stack([values for _key, values in sweep])


def assert_same(ours, theirs, share=1e-6):
    """Captum keeps its integration weights, noise and occlusion totals in float32."""
    assert theirs.abs().max() > 0
    assert (ours - theirs).abs().max() <= share * theirs.abs().max()


@pytest.mark.parametrize("build", [plain, resnet, vit])
@pytest.mark.parametrize("method", ["gradient_x_input", "integrated_gradients", "occlusion"])
def test_maps_of_the_input_are_captums(build, method):
    model = build()
    assert_same(maps(model, method), getattr(Captum(model, page(), CLASSES, QUICK), method)())


@pytest.mark.parametrize(("build", "layer"), [(plain, "0"), (resnet, "resnet.encoder.stages.1")])
def test_gradcam_is_captums_at_the_last_grid(build, layer):
    model = build()
    assert gradcam_layer(model, page()) == layer
    assert_same(maps(model, "gradcam"), Captum(model, page(), CLASSES, QUICK).gradcam(layer), 1e-9)


def as_grid(layer, to_grid, back):
    """Captum's Grad-CAM needs channels first, so the output passes through such a module."""
    grid = nn.Identity()
    layer.register_forward_hook(lambda _layer, _input, out: back(out, grid(to_grid(out))))
    return grid


@pytest.mark.parametrize(("family", "extra"), [("ViT", 1), ("DeiT", 2)])
def test_gradcam_of_a_transformer_is_captums_on_its_patches(family, extra):
    model = vit(family)
    layer, ours = gradcam_layer(model, page()), maps(model, "gradcam")
    assert layer.endswith("1.layernorm_before")
    assert list_layers(model, page())[layer] == (8, 6, 8)
    grid = as_grid(
        model.get_submodule(layer),
        lambda tokens: tokens[:, extra:].unflatten(1, (6, 8)).permute(0, 3, 1, 2),
        lambda tokens, cells: torch.cat([tokens[:, :extra], cells.flatten(2).mT], dim=1),
    )
    method = attr.LayerGradCam(lambda batch: model(batch).logits, grid)
    theirs = torch.cat([method.attribute(page()[None], index)[0] for index in CLASSES])
    assert_same(ours, theirs, 1e-9)


def test_what_attention_splits_into_heads_is_no_grid():
    """As in timm's ViTs, where each head's keys pass through a module of their own."""
    patches = nn.Conv2d(3, 4, 4, stride=4), Apply(lambda x: x.flatten(2).mT), nn.LayerNorm(4)
    heads = Apply(lambda x: x.unflatten(2, (2, 2)).transpose(1, 2)), nn.LayerNorm(2)
    pool = Apply(lambda x: x.mean(2).flatten(1))
    model = ready(nn.Sequential(*patches, *heads, pool, nn.Linear(4, 5)))
    assert list(list_layers(model, page())) == ["0", "1", "2"]
    assert gradcam_layer(model, page()) == "2"


def test_gradcam_reads_a_layer_with_its_channels_last():
    last = Apply(lambda x: x.permute(0, 2, 3, 1)), nn.LayerNorm(4)
    body = nn.Sequential(conv(3, 4, stride=2), *last)
    model = ready(nn.Sequential(*body, Apply(lambda x: x.mean((1, 2))), nn.Linear(4, 5)))
    ours = maps(model, "gradcam")
    grid = as_grid(model[2], lambda x: x.permute(0, 3, 1, 2), lambda _, x: x.permute(0, 2, 3, 1))
    method = attr.LayerGradCam(model, grid)
    assert_same(ours, torch.cat([method.attribute(page()[None], i)[0] for i in CLASSES]), 1e-9)


def test_smoothgrad_is_captums_noise_tunnel():
    model, theirs = plain(), []
    spread = 0.15 * float(page().max() - page().min())
    for index in CLASSES:
        torch.manual_seed(7)
        tunnel = attr.NoiseTunnel(attr.Saliency(model))
        image = page()[None].requires_grad_()
        theirs.append(tunnel.attribute(image, nt_samples=3, stdevs=spread, target=index).sum(1))
    assert_same(maps(model, "smoothgrad", seed=7), torch.cat(theirs))


def test_rise_is_the_mean_of_its_masks_weighted_by_probability():
    model = plain()
    masks = torch.stack(list(random_masks(page()[None], RiseSettings(masks=6), 2)))
    weights = model(page() * masks[:, None]).softmax(1)[:, CLASSES]
    assert_same(maps(model, "rise", seed=2), torch.einsum("mc,mhw->chw", weights, masks) / 3, 1e-9)


class Tangled(nn.Module):
    """None of its normalisations can be folded away."""

    def __init__(self):
        super().__init__()
        self.convs = nn.ModuleList([conv(3, 4), conv(4, 4), conv(4, 4), conv(4, 4)])
        self.norms = nn.ModuleList(nn.BatchNorm2d(4) for _ in range(4))

    def forward(self, x):
        x = self.convs[0](x)
        x = self.norms[0](x) + x
        x = self.convs[1](self.norms[1](self.convs[1](x)))
        x = self.norms[2](self.norms[2](self.convs[2](x)))
        return self.norms[3](self.convs[3](x).relu_())


@pytest.mark.parametrize(("build", "left"), [(resnet, 0), (lambda: pooled(Tangled()), 5)])
def test_normalisations_are_folded_only_where_nothing_changes(build, left):
    model = build()
    network = Network(model, page()[None])
    with torch.profiler.profile() as profile:
        found = network.logits([page().flip(1)])
    assert sum(event.name == "aten::batch_norm" for event in profile.events()) == left
    assert_same(found, Captum(model, page(), [], QUICK).forward(page().flip(1)[None]), 1e-9)


def test_the_classes_are_the_top_ones_and_then_the_true_one():
    model = plain()
    ranking = model(page()[None])[0].argsort(descending=True).tolist()
    assert explain(model, page(), top=2, truth=ranking[4]).classes == [*ranking[:2], ranking[4]]
    assert explain(model, page(), top=2, truth=ranking[1]).classes == ranking[:2]
    assert explain(model, page(), top=9).classes == ranking


@pytest.mark.parametrize("ending", [nn.Softmax(-1), nn.LogSoftmax(1), nn.Sigmoid()])
def test_a_final_squashing_is_looked_behind(ending):
    model = nn.Sequential(plain(), ending)
    for method in ("gradcam", "integrated_gradients"):
        assert_same(maps(model, method), maps(plain(), method), 1e-12)


@pytest.mark.parametrize(
    ("ending", "own"),
    [(nn.Softmax(-1), nn.Identity()), (nn.LogSoftmax(1), torch.exp), (nn.Sigmoid(), nn.Identity())],
)
def test_the_probabilities_are_the_models_own(ending, own):
    model, batch = nn.Sequential(plain(), ending), page()[None]
    expected = own(model(batch)).detach()
    torch.testing.assert_close(predict(model, page()), expected[0])
    torch.testing.assert_close(Network(model, batch).probabilities([page()]), expected)


def test_a_multi_label_checkpoint_has_a_sigmoid_for_each_class():
    model = vit()
    model.config.problem_type = "multi_label_classification"
    torch.testing.assert_close(predict(model, page()), model(page()[None]).logits[0].sigmoid())


def test_bare_logits_become_probabilities_only_as_the_caller_says():
    model, sweep = plain(), explain(plain(), page(), methods=["gradcam"], top=1)
    made = dict(sweep)
    for ask in (
        lambda: sweep.probabilities,
        lambda: predict(model, page()),
        lambda: curves(model, page(), made),
        lambda: dict(explain(model, page(), methods=["rise"], settings=QUICK)),
    ):
        with pytest.raises(XaiError, match=r"bare logits.*multi_label=True"):
            ask()
    [logits] = model(page()[None])
    torch.testing.assert_close(predict(model, page(), multi_label=True), logits.sigmoid())
    torch.testing.assert_close(predict(model, page(), multi_label=False), logits.softmax(0))


def test_one_logit_is_the_log_odds_of_class_one():
    model = plain(classes=1)
    assert float(predict(model, page())[1]) == pytest.approx(model(page()[None]).sigmoid().item())
    found = dict(explain(model, page(), methods=["integrated_gradients"], settings=QUICK))
    [theirs] = Captum(model, page(), [0], QUICK).integrated_gradients()
    assert_same(found["integrated_gradients", 1], theirs)
    assert_same(found["integrated_gradients", 0], -theirs)


@pytest.mark.parametrize("build", [resnet, vit])
def test_the_control_forgets_every_weight(build):
    model = build()
    control = randomised(model, 3)
    pairs = zip(model.parameters(), control.parameters(), strict=True)
    assert not any((ours == theirs).any() for ours, theirs in pairs)
    other_weights = copy.deepcopy(control)
    assert model_hash(randomised(other_weights, 3)) == model_hash(control)
    assert model_hash(randomised(model, 4)) != model_hash(control)
    assert_same(maps(model, "gradcam_randomised", seed=3), maps(control, "gradcam"), 1e-12)


def test_the_model_and_the_callers_random_numbers_are_left_alone():
    model = plain().train()
    before, state = model_hash(model), torch.get_rng_state()
    with torch.inference_mode():
        found = dict(
            explain(model, page(), methods=METHODS, top=2, settings=QUICK, multi_label=False)
        )
    assert len(found) == 2 * len(METHODS)
    assert all(values.dim() == 2 and values.isfinite().all() for values in found.values())
    assert (model_hash(model), model.training) == (before, True)
    assert all(weight.requires_grad and weight.grad is None for weight in model.parameters())
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["grad_cam"]}, "Nearest: 'gradcam'"),
        ({"layer": "9"}, "no layer '9'"),
        ({"layer": "3"}, "gradcam cannot be computed at '3'"),
        ({"truth": 5}, "no class 5"),
        ({"top": 0}, "at least one class"),
        ({"settings": QUICK.model_copy(update={"occlusion_window": 25})}, r"shorter side \(24\)"),
    ],
)
def test_what_cannot_be_done_is_refused(options, message):
    with pytest.raises(XaiError, match=message):
        dict(explain(plain(), page(), **{"methods": ["gradcam", "occlusion"]} | options))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (nn.Sequential(conv(3, 4)), r"not \(images, classes\) logits"),
        (nn.Sequential(plain(), Apply(lambda z: z.softmax(1).clone())), "output is a probability"),
        (nn.Sequential(plain(), Apply(lambda z: z * torch.nan)), "NaN"),
    ],
)
def test_an_output_that_is_no_logits_is_refused(model, message):
    with pytest.raises(XaiError, match=message):
        explain(model.double(), page())
