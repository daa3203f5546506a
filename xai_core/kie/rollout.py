"""Attention rollout (Abnar and Zuidema, "Quantifying Attention Flow in Transformers")."""

import torch
from torch import Tensor

from xai_core.kie.kernels import fast_kernels
from xai_core.kie.taggers import Tagger
from xai_core.kie.windows import Window


@torch.no_grad()
def rollout(tagger: Tagger, window: Window) -> Tensor:
    """How much each token draws on each other. Image patches carry flow, but are cut off after."""
    implementation = tagger.model.config._attn_implementation
    # Fused attention never forms its weights, so transformers would return none.
    tagger.model.set_attn_implementation("eager")
    try:
        with fast_kernels(tagger.model):
            layers = tagger(*window.batch(), output_attentions=True).attentions
    finally:
        tagger.model.set_attn_implementation(implementation)
    flow = identity = torch.eye(layers[0].shape[-1], dtype=torch.float64)
    for heads in layers:
        mixed = heads[0].mean(0).cpu() + identity
        flow = mixed / mixed.sum(-1, keepdim=True) @ flow
    return flow[: len(window.ids), : len(window.ids)]
