from contextlib import nullcontext

import pytest
import torch
from torch.nn import functional

from tests.xai_core.kie.tiny import FAMILIES, TEXT, page_of, tagger_of
from xai_core.kie.kernels import Kernels, fast_kernels, onednn_linears
from xai_core.kie.shortcuts import only_tokens
from xai_core.kie.windows import windows_of
from xai_core.models import frozen

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
WIDE = {"hidden_size": 288, "intermediate_size": 288, "initializer_range": 0.05}


def wide_tagger(family):
    spatial = {"coordinate_size": 48, "shape_size": 48} if "v" in family or "x" in family else {}
    return tagger_of(family, **WIDE, **spatial)


@pytest.mark.parametrize("family", FAMILIES)
def test_logits_and_each_tokens_gradient_are_those_of_the_plain_model(family):
    tagger, tokens = wide_tagger(family), torch.arange(1, 160, 2)
    window = windows_of(tagger, page_of(" ".join([TEXT] * 4)))[0]
    layer = tagger.model.get_input_embeddings()
    ids, *others = window.batch(2)
    points = layer(torch.stack([ids[0], ids[1].flip(0)])).detach().requires_grad_()

    def outcome(rows):
        with layer.register_forward_hook(lambda *_: points):
            logits = tagger(ids, *others).logits[:, rows]
        if not logits.requires_grad:
            return [logits]
        targets = (logits[:, 0, 1].sum(), logits[1, 7:, 2].mean())
        return [logits, *(torch.autograd.grad(t, points, retain_graph=True)[0] for t in targets)]

    with frozen(tagger.model):
        expected = outcome(tokens)
        for mode in (nullcontext(), torch.no_grad()):
            with mode, fast_kernels(tagger.model) as kernels, only_tokens(tagger.model, tokens):
                found = outcome(slice(None))
            assert isinstance(kernels, Kernels)
            torch.testing.assert_close(found, expected[: len(found)], atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("tokens", [1, 90])
def test_attention_is_the_same_under_every_mask_and_option(tokens):
    inputs = torch.randn(3, 2, tokens, 4, 64, generator=torch.manual_seed(0)).transpose(2, 3)
    first = torch.arange(tokens)[None] == 0
    masks = [torch.zeros(1, tokens), first, torch.where(first, 0, -1e9)]
    for options in [{}, {"scale": 0.2}, {"is_causal": True}, *({"attn_mask": m} for m in masks)]:
        expected = functional.scaled_dot_product_attention(*inputs, **options)
        with Kernels():
            found = functional.scaled_dot_product_attention(*inputs, **options)
        torch.testing.assert_close(found, expected)


def test_a_pass_that_fails_in_the_last_layer_leaves_attention_whole():
    tagger = tagger_of()
    inputs = windows_of(tagger, page_of())[0].batch()
    expected = tagger(*inputs).logits
    with pytest.raises(IndexError), only_tokens(tagger.model, torch.tensor([9999])):
        tagger(*inputs)
    assert torch.equal(tagger(*inputs).logits, expected)


def test_training_gets_the_same_gradients_for_its_weights():
    tagger = wide_tagger("layoutlm")
    inputs = windows_of(tagger, page_of())[0].batch()
    dense = tagger.model.base_model.encoder.layer[0].output.dense

    def gradients():
        return torch.autograd.grad(tagger(*inputs).logits.square().mean(), [*dense.parameters()])

    expected = gradients()
    with onednn_linears(tagger.model):
        assert "forward" in vars(dense)
        torch.testing.assert_close(gradients(), expected)
    assert "forward" not in vars(dense)
