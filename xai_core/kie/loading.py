"""Loading a layout model from a hub name or a folder."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from xai_core.errors import XaiError
from xai_core.kie.families import family_of
from xai_core.kie.options import Boxes
from xai_core.kie.taggers import Tagger, bio_labels
from xai_core.language import gettext as _
from xai_core.models import best_device


def load_tagger(
    source: str | Path, *, fields: Sequence[str] = (), seed: int = 0, boxes: Boxes | None = None
) -> Tagger:
    """Load a fine-tuned model or, given `fields`, a base model with a head for them.

    `seed` draws a new head's weights, and `boxes` is `Tagger`'s. The model goes to the GPU when
    there is one.
    """
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    torch.manual_seed(seed)
    try:
        model, tokenizer = _load(str(source), fields)
    except XaiError:
        raise
    except (OSError, ValueError, RuntimeError, SafetensorError, UnpicklingError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise XaiError(
            _(
                "%(source)s: cannot be loaded as a Hugging Face model folder or hub name. "
                "%(cause)s",
                source=source,
                cause=cause,
            )
        ) from error
    return Tagger(model.to(best_device()), tokenizer, boxes=boxes)


def _load(source: str, fields: Sequence[str]) -> tuple[Any, Any]:
    config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
    family = family_of(config.model_type, name=source)
    if family.classifier.startswith("LayoutLMv2") and not find_spec("detectron2"):
        raise XaiError(
            _(
                "%(source)s: LayoutLMv2 and LayoutXLM need Detectron2, which is not "
                "installed. conda-forge has it.",
                source=source,
            )
        )
    if fields:
        config.id2label = bio_labels(fields)
        config.label2id = {label: index for index, label in config.id2label.items()}
    model, report = getattr(transformers, family.classifier).from_pretrained(
        source,
        config=config,
        dtype=torch.float32,
        ignore_mismatched_sizes=bool(fields),
        output_loading_info=True,
        use_kernels=False,  # On a GPU, `train()` would download code from the hub and run it.
    )
    if not fields and any(key.startswith("classifier.") for key in report["missing_keys"]):
        raise XaiError(
            _(
                "%(source)s: this model has no trained head for tagging. Fine-tune it first.",
                source=source,
            )
        )
    # Words are tokenised one by one, so byte-level tokenizers must be told of the space before.
    spaced = {"add_prefix_space": True} if family.counts_from_padding else {}
    return model, transformers.AutoTokenizer.from_pretrained(
        source, trust_remote_code=False, **spaced
    )
