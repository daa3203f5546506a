"""The models that torchvision and timm publish. Both libraries are optional."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from torch import nn

from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.loading.preprocessing import Preprocessing
from xai_core.torch_files import read_tensors

_Built = tuple[nn.Module, Preprocessing, list[str] | None]
# torchvision gives these two an input transform only along with its own weights.
_INCEPTIONS = ("googlenet", "inception_v3")


def holds(source: str) -> bool:
    return source.startswith(("torchvision/", "timm/")) and not Path(source).exists()


def build(source: str, weights: Path | None, given: Preprocessing) -> _Built:
    """With `weights` nothing is downloaded, and the head has as many classes as theirs."""
    zoo, _slash, name = source.partition("/")
    try:
        library = import_module(zoo)
    except (ImportError, RuntimeError) as error:
        raise XaiError(
            _(
                "%(source)s needs %(zoo)s, which does not load: %(error)s. Install "
                "blindmark[vision], with the torchvision that was built for your torch.",
                source=source,
                zoo=zoo,
                error=error,
            )
        ) from error
    try:
        return (_timm if zoo == "timm" else _torchvision)(library, name, weights, given)
    except XaiError:
        raise
    except (OSError, RuntimeError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise XaiError(
            _("%(source)s cannot be loaded: %(cause)s", source=source, cause=cause)
        ) from error


def _torchvision(torchvision: Any, name: str, weights: Path | None, given: Preprocessing) -> _Built:
    architecture, _dot, version = name.partition(".")
    if architecture not in torchvision.models.list_models(torchvision.models):
        raise XaiError(
            _("torchvision has no classifier called %(architecture)r.", architecture=architecture)
        )
    versions = torchvision.models.get_model_weights(architecture).__members__
    if (published := versions.get(version.upper() or "DEFAULT")) is None:
        raise XaiError(
            _(
                "torchvision's %(architecture)s has the weights %(versions)s.",
                architecture=architecture,
                versions=", ".join(versions),
            )
        )
    steps = published.transforms()
    [side] = steps.crop_size
    own = Preprocessing(
        mean=steps.mean,
        std=steps.std,
        shortest_edge=steps.resize_size[0],
        crop=(side, side),
        crop_rounding="even",
        resample=steps.interpolation.value,
    )
    make = partial(torchvision.models.get_model, architecture)
    if weights is None:
        return (
            make(weights=published, progress=False),
            given.over(own),
            published.meta["categories"],
        )
    if architecture in _INCEPTIONS:
        has_aux = any("aux" in key.lower() for key in read_tensors(weights, name=str(weights)))
        make = partial(make, transform_input=True, init_weights=False, aux_logits=has_aux)
    if architecture.startswith("vit_"):
        make = partial(make, image_size=side)
    return _with_head_of(weights, make), given.over(own), None


def _timm(timm: Any, name: str, weights: Path | None, given: Preprocessing) -> _Built:
    if not timm.is_model(name):
        raise XaiError(_("timm has no model called %(name)r.", name=name))
    if weights:
        module = _with_head_of(weights, partial(timm.create_model, name))
        return module, timm_preprocessing(module, given), None
    module = timm.create_model(name, pretrained=True)
    if not module.num_classes:
        raise XaiError(
            _("timm/%(name)s has no classifier's head. Give weights that have one.", name=name)
        )
    names = module.pretrained_cfg.get("label_names")
    if not names and (subset := timm.data.infer_imagenet_subset(module)):
        names = timm.data.ImageNetInfo(subset).label_descriptions()
    return module, timm_preprocessing(module, given), names


def timm_preprocessing(module: nn.Module, given: Preprocessing) -> Preprocessing:
    """As `timm.data.create_transform` makes it for evaluation, wherever `given` sets nothing."""
    config = import_module("timm.data").resolve_model_data_config(module)
    channels, height, width = config["input_size"]
    larger = int(width / config["crop_pct"]), int(height / config["crop_pct"])
    squashes = config["crop_mode"] == "squash"
    is_usual = squashes or (config["crop_mode"] == "center" and height == width)
    if not is_usual and not given.size:
        raise XaiError(_("timm sizes this model's pictures in its own way. Give a size."))
    own = Preprocessing(
        channels=channels,
        mean=config["mean"],
        std=config["std"],
        size=larger if squashes else None,
        shortest_edge=None if squashes else max(larger),
        crop=(width, height),
        crop_rounding="even",
        resample=config["interpolation"],
    )
    return given.over(own)


def _with_head_of(weights: Path, make: Callable[..., nn.Module]) -> nn.Module:
    """Both libraries define the head last, and its weights have a row for each class."""
    module = make()
    head, own = list(module.state_dict().items())[-1]
    saved = read_tensors(weights, name=str(weights))
    counts = {len(value) for key, value in saved.items() if f".{key}".endswith(f".{head}")}
    return make(num_classes=min(counts)) if counts - {len(own)} else module
