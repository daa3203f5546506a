"""The boxes, labels and tokenizer of someone else's checkpoint."""

import json

import pytest
import transformers
from PIL import Image

from tests.xai_core.kie.tiny import page_of, tagger_of
from xai_core.errors import XaiError
from xai_core.kie import Gold, Page, Recipe, Tagger, fine_tune, load_tagger
from xai_core.kie.windows import windows_of

LINES = Page(
    ["grand", "total", "9", "bye"],
    [(10, 10, 60, 30), (68, 12, 120, 32), (300, 10, 320, 30), (10, 40, 50, 60)],
    (1000, 1000),
    Image.new("RGB", (1000, 1000)),
)
SEGMENTS = [[10, 10, 120, 32], [10, 10, 120, 32], [300, 10, 320, 30], [10, 40, 50, 60]]


def boxes_given(tagger):
    [window] = windows_of(tagger, LINES)
    return [window.boxes[window.tokens([word])[-1]].tolist() for word in range(4)]


@pytest.mark.parametrize("family", ["layoutlm", "lilt", "layoutlmv3"])
def test_each_family_gets_its_authors_boxes_unless_it_was_tuned_on_others(family, tmp_path):
    tagger, words = tagger_of(family), [list(box) for box in LINES.boxes]
    tagger.model.save_pretrained(tmp_path)
    tagger.tokenizer.save_pretrained(tmp_path)
    assert boxes_given(load_tagger(tmp_path)) == (words if family == "layoutlm" else SEGMENTS)
    load_tagger(tmp_path, boxes="word").save(tmp_path / "words")
    assert json.loads((tmp_path / "words/config.json").read_text())["blindmark_boxes"] == "word"
    assert boxes_given(load_tagger(tmp_path / "words")) == words


@pytest.mark.parametrize(
    ("labels", "tags"),
    [
        ("other B_total I_total", [("", None), ("B", "total"), ("I", "total")]),
        ("o b-total i-total", [("", None), ("B", "total"), ("I", "total")]),
        ("O TOTAL-B TOTAL-I", [("", None), ("B", "TOTAL"), ("I", "TOTAL")]),
        ("O B-other I-other", [("", None), ("B", "other"), ("I", "other")]),
        ("OTHER e_mail l_name", [("", None), ("", "e_mail"), ("", "l_name")]),
        ("O b_side total", [("", None), ("", "b_side"), ("", "total")]),
    ],
)
def test_labels(labels, tags):
    assert tagger_of(id2label=dict(enumerate(labels.split()))).tags == tags


def in_jamo():
    """As uncased BERT does, it cuts Hangul into jamo, and so finds no unknown token."""
    jamo = [chr(code) for code in range(0x1100, 0x1200)]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *jamo, *(f"##{j}" for j in jamo)]
    tokenizer = transformers.BertTokenizer(vocab={piece: i for i, piece in enumerate(pieces)})
    return Tagger(tagger_of(vocab_size=len(pieces)).model, tokenizer)


@pytest.mark.parametrize("build", [tagger_of, in_jamo, lambda: tagger_of("lilt")])
def test_a_base_that_cannot_read_the_pages_is_refused(build):
    page = page_of("합계 금액 9,500 2024 05 12 영수증")
    with pytest.raises(XaiError, match=r"cannot read these pages.*100% of their words"):
        fine_tune(build(), [(page, {"total": Gold([[2]])})], recipe=Recipe(epochs=1))
