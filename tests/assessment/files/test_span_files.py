"""Annotators' files that overlap, or that name words in different ways."""

import hashlib
import io
import json

import pandas as pd
import pytest

from assessment import analyse_spans
from assessment.analysis import Upload
from assessment.errors import AssessmentError

WORDS = {"P1": [1, 2], "P2": [1], "P3": [1, 2], "gold": [1, 2], "organiser": [1, 2]}


def work(*people, pages="pq", key="words", **more):
    lines = (
        {"doc_id": page, "annotator": who, "fields": {"f": {key: WORDS[who]}}, **more}
        for who in people
        for page in pages
    )
    return Upload("work.jsonl", "\n".join(map(json.dumps, lines)).encode())


def raw_of(*files):
    return pd.read_csv(io.BytesIO(analyse_spans(*files).report().raw()))


def jaccard(*files):
    return analyse_spans(*files).figures["fields"]["f"]["span_jaccard"]


@pytest.mark.parametrize(
    "files",
    [
        (work("P1", "P2"), work("P1")),
        (work("P1", "P2", pages="p"), work("P1", "P2")),
        (work("P1"), work("P1", key="annotation_ids")),
    ],
)
def test_nobody_is_compared_with_themselves(files):
    with pytest.raises(AssessmentError, match="both hold the work of P1 on page p"):
        analyse_spans(*files)


def test_a_copy_is_no_second_annotator():
    line = b'{"doc_id": "p", "fields": {"f": {"words": [1]}}}'
    with pytest.raises(AssessmentError, match="a and b are the same"):
        analyse_spans(Upload("a", line), Upload("b", line))


def test_one_annotators_pages_may_come_in_several_files():
    files = work("P1", pages="p"), work("P1", pages="q"), work("P2")
    assert (
        analyse_spans(*files).figures["fields"] == analyse_spans(work("P1", "P2")).figures["fields"]
    )


@pytest.mark.parametrize("author", ["gold", "organiser"])
def test_gold_in_kodocxais_form_is_left_out(author):
    files = (work(who, key="annotation_ids", secondary_spans=[]) for who in ("P1", "P2", author))
    assert jaccard(*files) == 0.5


def test_joined_raw_exports_are_refused():
    raw = raw_of(work("P1", "P2"))
    with pytest.raises(AssessmentError, match="the work of P1 on page p occurs twice"):
        analyse_spans(pd.concat([raw, raw.assign(words="1")]))


def test_a_raw_export_names_words_as_json_lines_do():
    raw = raw_of(work("P1", "P2"))
    assert set(raw.words) == {"1 2", "1"}
    assert jaccard(raw[raw.annotator == "P2"].astype({"words": float}), work("P3")) == 0.5
    assert jaccard(raw.reset_index()) == 0.5


def test_words_are_compared_only_where_their_numbers_mean_the_same():
    first = work("P1", words=[{"text": text} for text in "abc"])
    source = {"ids": "order", "words_sha256": hashlib.sha256(b"a\nb\nc").hexdigest()}
    assert jaccard(first, work("P2", key="annotation_ids", source=source)) == 0.5
    by_ids = work("P2", key="annotation_ids", source=source | {"ids": "file"})
    for second in by_ids, work("P2", words=[{"text": text} for text in "xabc"]):
        with pytest.raises(AssessmentError, match="number the words of page p differently"):
            analyse_spans(first, second)
