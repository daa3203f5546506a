import dataclasses

import pytest
import torch
import transformers

from tests.xai_core.kie.tiny import (
    FAMILIES,
    FIELDS,
    TRUTH,
    figures,
    needs_mecab,
    page_of,
    tagger_of,
    tokenizer_of,
)
from xai_core.errors import XaiError
from xai_core.kie import Gold, Page, Protocol, Recipe, evaluate, fine_tune, load_tagger, predict
from xai_core.kie.families import family_of
from xai_core.kie.training import allowed_labels
from xai_core.kie.windows import windows_of

QUICK = Protocol(
    methods=["integrated_gradients", "rollout_span", "random"], steps=2, levels=["word"]
)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_loads_learns_and_is_measured(family, tmp_path):
    tagger_of(family, id2label={0: "a", 1: "b"}, initializer_range=0.02).save(tmp_path / "base")
    tagger = load_tagger(tmp_path / "base", fields=FIELDS)
    recipe = Recipe(epochs=40, learning_rate=0.01)
    losses = fine_tune(tagger, [(page_of(), TRUTH), (page_of("tea 3"), {})], recipe=recipe)
    assert losses[-1] < losses[0] / 5
    tagger.save(tmp_path / "tuned")
    results = evaluate(load_tagger(tmp_path / "tuned"), page_of(), TRUTH, protocol=QUICK)
    for field, result in results.items():
        assert result.prediction.overlap(TRUTH[field]).exact
        assert [len(scores) for scores in result.evidence.values()] == [16] * 3
        assert ("image" in figures(result, "modality")) == (family not in ("layoutlm", "lilt"))


@pytest.mark.parametrize("family", ["layoutlmv2", "layoutlmv3"])
def test_images_are_prepared_as_the_familys_own_processor_does(family):
    processor = getattr(transformers, f"LayoutLM{family[-2:]}ImageProcessorPil")(apply_ocr=False)
    expected = processor(page_of().image, return_tensors="pt").pixel_values
    (window,) = windows_of(tagger_of("layoutlmv3", input_size=224), page_of())
    (found,) = family_of(family, name="").image_inputs(window.image[None].float()).values()
    torch.testing.assert_close(found, expected.float())


def test_what_a_participant_sees_owes_nothing_to_the_gold():
    tagger = tagger_of()
    blind, informed = (evaluate(tagger, page_of(), gold, protocol=QUICK) for gold in ({}, TRUTH))
    assert any(result.evidence for result in blind.values())
    for field, result in blind.items():
        assert result.prediction.span != TRUTH[field].words
        assert not result.measurements
        for method, scores in result.evidence.items():
            assert informed[field].evidence[method] == pytest.approx(scores, abs=1e-7)


def test_the_model_comes_back_unchanged_and_the_seed_fixes_the_result():
    tagger = tagger_of()
    tagger.model.train()
    first, again = (evaluate(tagger, page_of(), TRUTH, protocol=QUICK) for _ in range(2))
    assert first == again
    assert first != evaluate(tagger, page_of(), TRUTH, protocol=dataclasses.replace(QUICK, seed=1))
    assert tagger.model.training
    assert tagger.model.config._attn_implementation == "sdpa"
    assert all(weights.requires_grad for weights in tagger.model.parameters())


@needs_mecab
def test_morphemes_are_measured_on_korean_pages_only():
    def conditions(page):
        protocol = Protocol(methods=["random"])
        result = evaluate(tagger_of(), page, {"date": Gold([[0]])}, protocol=protocol)["date"]
        return {each.condition for each in result.measurements if each.axis == "faithfulness"}

    assert conditions(page_of()) == {"subword", "morpheme", "content", "functional", "word"}
    assert conditions(page_of("tea for two")) == {"subword", "word"}


def test_long_pages_are_measured_in_windows():
    tagger = tagger_of(max_position_embeddings=22)
    truth = {"date": Gold([[48, 49]]), "total": Gold([[2, 40]])}
    results = evaluate(tagger, page_of("a " * 50), truth, protocol=QUICK)
    assert results["date"].measurements
    assert (results["total"].skipped, results["total"].measurements) == ("no_window", [])


def test_a_page_without_words_has_no_predictions():
    assert [each.span for each in predict(tagger_of(), page_of("")).values()] == [(), ()]


def test_training_leaves_open_what_the_gold_leaves_open():
    tagger = tagger_of()
    (window,) = windows_of(tagger, page_of("a b c d"))
    allowed = allowed_labels(tagger, window, {"total": Gold([[1, 2]], secondary=[[3]])})
    labels = [row.nonzero().flatten().tolist() for row in allowed[1:-1]]
    assert labels == [[0, 1, 2], [3], [4], [0, 1, 2, 3, 4]]


def test_a_word_under_a_drawn_box_is_not_taught_as_outside():
    tagger, page = tagger_of(), page_of("a b c")
    (window,) = windows_of(tagger, page)
    allowed = allowed_labels(tagger, window, {"date": Gold(), "total": Gold(drawn=[page.boxes[1]])})
    assert [row.nonzero().flatten().tolist() for row in allowed[1:-1]] == [[0], [0, 3, 4], [0]]


def test_a_field_that_no_page_labels_is_never_predicted():
    tagger = tagger_of(initializer_range=0.02)
    tagger.model.classifier.bias.data[1:3] = 0.5
    examples = [(page_of(), {"total": TRUTH["total"]})]
    fine_tune(tagger, examples, recipe=Recipe(epochs=40, learning_rate=0.01))
    assert predict(tagger, page_of())["date"].span == ()


def test_unusable_models_are_refused_with_the_cause(tmp_path):
    def refused(cause):
        with pytest.raises(XaiError, match=f"{tmp_path.name}.*{cause}"):
            load_tagger(tmp_path)

    refused("cannot be loaded")
    transformers.BertConfig().save_pretrained(tmp_path)
    refused("does not read word boxes")
    tagger_of().model.save_pretrained(tmp_path)
    refused("no tokenizer")
    tokenizer_of("layoutlm").save_pretrained(tmp_path)
    tagger_of().model.base_model.save_pretrained(tmp_path)
    refused("no trained head")
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    refused("cannot be loaded")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Page(["a"], [], (1, 1)), "1 words but 0 boxes"),
        (lambda: Page(["a"], [(5, 0, 1, 1)], (9, 9)), "left, top, right, bottom"),
        (lambda: Protocol(methods=["lime"]), "Unknown method 'lime'"),
        (lambda: Recipe(learning_rate=float("nan")), "learning rate"),
        (lambda: evaluate(tagger_of(), page_of("a"), TRUTH), "names word 4"),
        (lambda: fine_tune(tagger_of(), [(page_of(), {})]), "nothing to learn"),
        (lambda: predict(tagger_of("layoutlmv3"), Page([], [], (1, 1))), "image"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises(XaiError, match=cause):
        call()
