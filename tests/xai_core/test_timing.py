from itertools import count

import pytest
import torch

from tests.xai_core.kie.tiny import tagger_of
from xai_core import timing
from xai_core.kie import Gold, Page, Protocol, evaluate
from xai_core.segmentation import explain


@pytest.fixture
def passes(monkeypatch):
    """Makes a model's forward pass take one second, and all else none."""
    clock = [0]
    monkeypatch.setattr(timing, "perf_counter", lambda: clock[0])
    return lambda model: model.register_forward_pre_hook(lambda *_: clock.insert(0, clock[0] + 1))


def test_shared_work_counts_for_each_and_inner_work_only_once(monkeypatch):
    monkeypatch.setattr(timing, "perf_counter", count().__next__)
    stopwatch = timing.Stopwatch()
    with stopwatch.timing("a", "b"), stopwatch.timing("c"):
        pass
    assert stopwatch.seconds == {"a": 2, "b": 2, "c": 1}


def test_the_baselines_pass_is_deeplifts(passes):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 1), torch.nn.ReLU(), torch.nn.Conv2d(4, 2, 1))
    passes(model)
    sweep = explain(model, torch.rand(3, 8, 8), methods=["deeplift", "lrp", "random"])
    list(sweep)
    assert sweep.stopwatch.seconds == {"forward": 1, "deeplift": 1, "lrp": 0, "random": 0}


def test_methods_that_share_a_pass_each_pay_for_it(passes):
    tagger, stopwatch = tagger_of(), timing.Stopwatch()
    passes(tagger.model)
    page = Page(["total", "9"], [(4, 30, 11, 32), (30, 30, 36, 32)], size=(40, 60))
    methods = ["integrated_gradients", "gradient_x_input", "rollout_first", "rollout_span"]
    protocol = Protocol(methods=methods, steps=2, levels=["word"])
    evaluate(tagger, page, {"total": Gold([[1]])}, protocol=protocol, stopwatch=stopwatch)
    assert [stopwatch.seconds[step] for step in ("forward", *methods)] == [1, 2, 1, 1, 1]
