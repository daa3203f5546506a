"""One recorded forward pass, from which any rule is run back for any class."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain

import torch
from torch import Tensor, nn
from torch.autograd.graph import GradientEdge, get_gradient_edge
from torch.jit import ScriptModule

from xai_core.engine.auditing import Audit
from xai_core.engine.baselines import Baseline, LastBaseline
from xai_core.engine.borrowing import borrowed
from xai_core.engine.inference import call, in_fastest_layout, repeatable
from xai_core.engine.recording import Recorder
from xai_core.engine.settings import INPUT
from xai_core.engine.steps import Rule, run_back
from xai_core.engine.taps import Tap
from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.timing import Stopwatch

RULES: dict[str, Rule] = {
    "gradcam": "gradient",
    "gradient_x_input": "gradient",
    "deeplift": "deeplift",
    "lrp": "lrp",
}
_NEED_NO_RULE = ("gradient_x_input", "random")
_EPSILON = 1e-9  # The stabiliser of Captum's ε rule.


Pair = tuple[str, str]
"""A method and a layer."""


def plan_of(wanted: Iterable[Pair]) -> dict[Rule, dict[str, set[str]]]:
    """For each rule, the methods that its pass serves at each layer."""
    plan: dict[Rule, dict[str, set[str]]] = defaultdict(dict)
    for method, layer in wanted:
        plan[RULES[method]].setdefault(layer, set()).add(method)
    return plan


def stabilised(logits: Tensor) -> Tensor:
    epsilon = max(_EPSILON, torch.finfo(logits.dtype).tiny)
    return torch.where(logits < 0, logits - epsilon, logits + epsilon)


def _is_finite(logits: Tensor) -> bool:
    return bool(logits.detach().sum(dtype=torch.float32).isfinite())


class Trace:
    """The logits of one image, with taps on `layers`. It leaves nothing on the model.

    `dims` is 4 for logits at each pixel, and 2 for a classifier's.
    """

    def __init__(
        self,
        model: nn.Module,
        batch: Tensor,
        *,
        layers: Collection[str],
        methods: Iterable[str],
        dims: int = 4,
        last: LastBaseline | None = None,
    ) -> None:
        self.model, self.stopwatch = model, Stopwatch()
        self._layers, self._dims, self._last = layers, dims, last
        self._scripted = [n for n, m in model.named_modules() if isinstance(m, ScriptModule)]
        self._rules = {RULES[method] for method in methods if method in RULES}
        with borrowed(model), repeatable(model, batch), self.stopwatch.timing("forward"):
            self._logits = in_fastest_layout(self._record, batch)
        self.logits = self._logits.detach()
        if not _is_finite(self.logits):
            raise XaiError(_("The model's logits hold NaN or infinite values."))
        self.audit = Audit(self._logits)
        self._obstacles = {
            method: self.audit.obstacles(through_zero=method == "lrp")
            for method in ("deeplift", "lrp")
        }
        for layer, tap in self.taps.items():
            tap.is_output = self.audit.reaches(layer) and self.audit.is_output(layer)

    def _record(self, batch: Tensor) -> Tensor:
        self._baseline = Baseline()
        if "deeplift" in self._rules:
            with self.stopwatch.timing("deeplift"):
                self._find_baseline(batch)
        return self._forward(batch)

    def _find_baseline(self, batch: Tensor) -> None:
        has_black = bool(batch[0].abs().sum(0).min() == 0)
        key = (self.model, batch.shape, batch.stride(), frozenset(self._layers), has_black)
        if self._last and (kept := self._last.find(key)):
            self._baseline = kept
            return
        self._baseline = Baseline(recording=True, is_exact=has_black)
        # Nothing is run back through this pass, so autograd need keep nothing.
        with torch.autograd.graph.saved_tensors_hooks(lambda _: None, lambda _: batch):
            self._baseline.failed = not _is_finite(self._forward(torch.zeros_like(batch)))
        self._baseline.recording = False
        if self._last:
            self._last.keep(key, self._baseline)

    def _forward(self, batch: Tensor) -> Tensor:
        recorder = Recorder(batch, self._baseline, self._rules)
        self._switch = recorder.switch
        self.taps = {layer: Tap(layer, batch, patches=self._dims == 2) for layer in self._layers}
        self.order: list[str] = []

        def tapped(layer: str, output: object) -> object:
            if layer not in self.taps:
                return output
            self.order.append(layer)
            keep = bool(self._rules) and not self._baseline.recording
            return self.taps[layer].attach(output, self._baseline, keep=keep)

        def enter(name: str, _module: nn.Module, inputs: tuple[object, ...]) -> None:
            recorder.claim(inputs)
            recorder.running.append(name)

        def leave(_module: nn.Module, _inputs: object, output: object) -> object:
            recorder.claim([output])
            name = recorder.running.pop()
            return output if name == INPUT else tapped(name, output)

        with ExitStack() as hooks:
            for name, module in self.model.named_modules():
                if name in self._scripted:
                    continue
                hooks.enter_context(module.register_forward_pre_hook(partial(enter, name)))
                hooks.enter_context(module.register_forward_hook(leave))
            with recorder:
                image = tapped(INPUT, batch)
                assert isinstance(image, Tensor)
                return call(self.model, image, dims=self._dims)

    def refusal(self, method: str, layer: str) -> str | None:
        """Why this map would not be right, if it would not."""
        cause = self._cause(method, layer)
        refusal = _("%(method)s cannot be computed at %(layer)r:", method=method, layer=layer)
        return cause and f"{refusal} {cause}"

    def _cause(self, method: str, layer: str) -> str | None:
        if self._scripted and (layer in self._scripted or method not in _NEED_NO_RULE):
            hidden = self._scripted[0] or _("the model")
            return _("TorchScript hides what %(name)s does. Use the Python module.", name=hidden)
        if problem := self.taps[layer].problem:
            return _("the layer %(problem)s. Choose another layer.", problem=problem)
        if not self.audit.reaches(layer):
            return _("no gradient flows to it from the logits. Choose another layer.")
        if obstacle := self._obstacles.get(method, {}).get(layer):
            name, operation = obstacle
            return _(
                "it has no rule for %(operation)s in %(place)s (%(kind)s). "
                "Choose a later layer, or gradcam or gradient_x_input.",
                operation=operation,
                place=_("the layer %(name)r", name=name) if name else _("the model's own forward"),
                kind=type(self.model.get_submodule(name)).__name__,
            )
        unpaired = self._baseline.failed or self._baseline.values
        if method == "deeplift" and "deeplift" in self._rules and unpaired:
            return _("on the all-zero baseline the model gives NaN or runs other layers.")
        return None

    def maps(
        self, wanted: Collection[Pair], index: int, region: Tensor, target: float
    ) -> dict[Pair, Tensor]:
        """The (method, layer) maps of one class's logits over `region`: one pass for each rule."""
        maps = {}
        with borrowed(self.model):
            seed, logits = torch.zeros_like(self.logits), self.logits[0, index]
            for rule, methods in plan_of(wanted).items():
                seed[0, index] = region / stabilised(logits) if rule == "lrp" else region
                with self.stopwatch.timing(*dict.fromkeys(chain(*methods.values()))):
                    found, _ends = self.run_back(rule, methods, [self.root], lambda: [seed])
                for pair, values in found.items():
                    maps[pair] = values.mul_(target) if rule == "lrp" else values
        return maps

    @property
    def root(self) -> GradientEdge:
        """The logits' place in the graph."""
        return get_gradient_edge(self._logits)

    def run_back(
        self,
        rule: Rule,
        methods: Mapping[str, Collection[str]],
        starts: Sequence[GradientEdge],
        gradients: Callable[[], Sequence[Tensor]],
        ends: Sequence[GradientEdge] = (),
    ) -> tuple[dict[Pair, Tensor], Sequence[Tensor]]:
        """The maps of each layer's `methods` from gradients at `starts`, and those at `ends`.

        A pass that starts before the logits may overwrite its gradients, so each asks for its own.
        """
        self._switch.rule = rule
        anchors = [self.taps[layer].anchor for layer in methods]
        for mirror in (
            [True, False] if rule == "deeplift" and self._switch.needs_mirror else [False]
        ):
            self._switch.mirror = mirror
            for layer, tap in self.taps.items():
                tap.wanted = () if mirror else methods.get(layer, ())
            found = run_back(starts, gradients(), [*ends, *anchors])
        maps = {(name, at): self.taps[at].maps.pop(name) for at in methods for name in methods[at]}
        return maps, found[: len(ends)]
