"""A trained U-Net as one safetensors file, which also names its architecture and classes."""

import json
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from xai_core.errors import XaiError
from xai_core.language import gettext as _
from xai_core.segmentation.models.unet import UNet, build_unet


@dataclass(frozen=True)
class Checkpoint:
    model: UNet
    architecture: str
    classes: tuple[str, ...]


def checkpoint_bytes(checkpoint: Checkpoint) -> bytes:
    weights = {name: t.cpu().contiguous() for name, t in checkpoint.model.state_dict().items()}
    # One key, because safetensors writes several in no fixed order, which would change the hash.
    about = {"architecture": checkpoint.architecture, "classes": checkpoint.classes}
    return save(weights, metadata={"unet": json.dumps(about)})


def load_checkpoint(path: Path) -> Checkpoint:
    """Load a checkpoint, in evaluation mode."""
    try:
        with safe_open(path, "pt") as file:
            about = json.loads((file.metadata() or {})["unet"])
        model = build_unet(about["architecture"], len(about["classes"]))
        model.load_state_dict(load_file(path))
    except (OSError, SafetensorError) as error:
        raise XaiError(
            _("%(path)s cannot be read as a safetensors file: %(error)s", path=path, error=error)
        ) from error
    except (KeyError, TypeError, RuntimeError, json.JSONDecodeError) as error:
        raise XaiError(
            _(
                "%(path)s is not a U-Net that Blindmark trained. For other weights, name the "
                "factory that builds their model.",
                path=path,
            )
        ) from error
    return Checkpoint(model.eval(), about["architecture"], tuple(about["classes"]))


def start_from(checkpoint: Checkpoint, classes: tuple[str, ...]) -> Checkpoint:
    """A copy to fine-tune on `classes`. Those that the model knows by name keep their head."""
    model = build_unet(checkpoint.architecture, len(classes))
    weights = checkpoint.model.state_dict()
    for name, fresh in model.head.state_dict(prefix="head.").items():
        for row, label in enumerate(classes):
            if label in checkpoint.classes:
                fresh[row] = weights[name][checkpoint.classes.index(label)]
        weights[name] = fresh
    model.load_state_dict(weights)
    return Checkpoint(model, checkpoint.architecture, classes)
