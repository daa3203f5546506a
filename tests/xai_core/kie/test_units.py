import numpy as np
import pytest
import transformers
from hypothesis import given
from hypothesis import strategies as st

from tests.xai_core.kie.tiny import needs_mecab, page_of, tagger_of
from xai_core.errors import XaiError
from xai_core.kie import Page, Protocol, Tagger, corpus_statistics, count_units, options
from xai_core.kie.morphemes import morphemes_of
from xai_core.kie.units import Attribution, Units
from xai_core.kie.windows import window_for, windows_of

WORDS = st.lists(st.text("a1 -.번지가하였음을\u200b😀", max_size=6), min_size=1, max_size=8)


@pytest.fixture(scope="module", params=["layoutlm", "lilt"])
def tagger(request):
    return tagger_of(request.param, max_position_embeddings=64)


@needs_mecab
@given(words=WORDS)
def test_aggregation_conserves_the_total(tagger, words):
    for window in windows_of(tagger, Page(words, [(0, 0, 1, 1)] * len(words), (9, 9))):
        attribution = Attribution(np.arange(1.0, len(window.ids) - 1), "subword")
        by_word, _ = Units(window).aggregate(attribution, "word")
        scores, owners = Units(window).aggregate(attribution, "morpheme")
        assert by_word.sum() == attribution.scores.sum()
        assert np.bincount(owners - window.words.start, scores) == pytest.approx(by_word)


@needs_mecab
def test_the_papers_example_with_its_own_tokenizer():
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained("FacebookAI/xlm-roberta-base")
    except OSError:
        pytest.skip("the XLM-R tokenizer cannot be downloaded")
    tagger = Tagger(tagger_of(vocab_size=len(tokenizer), hidden_size=4).model, tokenizer)
    page = page_of("740-5번지가")
    (window,) = windows_of(tagger, page)
    assert tokenizer.convert_ids_to_tokens(window.ids[1:-1]) == ["▁", "740", "-5", "번", "지가"]
    attribution = Attribution(np.array([1.0, 2, 4, 8, 16]), "subword")
    assert Units(window).aggregate(attribution, "morpheme")[0].tolist() == [3, 2, 2, 16, 8]
    assert Units(window).aggregate(attribution, "functional")[0].tolist() == [8]
    assert corpus_statistics(count_units(tagger, [page, page_of("not korean")])) == {
        "words": 1,
        "subwords": 5,
        "morphemes": 5,
        "crossing_subwords": 2 / 5,
        "words_with_crossing": 1,
        "split_morphemes": 1 / 5,
        "content": 4 / 5,
        "functional": 1 / 5,
        "mixed": 0,
    }


@needs_mecab
def test_a_stem_fused_with_its_ending_is_in_neither_condition():
    assert [each.kind for each in morphemes_of("바랍니다")] == ["mixed"]
    (window,) = windows_of(tagger_of(), page_of("바랍니다 tea 등록하였음을"))
    attribution = Attribution(np.ones(len(window.ids) - 2), "subword")
    assert sorted(Units(window).ranking(attribution, "content")) == [1, 2]
    assert Units(window).ranking(attribution, "functional") == [2]


def test_asking_for_morphemes_without_the_analyser_says_what_is_missing(monkeypatch):
    monkeypatch.setattr(options, "find_spec", lambda name: None)
    assert Protocol().levels == ("subword", "word")
    with pytest.raises(XaiError, match="python-mecab-ko"):
        Protocol(levels=["morpheme"])


@given(lengths=st.lists(st.integers(0, 90), min_size=1, max_size=30))
def test_windows_hold_every_word_and_fit_the_model(tagger, lengths):
    page = Page(["a" * length for length in lengths], [(0, 0, 1, 1)] * len(lengths), (9, 9))
    windows = windows_of(tagger, page)
    assert {word for window in windows for word in window.words} == set(range(len(lengths)))
    assert max(len(window.ids) for window in windows) <= tagger.capacity + 2


def test_a_full_window_runs(tagger):
    window = windows_of(tagger, page_of("a " * 100))[0]
    assert len(window.ids) == tagger.capacity + 2
    assert tagger(*window.batch()).logits.isfinite().all()


def test_a_span_is_explained_where_it_is_most_central():
    windows = windows_of(tagger_of(max_position_embeddings=22), page_of("a " * 50))
    assert [window.words for window in windows] == [range(at, at + 20) for at in (0, 10, 20, 30)]
    assert window_for(windows, (18, 19)).words == range(10, 30)
    assert window_for(windows, (8, 21)) is None


def test_a_word_that_spells_a_special_token_is_text():
    tagger = tagger_of()
    (window,) = windows_of(tagger, page_of("[SEP] [PAD] [MASK]"))
    tokenizer = tagger.tokenizer
    assert set(window.ids[1:-1].tolist()) & set(tokenizer.all_special_ids) <= {
        tokenizer.unk_token_id
    }
