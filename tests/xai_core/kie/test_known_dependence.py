"""Models wired by hand to read one word or one channel, which the metrics must find."""

import pytest
import torch

from tests.xai_core.kie.tiny import TRUTH, figures, page_of, tagger_of
from xai_core.kie import Protocol, evaluate
from xai_core.kie.windows import windows_of

LAYOUT = ["jitter_134", "swap"]


def blank(family):
    """All weights 0, but for uniform attention that copies feature 0 into B-total's logit."""
    tagger = tagger_of(family, num_hidden_layers=1)
    model = tagger.model.requires_grad_(False)
    for name, weights in model.named_parameters():
        weights.fill_(float(name.endswith(("LayerNorm.weight", "norm.weight"))))
    # A constant keeps layer normalisation from inflating whatever else is there.
    model.base_model.embeddings.token_type_embeddings.weight[0, -2:] = torch.tensor([1.0, -1.0])
    attention = model.base_model.encoder.layer[0].attention
    attention.self.value.weight[0, 0] = 1
    attention.output.dense.weight[2, 0] = 20
    model.classifier.weight[3, 2] = 3
    model.classifier.bias[0] = 1
    return tagger, model.base_model


def signal(weights):
    weights[0], weights[1] = 1, -1


def test_the_one_word_that_matters_is_found():
    tagger, base = blank("layoutlm")
    signal(base.embeddings.word_embeddings.weight[tagger.tokenizer.convert_tokens_to_ids("thanks")])
    result = evaluate(tagger, page_of(), TRUTH)["total"]
    for method in ("integrated_gradients", "gradient_x_input", "occlusion"):
        found = figures(result, "faithfulness", method, "word")
        assert found["comp@1"] > 0.5
        assert found["suff@1"] == pytest.approx(0, abs=1e-6)
        assert found["aopc"] == pytest.approx(found["comp@1"])
        scores = result.evidence[method]
        assert page_of().words[scores.index(max(scores))] == "thanks"
    assert figures(result, "faithfulness", "random", "word")["comp@1"] == pytest.approx(0, abs=1e-6)
    channels = figures(result, "modality")
    assert channels["text_context"] > 0.5
    assert [channels[name] for name in ["text_value", *LAYOUT]] == pytest.approx([0] * 3, abs=1e-6)


def channels_of(tagger):
    protocol = Protocol(methods=["integrated_gradients"], steps=2)
    return figures(evaluate(tagger, page_of(), TRUTH, protocol=protocol)["total"], "modality")


def test_a_model_that_reads_only_the_layout():
    tagger, base = blank("layoutlm")
    base.encoder.layer[0].attention.self.value.weight.zero_()
    tagger.model.classifier.weight[3, 0] = 3
    signal(base.embeddings.y_position_embeddings.weight[page_of().grid_box(10)[1]])
    channels = channels_of(tagger)
    assert min(channels[name] for name in LAYOUT) > 0.5
    assert channels["text_both"] == pytest.approx(0, abs=1e-6)
    assert "image" not in channels


def test_a_model_that_reads_only_the_image():
    tagger, base = blank("layoutlmv3")
    # Each patch gives its brightness, about 0 on this page.
    base.pos_embed[0, :, -2:] = torch.tensor([1.0, -1.0])
    base.patch_embed.proj.weight[0] = 0.01
    base.patch_embed.proj.weight[1] = -0.01
    base.patch_embed.proj.bias[:2] = torch.tensor([-5.0, 5.0])
    (window,) = windows_of(tagger, page_of())
    tagger.model.classifier.weight[3, 2] = 30
    tagger.model.classifier.bias[3] = 3 - tagger(*window.batch()).logits[0, 1, 3]
    channels = channels_of(tagger)
    assert channels.pop("image") > 0.5
    assert list(channels.values()) == pytest.approx([0] * 7, abs=1e-6)
