"""Reading a recorded graph: where DeepLIFT and LRP would be wrong, and which memory is reusable.

Only operations known to be linear pass, so an unfamiliar one is refused, not mishandled.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import partial
from typing import Any

from torch import Tensor, empty_like

Node = Any  # torch.autograd.graph.Node, whose annotations do not match its attributes.

_PRODUCTS = "Addmm|Bmm|Convolution|Mm|Mul|Mv"
_COPIES = "Alias|Clone|Slice|ToCopy|View"
_LINEAR = (
    f"{_COPIES}|AdaptiveAvgPool2D|AdaptiveMaxPool2D|Add|AsStrided|AvgPool2D|Cat|ChannelShuffle|"
    "Col2Im|ConstantPadNd|Expand|Flip|Im2Col|Index|IndexSelect|MaxPool2DWithIndices|MaxUnpool2D|"
    "Mean|Neg|Permute|PixelShuffle|PixelUnshuffle|ReflectionPad2D|Repeat|ReplicationPad2D|"
    "ReshapeAlias|Roll|Rsub|Select|Split|SplitWithSizes|Squeeze|Stack|Sub|Sum|T|Transpose|Unbind|"
    r"UnsafeView|Unsqueeze|Upsample\w+"
)
_STEP = "RuleStepBackward"


def _is(node: Node, names: str) -> bool:
    return re.fullmatch(rf"({names})Backward\d", node.name()) is not None


def _sources(node: Node) -> list[Node]:
    return [source for source, _ in node.next_functions if source is not None]


def _upstream(start: Node, seen: set[Node]) -> Iterator[Node]:
    """The nodes from `start` towards the image, nearest first, that are not yet `seen`."""
    queue = deque([start])
    while queue:
        node = queue.popleft()
        if node not in seen:
            seen.add(node)
            yield node
            queue.extend(_sources(node))


def _is_linear(node: Node) -> bool:
    if "linear" in node.metadata:
        return bool(node.metadata["linear"])
    if _is(node, _PRODUCTS):
        return len(_sources(node)) == 1
    if node.name() in ("DivBackward0", "DivBackward1"):
        return all(source is None for source, _ in node.next_functions[1:])
    plain = (_STEP, "torch::autograd::AccumulateGrad", "torch::autograd::CopyBackwards")
    return node.name() in plain or _is(node, _LINEAR)


def _with_strides(strides: tuple[int, ...], gradients: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    first, *rest = gradients
    return first.new_empty_strided(first.shape, strides).copy_(first), *rest


def align_norm_gradients(root: Node) -> None:
    """Give each batch or instance normalisation a gradient laid out like its input.

    On the CPU, torch 2.13 silently computes a wrong gradient for one image if the two differ.
    """
    for node in _upstream(root, set()):
        if _is(node, "NativeBatchNorm"):
            node.register_prehook(partial(_with_strides, empty_like(node._saved_input).stride()))


class Audit:
    """The graph behind one set of logits."""

    def __init__(self, logits: Tensor) -> None:
        # In torch 2.9 a node of a custom function lives only as long as a tensor holds its graph.
        self._logits, root = logits, logits.grad_fn
        self._nodes = [] if root is None else list(_upstream(root, set()))
        self._users: dict[Node, list[Node]] = defaultdict(list)
        for node in self._nodes:
            node.metadata.setdefault("layer", "")
            for source in _sources(node):
                self._users[source].append(node)
                # A composite function's inner nodes belong to the call that made the outer one.
                if "layer" not in source.metadata:
                    source.metadata["layer"] = node.metadata["layer"]
        for node in self._nodes:
            node.metadata["owns"] = self._owns(node)
        self._taps = {node.metadata["tap"]: node for node in self._nodes if "tap" in node.metadata}

    def _owns(self, node: Node) -> bool:
        """Whether nothing else holds the gradient that reaches this node."""
        users = self._users[node]
        return bool(users) and all(
            self._owns(user)
            if "tap" in user.metadata
            else user.name() in (_STEP, "ConvolutionBackward0")
            for user in users
        )

    def readers(self, node: Node) -> int:
        """How many operations on the way to the logits take this one's output."""
        return len(self._users[node])

    def reaches(self, layer: str) -> bool:
        """Whether a gradient flows from the logits to this tapped layer."""
        return layer in self._taps

    def is_output(self, layer: str) -> bool:
        """Whether the logits are this tapped layer's own values, at most cropped."""
        node = self._taps[layer]
        while len(users := self._users[node]) == 1:
            node = users[0]
            if "tap" not in node.metadata and not _is(node, _COPIES):
                return False
        return not users

    def tail(self) -> list[Node]:
        """The steps through which each pixel reaches its own logits alone, last first."""
        steps, node = [], self._nodes[0] if self._nodes else None
        while node is not None and node.name() == _STEP:
            if "tap" not in node.metadata and not node.metadata.get("pointwise"):
                break
            steps.append(node)
            node = _sources(node)[0]
        return steps

    def head(self) -> str | None:
        """The convolution nearest to the logits."""
        found = (
            n.metadata for n in self._nodes if n.metadata.get("operation", "").startswith("conv")
        )
        return next((notes["layer"] for notes in found), None)

    def obstacles(self, *, through_zero: bool) -> dict[str, tuple[str, str]]:
        """For each tapped layer cut off by an operation with no rule: its module and its name.

        With `through_zero`, as LRP needs, an activation must also give 0 at 0.
        """
        found = {}
        seen: set[Node] = set()
        for node in self._nodes:
            if _is_linear(node) and not (through_zero and node.metadata.get("offset")):
                continue
            kind = re.sub(r"^(torch::autograd::|Native)|Backward\d*$", "", node.name())
            obstacle = (node.metadata["layer"], node.metadata.get("operation", kind))
            behind = (n.metadata["tap"] for n in _upstream(node, seen) if "tap" in n.metadata)
            found.update(dict.fromkeys(behind, obstacle))
        return found
