"""A token classifier with its tokenizer, called in one way whatever its family."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor

from xai_core.errors import XaiError
from xai_core.kie.families import family_of
from xai_core.kie.options import BOXES_KEY, Boxes
from xai_core.kie.tags import parse_tags
from xai_core.language import gettext as _


def bio_labels(fields: Sequence[str]) -> dict[int, str]:
    return dict(enumerate(["O", *(f"{prefix}-{field}" for field in fields for prefix in "BI")]))


class Tagger:
    """A Hugging Face layout model for token classification, and its fast tokenizer.

    `boxes` says which boxes it was tuned on. It is saved with the model; where it was not, the
    family's authors decide.
    """

    def __init__(self, model: Any, tokenizer: Any, *, boxes: Boxes | None = None) -> None:
        config = model.config
        self.name: str = config.name_or_path or type(model).__name__
        self.family = family_of(config.model_type, name=self.name)
        self.boxes: Boxes = boxes or getattr(config, BOXES_KEY, self.family.boxes)
        self.model = model
        self.tokenizer = tokenizer
        self._check_tokenizer()
        self._padding: int = tokenizer.pad_token_id
        self.tags = parse_tags([config.id2label[label] for label in range(config.num_labels)])
        # A copy, since a saved tokenizer may truncate or pad, and a page may spell out "[SEP]".
        self.splitter = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self.splitter.no_truncation()
        self.splitter.no_padding()
        self.splitter.encode_special_tokens = True

    def _check_tokenizer(self) -> None:
        if len(self.tokenizer) <= len(self.tokenizer.all_special_ids):
            raise XaiError(
                _("%(name)s: there is no tokenizer. Save it beside the model.", name=self.name)
            )
        for role in ("cls", "sep", "mask", "pad", "unk"):
            if getattr(self.tokenizer, f"{role}_token_id") is None:
                raise XaiError(
                    _("%(name)s: the tokenizer has no %(role)s token.", name=self.name, role=role)
                )
        if len(self.tokenizer) > self.model.config.vocab_size:
            raise XaiError(
                _("%(name)s: the tokenizer has more tokens than the model knows.", name=self.name)
            )

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(tag.field for tag in self.tags if tag.field))

    @property
    def capacity(self) -> int:
        """The text tokens that fit between the first token and the separator."""
        config = self.model.config
        unused = config.pad_token_id + 1 if self.family.counts_from_padding else 0
        return int(min(config.max_position_embeddings - unused, 512)) - 2

    @property
    def image_size(self) -> int | None:
        """The side of the square image that the model reads; None if it has no image channel."""
        config = self.model.config
        if self.family.image_inputs is None or not getattr(config, "visual_embed", True):
            return None
        return int(getattr(config, "input_size", 224))

    def __call__(
        self, ids: Tensor, boxes: Tensor, images: Tensor | None = None, **options: Any
    ) -> Any:
        """The model's output for a batch of token ids, their boxes and RGB images."""
        device = self.model.device
        if images is not None and self.family.image_inputs:
            options |= self.family.image_inputs(images.to(device, self.model.dtype))
        ids = ids.to(device)
        attended = (ids != self._padding).to(torch.long)
        return self.model(input_ids=ids, bbox=boxes.to(device), attention_mask=attended, **options)

    def save(self, folder: Path) -> None:
        transformers.logging.disable_progress_bar()
        setattr(self.model.config, BOXES_KEY, self.boxes)
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
