import dataclasses
from random import Random

import numpy as np
import pytest
import torch
from captum.attr import LayerGradientXActivation, LayerIntegratedGradients

from tests.xai_core.kie.test_attributions import masked
from tests.xai_core.kie.tiny import TRUTH, page_of, tagger_of
from xai_core.kie import Gold, Page, Protocol, evaluate, field_forms
from xai_core.kie.rivals import FieldOdds, choose_rivals
from xai_core.kie.spans import Prediction
from xai_core.kie.windows import windows_of

METHODS = ["integrated_gradients", "gradient_x_input", "occlusion", "rollout_span", "random"]
WITH_RIVALS = Protocol(methods=METHODS, steps=4, levels=["word"], rivals=True)


def field_target(tagger, window, field, span):
    """The span's probability as that field, through nothing but a whole forward pass."""
    tokens = [at for at, word in enumerate(window.owners) if word in span]
    own = torch.tensor([n for n, name in tagger.model.config.id2label.items() if field in name])
    labels = own[tagger(*window.batch()).logits[0, tokens][:, own].argmax(-1)]

    def target(ids):
        logits = tagger(ids, *window.batch(len(ids))[1:]).logits
        return logits.softmax(-1)[:, tokens, labels].prod(1) ** (1 / len(tokens))

    return target


@pytest.mark.parametrize("family", ["layoutlm", "layoutlmv3"])
def test_a_rivals_explanations_equal_a_direct_computation(family):
    tagger, page = tagger_of(family), page_of()
    (window,) = windows_of(tagger, page)
    layer, ids = tagger.model.get_input_embeddings(), window.ids[None]

    def by_word(attribution):
        return np.bincount(window.owners[1:-1], attribution[0, 1:-1].detach().sum(-1).abs())

    results = evaluate(tagger, page, TRUTH, protocol=WITH_RIVALS)
    rivals = [(f, each) for f, found in results.items() if found.evidence for each in found.rivals]
    assert len(rivals) >= 3
    for field, (span, confidence, evidence) in rivals:
        target = field_target(tagger, window, field, span)
        whole = target(ids).item()
        integrated = LayerIntegratedGradients(target, layer).attribute(
            ids, masked(tagger, window, window.words), n_steps=4, method="riemann_right"
        )
        expected = {
            "integrated_gradients": by_word(integrated),
            "gradient_x_input": by_word(LayerGradientXActivation(target, layer).attribute(ids)),
            "occlusion": [whole - target(masked(tagger, window, [w])).item() for w in window.words],
        }
        assert confidence == pytest.approx(whole, rel=1e-4)
        for method, scores in expected.items():
            assert evidence[method] == pytest.approx(scores, rel=1e-3, abs=1e-6)
        assert evidence["random"] != results[field].evidence["random"]


def test_rivals_change_nothing_else_and_need_no_further_forward_pass():
    def outcome(protocol):
        tagger, passes = tagger_of(), []
        tagger.model.register_forward_pre_hook(lambda *_: passes.append(1))
        return evaluate(tagger, page_of(), TRUTH, protocol=protocol), len(passes)

    plain, plain_passes = outcome(dataclasses.replace(WITH_RIVALS, rivals=False))
    found, passes = outcome(WITH_RIVALS)
    assert passes == plain_passes
    for field, result in plain.items():
        assert [each.span for each in result.rivals] == [each.span for each in found[field].rivals]
        assert not any(each.evidence for each in result.rivals)
        values = [each.value for each in found[field].measurements]
        assert [each.value for each in result.measurements] == pytest.approx(values, abs=1e-6)
        for method, scores in result.evidence.items():
            assert found[field].evidence[method] == pytest.approx(scores, abs=1e-6)


def lined_page(lengths):
    """A line of so many different words for each length, and each line's span."""
    boxes = [
        (20 * at, 40 * line, 20 * at + 18, 40 * line + 20)
        for line, length in enumerate(lengths)
        for at in range(length)
    ]
    lines = np.split(np.arange(len(boxes)), np.cumsum(lengths)[:-1])
    words = [f"w{at}" for at in range(len(boxes))]
    return Page(words, boxes, (400, 4000)), [tuple(line.tolist()) for line in lines]


def rivals_of(page, predicted, gold, forms=(), *, seed=0, multiple=False):
    logs = -np.random.default_rng(seed).exponential(3, len(page.words))
    odds = FieldOdds(logs, np.ones(len(logs), int), 0.01)
    prediction = Prediction(tuple(predicted), 0.9, multiple)
    return choose_rivals(page, prediction, gold, odds, forms, normalise=str, draws=Random(seed))


def test_neither_length_nor_absence_gives_the_true_value_away():
    """The field is a whole line of 1 to 5 words, and absent on a sixth of the pages."""
    page, lines = lined_page([1, 2, 3, 4, 5] * 6)
    golds = [Gold([line]) for line in lines] + [Gold()] * 6
    forms = field_forms((page, {"f": gold}) for gold in golds)["f"]
    draws, offered, true = Random(0), np.zeros(6), np.zeros(6)
    for seed in range(900):
        gold, predicted = draws.choice(golds), draws.choice(lines)
        if predicted != gold.words:
            rivals = rivals_of(page, [predicted], gold, forms, seed=seed)
            assert len(set(rivals) - {predicted}) == 3
            assert gold.words in rivals
            assert set(rivals) <= {*lines, ()}
            offered += np.bincount(list(map(len, rivals)), minlength=6)
            true[len(gold.words)] += 1
    assert true / offered == pytest.approx([1 / 3] * 6, abs=0.08)


def test_a_near_miss_is_mirrored_by_two_rivals():
    page, lines = lined_page([4, 4, 2, 4])
    rivals = rivals_of(page, [lines[1][:3]], Gold([lines[1]]))
    whole, cut = sorted(set(rivals) - {lines[1]}, key=len, reverse=True)
    assert whole in (lines[0], lines[3])
    assert cut == whole[:3]


def test_a_field_with_several_values_has_rivals_with_as_many():
    page, lines = lined_page([2, 3] * 5)
    rivals = rivals_of(page, lines[:2], Gold(lines[:2]), multiple=True)
    assert len(rivals) == 3
    for rival in rivals:
        assert sorted(len(line) for line in lines if set(line) <= set(rival)) == [2, 3]


def test_no_rival_repeats_a_value_or_lies_on_a_second_copy():
    page, _lines = lined_page([1] * 5)
    page = dataclasses.replace(page, words=["9.50", "9.50", "3.00", "4.00", "4.00"])
    rivals = rivals_of(page, [(0,)], Gold([[0]], secondary=[[2]]))
    assert list(map(page.text, rivals)) == ["4.00"]


def test_a_gold_that_ocr_partly_missed_is_not_offered():
    page, lines = lined_page([2] * 6)
    rivals = rivals_of(page, [lines[0]], Gold([lines[1]], drawn=[(0, 0, 1, 1)]))
    assert (len(rivals), lines[1] in rivals) == (3, False)


def test_a_rival_is_explained_in_its_own_window():
    tagger, page = tagger_of(max_position_embeddings=22), page_of(" ".join("abcdefghij" * 5))
    results = evaluate(tagger, page, protocol=WITH_RIVALS)
    rivals = [each for result in results.values() for each in result.rivals if each.evidence]
    assert rivals
    for span, _confidence, evidence in rivals:
        assert None in evidence["occlusion"]
        assert None not in [evidence["occlusion"][word] for word in span]
