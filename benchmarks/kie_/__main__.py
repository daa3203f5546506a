"""The whole protocol for one page with five fields, against the straightforward way.

Both sides run the same model, and every figure that they give must be equal. The padded baseline
would take a quarter of an hour on a base-size model, so it is timed on one field and multiplied by
five: it repeats all its work for each field.
"""

import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, NamedTuple

import torch
from transformers import BertTokenizer, LayoutLMConfig, LayoutLMForTokenClassification

from benchmarks import harness
from benchmarks.kie_baseline import measure_field
from xai_core.kie.evaluation import evaluate
from xai_core.kie.measurements import Measurement
from xai_core.kie.options import Protocol
from xai_core.kie.pages import Gold, Page
from xai_core.kie.prior import mean_places
from xai_core.kie.taggers import Tagger, bio_labels

SENTENCES = """
문서번호 건축 58550-1203 시행일자 1999. 5. 17 수신 가람시 솔내동 주민자치위원장 제목
건축허가 신청에 따른 결과 통보 귀하께서 내신 서류를 검토하여 아래와 같이
허가하였으니 공사 전에 신고서를 우리 시에 내시기 바랍니다 가람 시장 끝
"""
SPANS = {"number": (1, 2), "date": (4, 5, 6), "to": (8, 9, 10), "title": (12, 13, 14, 15, 16)}
TRUTH = {field: Gold([span]) for field, span in (SPANS | {"authority": (32, 33)}).items()}
SMALL = {"hidden_size": 256, "num_hidden_layers": 3, "num_attention_heads": 4}
TOLERANCE = 1e-5


class Timing(NamedTuple):
    seconds: float
    forward_passes: int
    figures: dict[tuple[str, str, str, str, str], float]


def _tagger(*, quick: bool) -> Tagger:
    """LayoutLM with random weights, which cost what trained ones do, and a syllable tokenizer."""
    syllables = sorted(set("".join(SENTENCES.split())))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *syllables]
    pieces += [f"##{syllable}" for syllable in syllables]
    vocab = {piece: index for index, piece in enumerate(pieces)}
    sizes: dict[str, Any] = SMALL | {"intermediate_size": 1024} if quick else {}
    torch.manual_seed(0)
    config = LayoutLMConfig(id2label=bio_labels(list(TRUTH)), initializer_range=0.04, **sizes)
    tokenizer = BertTokenizer(vocab=vocab, do_lower_case=False)
    return Tagger(LayoutLMForTokenClassification(config).eval(), tokenizer)


def _page(*, copies: int = 1) -> Page:
    words = SENTENCES.split() * copies
    corners = [(50 + 150 * (at % 7), 50 + 50 * (at // 7)) for at in range(len(words))]
    return Page(words, [(x, y, x + 130, y + 30) for x, y in corners], (1200, 1700))


def _timed(tagger: Tagger, work: Callable[[], dict[str, list[Measurement]]]) -> Timing:
    batches: list[int] = []
    head = tagger.model.classifier
    with head.register_forward_hook(lambda _, __, logits: batches.append(len(logits))):
        start = time.perf_counter()
        fields = work()
        seconds = time.perf_counter() - start
    figures = {(field, *each[:4]): each.value for field in fields for each in fields[field]}
    return Timing(seconds, sum(batches), figures)


def speed(quick: bool) -> dict[str, Any]:
    tagger, page, protocol = _tagger(quick=quick), _page(), Protocol()
    places = mean_places([(page, TRUTH)])

    def shared() -> dict[str, list[Measurement]]:
        results = evaluate(tagger, page, TRUTH, protocol=protocol, places=places, evidence=False)
        return {field: result.measurements for field, result in results.items()}

    def plain(fields: list[str], *, length: int = 0) -> dict[str, list[Measurement]]:
        return {
            field: measure_field(tagger, page, TRUTH, field, protocol, places, length=length)
            for field in fields
        }

    ours = _timed(tagger, shared)
    unpadded = _timed(tagger, lambda: plain(list(TRUTH)))
    padded = _timed(tagger, lambda: plain(["date"], length=512))
    assert ours.figures.keys() == unpadded.figures.keys() > padded.figures.keys()
    difference = max(
        abs(ours.figures[key] - value)
        for baseline in (unpadded, padded)
        for key, value in baseline.figures.items()
    )
    assert difference < TOLERANCE, f"the results differ by {difference}"
    return {
        "speedup": unpadded.seconds / ours.seconds,
        "speedup_padded": len(TRUTH) * padded.seconds / ours.seconds,
        "seconds": {
            "blindmark": ours.seconds,
            "baseline": unpadded.seconds,
            "baseline_padded_one_field": padded.seconds,
        },
        "forward_passes": {"blindmark": ours.forward_passes, "baseline": unpadded.forward_passes},
        "figures_compared": len(ours.figures),
        "largest_difference": difference,
        "layers": tagger.model.config.num_hidden_layers,
        "hidden_size": tagger.model.config.hidden_size,
        "words": len(page.words),
        "tokens": len(tagger.tokenizer(" ".join(page.words)).input_ids),
    }


def _peak_megabytes(quick: bool) -> float:
    """On pages that fill a batch, and a window. More steps or words add batches, not memory."""
    protocol = Protocol(methods=["integrated_gradients", "rollout_span"], levels=["word"], steps=3)
    tagger = _tagger(quick=quick)
    for copies in (3, 4):
        evaluate(tagger, _page(copies=copies), {"date": TRUTH["date"]}, protocol=protocol)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def memory(quick: bool) -> dict[str, Any]:
    with ProcessPoolExecutor(1, get_context("spawn")) as alone:
        return {"peak_memory_mb": alone.submit(_peak_megabytes, quick).result()}


if __name__ == "__main__":
    harness.main({"memory": memory, "speed": speed})
