"""Putting a checkpoint's weights into a model, under whatever prefix they were saved."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from torch import nn

from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.torch_files import read_tensors

# A checkpoint that holds several copies, such as a moving average, means the one kept here.
_USUAL_PLACES = ("state_dict.", "model_state_dict.", "model.")
# What torch.compile and DataParallel put before the names of the module that they wrap.
_COMPILED, _PARALLEL = "_orig_mod.", "module."


def load_weights(module: nn.Module, path: Path) -> list[str]:
    """Load every weight from a safetensors or torch file, running no code from it.

    Returns the names of the tensors that lie beside the model's, and were not used.
    """
    saved = {
        name.replace(_COMPILED, ""): value
        for name, value in read_tensors(path, name=str(path)).items()
    }
    own = {name.replace(_COMPILED, ""): name for name in module.state_dict()}
    if all(name.startswith(_PARALLEL) for name in own):
        own = {name.removeprefix(_PARALLEL): full for name, full in own.items()}
    prefix = _prefix(saved, own, path)
    inside = {n.removeprefix(prefix): value for n, value in saved.items() if n.startswith(prefix)}
    try:
        module.load_state_dict({own.get(name, name): value for name, value in inside.items()})
    except RuntimeError as error:
        causes = [line.strip()[:200] for line in str(error).splitlines()[1:3]]
        raise XaiError(
            _("%(path)s does not fit the model. %(causes)s", path=path, causes=" ".join(causes))
        ) from error
    return [name for name in saved if not name.startswith((prefix, "optim", "callbacks."))]


def _prefix(saved: Collection[str], own: Collection[str], path: Path) -> str:
    """The prefix under which most of the model's names are found."""
    found: dict[str, int] = defaultdict(int)
    for name in saved:
        starts = [0, *(place + 1 for place, letter in enumerate(name) if letter == ".")]
        for start in starts:
            if name[start:] in own:
                found[name[:start]] += 1
    most = max(found.values(), default=0)
    best = [prefix for prefix, count in found.items() if count == most]
    for place in _USUAL_PLACES:
        if usual := [prefix for prefix in best if prefix.startswith(place)]:
            best = usual
            break
    if len(best) > 1:
        raise XaiError(
            _(
                "%(path)s holds the model's weights more than once, under %(prefixes)s Save the "
                "one that you mean by itself.",
                path=path,
                prefixes=" and ".join(best[:5]),
            )
        )
    return best[0] if best else ""
