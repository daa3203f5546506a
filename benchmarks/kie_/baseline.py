"""The protocol done the straightforward way: Captum for each field, a pass for each perturbation.

Which words to mask or move is decided by the library's own functions; every pass through the
model is made here.
"""

from random import Random

import numpy as np
import torch
from captum.attr import LayerGradientXActivation, LayerIntegratedGradients
from torch import Tensor
from torch.nn.functional import pad

from xai_core.kie.faithfulness import perturbations
from xai_core.kie.measurements import Measurement
from xai_core.kie.modalities import interventions
from xai_core.kie.options import KS, Protocol
from xai_core.kie.pages import Page, Span, Truth
from xai_core.kie.perturbations import Perturbation, Perturber
from xai_core.kie.prior import Places, nearness
from xai_core.kie.regions import measure_plausibility
from xai_core.kie.taggers import Tagger
from xai_core.kie.units import Attribution, Units
from xai_core.kie.windows import Window, windows_of


class Target:
    """One span's probability, with the input padded to `length` if that is longer."""

    def __init__(self, tagger: Tagger, window: Window, span: Span, length: int) -> None:
        self.tagger, self.window = tagger, window
        self.padding = max(0, length - len(window.ids))
        self.tokens = window.tokens(span)
        self.perturb = Perturber(tagger, window, 0)
        with torch.no_grad():
            self.labels = tagger(*self.inputs(Perturbation())).logits[0, self.tokens].argmax(-1)
            self.whole = self(*self.inputs(Perturbation())).item()

    def inputs(self, perturbation: Perturbation) -> tuple[Tensor, Tensor]:
        ids, boxes = map(torch.from_numpy, self.perturb(perturbation)[:2])
        filler = self.tagger.tokenizer.pad_token_id
        ids, boxes = pad(ids, (0, self.padding), value=filler), pad(boxes, (0, 0, 0, self.padding))
        return ids[None], boxes[None]

    def __call__(self, ids: Tensor, boxes: Tensor) -> Tensor:
        logs: Tensor = self.tagger(ids, boxes).logits.double().log_softmax(-1)
        return logs[:, self.tokens, self.labels].mean(1).exp()

    @torch.no_grad()
    def drop(self, perturbation: Perturbation) -> float:
        return self.whole - self(*self.inputs(perturbation)).item()


def _by_token(target: Target, steps: int) -> dict[str, Tensor]:
    model = target.tagger.model
    layer = model.get_input_embeddings()
    ids, boxes = target.inputs(Perturbation())
    masked, _ = target.inputs(Perturbation(frozenset(target.window.words)))
    integrated = LayerIntegratedGradients(target, layer).attribute(
        ids,
        masked,
        additional_forward_args=(boxes,),
        n_steps=steps,
        method="riemann_right",
        internal_batch_size=max(1, 1024 // ids.shape[1]),
    )
    times_input = LayerGradientXActivation(target, layer).attribute(
        ids, additional_forward_args=(boxes,)
    )
    model.set_attn_implementation("eager")
    with torch.no_grad():
        layers = target.tagger(ids, boxes, output_attentions=True).attentions
    model.set_attn_implementation("sdpa")
    flow = identity = torch.eye(ids.shape[1], dtype=torch.float64)
    for heads in layers:
        flow = (heads[0].mean(0) + identity) / 2 @ flow
    return {
        "integrated_gradients": integrated[0].sum(-1).abs(),
        "gradient_x_input": times_input[0].sum(-1).abs(),
        "rollout_first": flow[target.tokens[0]],
        "rollout_span": flow[target.tokens].mean(0),
    }


def _attributions(
    target: Target, field: str, protocol: Protocol, places: Places
) -> dict[str, Attribution]:
    window = target.window
    draws = Random(f"{protocol.seed}/{window.page.name}/{field}/random")
    drops = [target.drop(Perturbation(frozenset([word]))) for word in window.words]
    return {
        method: Attribution(scores[1 : len(window.ids) - 1].detach().double().numpy(), "subword")
        for method, scores in _by_token(target, protocol.steps).items()
    } | {
        "occlusion": Attribution(np.array(drops), "word"),
        "random": Attribution(np.array([draws.random() for _ in window.ids[1:-1]]), "subword"),
        "position_prior": Attribution(nearness(window.page, window.words, places[field]), "word"),
    }


def measure_field(
    tagger: Tagger,
    page: Page,
    truth: Truth,
    field: str,
    protocol: Protocol,
    places: Places,
    *,
    length: int,
) -> list[Measurement]:
    (window,) = windows_of(tagger, page)
    span, units = truth[field].words, Units(window)
    target = Target(tagger, window, span, length)
    attributions = _attributions(target, field, protocol, places)
    scores = {method: units.word_scores(each) for method, each in attributions.items()}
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
    return found
