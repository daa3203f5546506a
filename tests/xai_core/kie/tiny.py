"""Tiny random models of each family, with tokenizers built on the spot, and a page for them."""

import string
from importlib.util import find_spec

import pytest
import torch
import transformers
from PIL import Image, ImageDraw
from tokenizers.pre_tokenizers import ByteLevel

from xai_core.kie import Gold, Page, Tagger
from xai_core.kie.taggers import bio_labels

FIELDS = ["date", "total"]
TEXT = "shop nine 740-5번지가 date 12 may tea 3 등록하였음을 total 45 thanks 바랍니다 again 45 bye"
TRUTH = {"date": Gold([[4, 5]]), "total": Gold([[10]], secondary=[[14]])}
LETTERS = sorted(set(TEXT + string.ascii_lowercase + string.digits) - {" "})
needs_detectron2 = pytest.mark.skipif(not find_spec("detectron2"), reason="needs Detectron2")
needs_mecab = pytest.mark.skipif(not find_spec("mecab"), reason="needs python-mecab-ko")
FAMILIES = [
    "layoutlm",
    "lilt",
    "layoutlmv3",
    pytest.param("layoutlmv2", marks=needs_detectron2),
    pytest.param("layoutxlm", marks=needs_detectron2),
]


def page_of(text=TEXT):
    """Four words a line, each over a grey patch."""
    words = text.split()
    corners = [(20 + 110 * (at % 4), 20 + 40 * (at // 4)) for at in range(len(words))]
    boxes = [(x, y, x + 90, y + 25) for x, y in corners]
    image = Image.new("RGB", (500, max(400, boxes[-1][3] if boxes else 0)), (250, 240, 220))
    for box in boxes:
        ImageDraw.Draw(image).rectangle(box, fill=(120, 130, 140))
    return Page(words, boxes, image.size, image)


def tokenizer_of(family):
    if family in ("layoutlm", "layoutlmv2"):
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "date", "total", "thanks", "shop"]
        pieces += [*LETTERS, *(f"##{letter}" for letter in LETTERS), "##지가", "##하였"]
        kind = "BertTokenizer" if family == "layoutlm" else "LayoutLMv2Tokenizer"
        vocab = {piece: index for index, piece in enumerate(pieces)}
        return getattr(transformers, kind)(vocab=vocab, strip_accents=False)
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    if family == "layoutxlm":
        pieces = [*specials, "▁", "▁date", "▁total", "지가", *LETTERS]
        return transformers.LayoutXLMTokenizer(vocab=[(piece, -1.0) for piece in pieces])
    vocab = {piece: index for index, piece in enumerate([*specials, *sorted(ByteLevel.alphabet())])}
    kind = transformers.RobertaTokenizer if family == "lilt" else transformers.LayoutLMv3Tokenizer
    return kind(vocab=vocab, merges=[], add_prefix_space=True)


def small_backbone():
    narrow = {"DEPTH": 50, "NUM_GROUPS": 1, "WIDTH_PER_GROUP": 4, "RES2_OUT_CHANNELS": 8}
    settings = transformers.LayoutLMv2Config().detectron2_config_args
    settings |= {f"MODEL.RESNETS.{name}": value for name, value in narrow.items()}
    return {
        "detectron2_config_args": settings | {"MODEL.FPN.OUT_CHANNELS": 8},
        "image_feature_pool_shape": [7, 7, 8],
    }


def tagger_of(family="layoutlm", **changes):
    tokenizer = tokenizer_of(family)
    spatial = {"coordinate_size": 4, "shape_size": 4}
    extra = {"layoutlm": {}, "lilt": {}, "layoutlmv3": {**spatial, "input_size": 32}}
    settings = {
        "vocab_size": len(tokenizer),
        "pad_token_id": tokenizer.pad_token_id,
        "hidden_size": 24,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 32,
        "initializer_range": 0.2,
        "id2label": bio_labels(FIELDS),
        **extra.get(family, spatial | small_backbone()),
        **changes,
    }
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family.replace("xlm", "lmv2"), **settings)
    return Tagger(
        transformers.AutoModelForTokenClassification.from_config(config).eval(), tokenizer
    )


def figures(result, axis, method="", condition=""):
    return {
        each.metric: each.value
        for each in result.measurements
        if (each.axis, each.method, each.condition) == (axis, method, condition)
    }
