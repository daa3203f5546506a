"""The models, the page and the gold that both sides are measured on."""

from typing import Any, NamedTuple

import torch
from transformers import BertTokenizer, LayoutLMConfig, LayoutLMForTokenClassification

from xai_core.kie.pages import Gold, Page
from xai_core.kie.predictions import predict
from xai_core.kie.taggers import Tagger, bio_labels
from xai_core.kie.windows import windows_of

SENTENCES = """
문서번호 건축 58550-1203 시행일자 1999. 5. 17 수신 가람시 솔내동 주민자치위원장 제목
건축허가 신청에 따른 결과 통보 귀하께서 내신 서류를 검토하여 아래와 같이
허가하였으니 공사 전에 신고서를 우리 시에 내시기 바랍니다 가람 시장 끝
"""
FIELDS = ("number", "date", "to", "title", "authority")


class Size(NamedTuple):
    layers: int
    width: int


BASE, SMALL, TINY = Size(12, 768), Size(3, 256), Size(2, 64)


def tagger_of(size: Size) -> Tagger:
    """LayoutLM with random weights, which cost what trained ones do, and a syllable tokenizer."""
    syllables = sorted(set("".join(SENTENCES.split())))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *syllables]
    pieces += [f"##{syllable}" for syllable in syllables]
    vocab = {piece: index for index, piece in enumerate(pieces)}
    sizes: dict[str, Any] = {
        "num_hidden_layers": size.layers,
        "hidden_size": size.width,
        "intermediate_size": 4 * size.width,
        "num_attention_heads": size.width // 64,
    }
    torch.manual_seed(0)
    config = LayoutLMConfig(id2label=bio_labels(FIELDS), initializer_range=0.04, **sizes)
    model = LayoutLMForTokenClassification(config).eval().requires_grad_(False)
    return Tagger(model, BertTokenizer(vocab=vocab, do_lower_case=False))


def page_of(count: int) -> Page:
    words = (SENTENCES.split() * count)[:count]
    corners = [(50 + 150 * (at % 7), 50 + 50 * (at // 7)) for at in range(count)]
    return Page(words, [(x, y, x + 130, y + 30) for x, y in corners], (1200, 1700))


def full_page(tagger: Tagger) -> Page:
    """As many words as fit one window."""
    return page_of(len(windows_of(tagger, page_of(200))[0].words))


def varied(tagger: Tagger) -> Tagger:
    """A deep random model gives every word one label. With its logits centred, it finds spans."""
    [window] = windows_of(tagger, full_page(tagger))
    tagger.model.classifier.bias -= tagger(*window.batch()).logits[0].mean(0)
    return tagger


def truth_of(tagger: Tagger, page: Page) -> dict[str, Gold]:
    """Gold by which the model has one field wrong, as a tuned one might.

    A wrong answer is one more span to explain, which costs the baseline far more than Blindmark.
    """
    spans = {field: each.span for field, each in predict(tagger, page).items()}
    taken = {word for span in spans.values() for word in span}
    untaken_first = iter(sorted(range(len(page.words)), key=taken.__contains__))
    wrong = next(field for field in FIELDS if spans[field])
    return {
        field: Gold([span if span and field != wrong else (next(untaken_first),)])
        for field, span in spans.items()
    }
