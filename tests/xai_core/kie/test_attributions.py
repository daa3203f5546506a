import numpy as np
import pytest
import torch
from captum.attr import LayerGradientXActivation, LayerIntegratedGradients

from tests.xai_core.kie.tiny import FAMILIES, TRUTH, figures, page_of, tagger_of
from xai_core.kie import Page, Protocol, evaluate
from xai_core.kie.attributions import Attributor
from xai_core.kie.gradients import Gradients
from xai_core.kie.perturbations import Perturbation
from xai_core.kie.predictions import read
from xai_core.kie.prior import mean_places
from xai_core.kie.probes import Probe
from xai_core.kie.windows import windows_of
from xai_core.models import frozen

SPANS = [(4, 5), (10,)]


def probe_of(tagger):
    (window,) = windows_of(tagger, page_of())
    return Probe(tagger, window, read(tagger, [window])[window], SPANS, seed=0)


def plain_target(tagger, window, span):
    """The paper's target, through nothing but a whole forward pass."""
    tokens = [at for at, word in enumerate(window.owners) if word in span]
    labels = tagger(*window.batch()).logits[0, tokens].argmax(-1)

    def target(ids):
        logits = tagger(ids, *window.batch(len(ids))[1:]).logits
        return logits.softmax(-1)[:, tokens, labels].prod(1) ** (1 / len(tokens))

    return target


def masked(tagger, window, words):
    hidden = torch.tensor([word in words for word in window.owners])
    return window.ids.masked_fill(hidden, tagger.tokenizer.mask_token_id)[None]


@pytest.mark.parametrize("family", FAMILIES)
def test_gradient_methods_equal_captum(family):
    tagger = tagger_of(family)
    probe = probe_of(tagger)
    window, layer = probe.window, tagger.model.get_input_embeddings()
    with frozen(tagger.model):
        gradients = Gradients(probe)
        integrated, times_input = gradients.integrated(8), gradients.times_input()
    for row, span in enumerate(SPANS):
        target = plain_target(tagger, window, span)
        expected = LayerIntegratedGradients(target, layer).attribute(
            window.ids[None],
            masked(tagger, window, window.words),
            n_steps=8,
            method="riemann_right",
        )
        torch.testing.assert_close(
            integrated[row], expected[0].sum(-1).float(), atol=1e-6, rtol=1e-3
        )
        expected = LayerGradientXActivation(target, layer).attribute(window.ids[None])
        torch.testing.assert_close(times_input[row], expected[0].sum(-1), atol=1e-6, rtol=1e-3)
        assert integrated[row].abs().max() > 1e-4


def test_integrated_gradients_meet_completeness_as_steps_grow():
    tagger = tagger_of()
    probe = probe_of(tagger)
    everything = Perturbation(frozenset(probe.window.words))
    probe.measure([everything])
    change = probe.drop(SPANS[0], everything)
    with frozen(tagger.model):
        errors = [
            abs(Gradients(probe).integrated(n)[0].sum().item() - change) for n in (4, 32, 256)
        ]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 0.01 * abs(change)


@pytest.mark.parametrize("family", FAMILIES)
def test_occlusion_and_rollout_equal_their_definitions(family):
    tagger = tagger_of(family)
    probe = probe_of(tagger)
    window, span = probe.window, SPANS[0]
    methods = ["occlusion", "rollout_first", "rollout_span"]
    found = Attributor(probe, Protocol(methods=methods), {})("date", span)
    target = plain_target(tagger, window, span)
    whole = target(window.ids[None]).item()
    drops = [whole - target(masked(tagger, window, [word])).item() for word in window.words]
    assert found["occlusion"].scores == pytest.approx(drops, abs=1e-5)

    tagger.model.set_attn_implementation("eager")
    layers = tagger(*window.batch(), output_attentions=True).attentions
    halves = [(each[0].detach().numpy().mean(0) + np.eye(each.shape[-1])) / 2 for each in layers]
    rows = (halves[1] @ halves[0])[window.tokens(span), 1 : len(window.ids) - 1]
    assert found["rollout_first"].scores == pytest.approx(rows[0], abs=1e-6)
    assert found["rollout_span"].scores == pytest.approx(rows.mean(0), abs=1e-6)


def test_deletion_scores_the_tokens_that_remain():
    tagger = tagger_of()
    probe = probe_of(tagger)
    window = probe.window
    before, value = (Perturbation(frozenset(words), "delete") for words in ([0, 1], [10]))
    probe.measure([before, value])
    labels = tagger(*window.batch()).logits[0, window.tokens([10])].argmax(-1)
    page = window.page
    (shorter,) = windows_of(tagger, Page(page.words[2:], page.boxes[2:], page.size))
    chances = tagger(*shorter.batch()).logits[0].softmax(-1)[shorter.tokens([8]), labels]
    assert probe.probability((10,), before) == pytest.approx(chances.prod().sqrt().item(), abs=1e-6)
    assert probe.probability((10,), value) == 0


def test_the_position_prior_points_at_the_usual_place():
    places = mean_places([(page_of(), TRUTH)])
    assert places["total"] == [570, 281]
    protocol = Protocol(methods=["position_prior"])
    result = evaluate(tagger_of(), page_of(), TRUTH, protocol=protocol, places=places)["total"]
    assert figures(result, "plausibility", "position_prior", "value")["iou@1"] == 1
