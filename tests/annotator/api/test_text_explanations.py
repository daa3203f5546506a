"""Tokens and their scores, as tokenisers and SHAP give them."""

import numpy as np
import pytest
import torch

from annotator.api import UserError
from annotator.classification.loading import load_levels
from annotator.classification.records import PageNotes
from tests.factories.arrays import rows, shap_explanation


@pytest.mark.parametrize(
    "tokens",
    [
        ["[CLS]", "not", "bad", "##ly", "[SEP]"],
        ["<s>", "not", "Ġbad", "ly", "</s>"],
        ["", "not ", "bad", "ly", ""],
    ],
)
def test_tokens_read_as_their_text_without_the_tokenisers_marks(bm, session, tokens):
    scores = {"ig": torch.tensor([[9, 1, -2, 0, 9.0]])}
    bm.add_explanations("reviews", tokens=[tokens], scores=scores, predictions=["good"])
    [row] = rows(session)
    assert "".join(row.run_page.summary.read(PageNotes).pieces) == "not badly"
    assert load_levels(session, row).tolist() == [64, -127, 0]


@pytest.mark.parametrize(
    "tokens",
    [["ĠcafÃ©", "âĢ", "Ļ", "s"], ["▁café", "<0xE2>", "<0x80>", "<0x99>", "s"]],
    ids=["GPT-2", "Llama"],
)
def test_tokens_that_share_a_character_are_shown_as_one(bm, session, tokens):
    shared = [4 / (len(tokens) - 2)] * (len(tokens) - 2)
    scores = {"ig": [[-4, *shared, 0]]}
    bm.add_explanations("reviews", tokens=[tokens], scores=scores, predictions=["good"])
    [row] = rows(session)
    assert row.run_page.summary.read(PageNotes).pieces == [" café", "’", "s"]
    assert load_levels(session, row).tolist() == [-127, 127, 0]


def test_shaps_scores_of_texts_of_different_lengths(bm, session):
    data = (np.array(["a ", "hit"], object), np.array(["no ", "fun ", "here"], object))
    values = np.array([np.array([[0, 0], [-1, 1]]), np.array([[2, -2], [0, 0], [1, -1]])], object)
    scores = {"shap": shap_explanation(values, data, ["bad", "good"])}
    given = {"tokens": data, "predictions": ["good", "bad"]}
    bm.add_explanations("reviews", scores=scores, **given)
    assert [load_levels(session, row).tolist() for row in rows(session)] == [[0, 127], [127, 0, 64]]
    with pytest.raises(UserError, match=r"scores\['ig'\]\[1\] has the shape \(2,\), and its text"):
        bm.add_explanations("other", scores={"ig": np.ones((2, 2))}, **given)
