"""The protocol done the straightforward way: Captum for each field, a pass for each perturbation.

Which words to mask or move is decided by the library's own functions; every pass through the
model is made here.
"""

from collections.abc import Callable
from functools import cache, partial
from random import Random

import numpy as np
import torch
from captum.attr import LayerGradientXActivation, LayerIntegratedGradients
from torch import Tensor

from xai_core.kie.faithfulness import perturbations
from xai_core.kie.measurements import Measurement
from xai_core.kie.modalities import interventions
from xai_core.kie.options import KS, Protocol
from xai_core.kie.pages import Page, Span, Truth
from xai_core.kie.perturbations import Perturbation, Perturber
from xai_core.kie.prior import Places, nearness
from xai_core.kie.ranking import WordScores
from xai_core.kie.regions import measure_plausibility
from xai_core.kie.taggers import Tagger
from xai_core.kie.units import Attribution, Units
from xai_core.kie.windows import Window, windows_of


class Target:
    """One span's probability."""

    def __init__(self, tagger: Tagger, window: Window, span: Span) -> None:
        self.tagger, self.window = tagger, window
        self.tokens = window.tokens(span)
        self.perturb = Perturber(tagger, window, 0)
        with torch.no_grad():
            self.labels = tagger(*self.inputs(Perturbation())).logits[0, self.tokens].argmax(-1)
            self.whole = self(*self.inputs(Perturbation())).item()

    def inputs(self, perturbation: Perturbation) -> tuple[Tensor, Tensor]:
        ids, boxes = map(torch.from_numpy, self.perturb(perturbation)[:2])
        return ids[None], boxes[None]

    def __call__(self, ids: Tensor, boxes: Tensor) -> Tensor:
        logs: Tensor = self.tagger(ids, boxes).logits.double().log_softmax(-1)
        return logs[:, self.tokens, self.labels].mean(1).exp()

    @torch.no_grad()
    def drop(self, perturbation: Perturbation) -> float:
        return self.whole - self(*self.inputs(perturbation)).item()


def integrated_gradients(target: Target, steps: int) -> Tensor:
    ids, boxes = target.inputs(Perturbation())
    masked, _ = target.inputs(Perturbation(frozenset(target.window.words)))
    layer = target.tagger.model.get_input_embeddings()
    attributions: Tensor = LayerIntegratedGradients(target, layer).attribute(
        ids,
        masked,
        additional_forward_args=(boxes,),
        n_steps=steps,
        method="riemann_right",
        internal_batch_size=max(1, 1024 // ids.shape[1]),
    )
    return attributions


def _rollout(target: Target) -> Tensor:
    model = target.tagger.model
    model.set_attn_implementation("eager")
    with torch.no_grad():
        layers = target.tagger(*target.inputs(Perturbation()), output_attentions=True).attentions
    model.set_attn_implementation("sdpa")
    flow = identity = torch.eye(len(target.window.ids), dtype=torch.float64)
    for heads in layers:
        flow = (heads[0].mean(0) + identity) / 2 @ flow
    return flow[target.tokens]


def _times_input(target: Target) -> Tensor:
    ids, boxes = target.inputs(Perturbation())
    method = LayerGradientXActivation(target, target.tagger.model.get_input_embeddings())
    attributions: Tensor = method.attribute(ids, additional_forward_args=(boxes,))
    return attributions


def _attributions(
    target: Target, field: str, protocol: Protocol, places: Places
) -> dict[str, Attribution]:
    window = target.window
    draws = Random(f"{protocol.seed}/{window.page.name}/{field}/random")
    rollout = cache(partial(_rollout, target))
    by_token: dict[str, Callable[[], Tensor]] = {
        "integrated_gradients": lambda: integrated_gradients(target, protocol.steps)[0].sum(-1),
        "gradient_x_input": lambda: _times_input(target)[0].sum(-1),
        "rollout_first": lambda: rollout()[0],
        "rollout_span": lambda: rollout().mean(0),
    }

    def attribute(method: str) -> Attribution:
        if method == "occlusion":
            drops = [target.drop(Perturbation(frozenset([word]))) for word in window.words]
            return Attribution(np.array(drops), "word")
        if method == "position_prior":
            return Attribution(nearness(window.page, window.words, places[field]), "word")
        if method == "random":
            return Attribution(np.array([draws.random() for _ in window.ids[1:-1]]), "subword")
        return Attribution(by_token[method]()[1:-1].detach().abs().double().numpy(), "subword")

    return {method: attribute(method) for method in protocol.methods}


def explain_field(
    tagger: Tagger,
    page: Page,
    truth: Truth,
    field: str,
    predicted: Span,
    protocol: Protocol,
    places: Places,
) -> tuple[dict[str, WordScores], list[Measurement]]:
    """The prediction's evidence and the gold's figures. A right answer is explained only once."""
    (window,) = windows_of(tagger, page)
    span, units = truth[field].words, Units(window)
    target = Target(tagger, window, span)
    attributions = _attributions(target, field, protocol, places)
    evidence = scores = {method: units.word_scores(each) for method, each in attributions.items()}
    if predicted != span:
        shown = _attributions(Target(tagger, window, predicted), field, protocol, places)
        evidence = {method: units.word_scores(each) for method, each in shown.items()}
    found = list(measure_plausibility(page, truth, field, scores))
    for method, attribution in attributions.items():
        for condition in units.conditions(attribution, protocol.levels):
            plan = perturbations(window, span, units.ranking(attribution, condition), protocol)
            drops = {metric: target.drop(each) for metric, each in plan.items()}
            drops["aopc"] = sum(drops[f"comp@{k}"] for k in KS) / len(KS)
            found += [
                Measurement("faithfulness", method, condition, *each) for each in drops.items()
            ]
    context = units.ranking(attributions["integrated_gradients"], "word")
    for metric, each in interventions(window, truth, field, context, seed=protocol.seed).items():
        found.append(Measurement("modality", "", "", metric, target.drop(each)))
    return evidence, found
