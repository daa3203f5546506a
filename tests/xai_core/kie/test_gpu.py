"""Training and the whole protocol give on a GPU what they give on the CPU."""

import pytest
import torch

from tests.gpu import GPU, needs_gpu
from tests.xai_core.kie.tiny import FAMILIES, TRUTH, page_of, tagger_of
from xai_core.kie import Protocol, Recipe, evaluate, fine_tune, load_tagger
from xai_core.kie.options import METHODS

pytestmark = needs_gpu
NO_DROPOUT = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}


@pytest.mark.parametrize("family", FAMILIES)
def test_the_protocol(family):
    methods = [method for method in METHODS if method != "position_prior"]
    protocol = Protocol(methods=methods, steps=2, levels=["word"], rivals=True)
    tagger, results = tagger_of(family), []
    for device in ("cpu", GPU):
        tagger.model.to(device)
        results.append(evaluate(tagger, page_of(), TRUTH, protocol=protocol))
    on_cpu, on_gpu = results
    assert any(result.evidence for result in on_cpu.values())
    for field, expected in on_cpu.items():
        found = on_gpu[field]
        assert found.prediction.span == expected.prediction.span
        for method, scores in expected.evidence.items():
            assert found.evidence[method] == pytest.approx(scores, abs=1e-4)
        values = [each.value for each in expected.measurements]
        assert [each.value for each in found.measurements] == pytest.approx(values, abs=1e-4)


def test_a_loaded_model_learns_on_the_gpu_and_is_saved(tmp_path):
    on_cpu = tagger_of(**NO_DROPOUT)
    on_cpu.save(tmp_path / "base")
    on_gpu = load_tagger(tmp_path / "base")
    assert on_gpu.model.device.type == GPU.type
    expected, found = (
        fine_tune(tagger, [(page_of(), TRUTH)], recipe=Recipe(epochs=3, learning_rate=0.001))
        for tagger in (on_cpu, on_gpu)
    )
    assert found == pytest.approx(expected, rel=0.01)
    on_gpu.save(tmp_path / "tuned")
    opened = load_tagger(tmp_path / "tuned")
    torch.testing.assert_close(opened.model.state_dict(), on_gpu.model.state_dict())
