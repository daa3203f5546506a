import json

import pytest
from sklearn.metrics import cohen_kappa_score

from assessment import analyse_spans
from assessment.analysis import Upload
from assessment.errors import AssessmentError
from assessment.files.span_files import read_annotations
from assessment.statistics.field_agreement import field_agreement
from assessment.statistics.spans import box_iou, same_answer, span_jaccard, string_match
from tests.factories.analysis import span

ABSENT = span(status="absent")


def lines(name, *records):
    return Upload(name, "\n".join(map(json.dumps, records)).encode())


def record(page, **entry):
    return {"doc_id": page, "fields": {"f": {"status": "ok", **entry}}}


def test_table_2_of_the_kodocxai_paper(shared):
    fields = analyse_spans(shared / "kodocxai/a1.jsonl", shared / "kodocxai/a2.jsonl").figures[
        "fields"
    ]
    keys = ["kappa", "status_agreement", "exact_span", "span_jaccard"]
    assert {name: [round(field[key], 3) for key in keys] for name, field in fields.items()} == {
        "제목": [1, 0.967, 1, 1],
        "수신": [1, 0.983, 0.983, 0.997],
        "문서번호": [1, 0.983, 0.972, 0.986],
        "시행일자": [1, 0.983, 0.917, 0.968],
        "발신명의": [1, 0.967, 1, 1],
    }
    assert [field["exact_span_n"] for field in fields.values()] == [55, 59, 36, 36, 38]


def test_kappa_is_on_presence_and_spans_only_where_both_found_the_field():
    a = [span(1, 2), span(1), ABSENT, ABSENT, span(4, status="string_na"), span(9)]
    b = [span(2, 3), ABSENT, ABSENT, ABSENT, span(4), span(9)]
    figures = field_agreement({str(i): {"A": a[i], "B": b[i]} for i in range(6)})
    kappa = cohen_kappa_score([1, 1, 0, 0, 1, 1], [1, 0, 0, 0, 1, 1])
    keys = ["kappa", "status_agreement", "exact_span", "span_jaccard"]
    assert [figures[key].value for key in keys] == pytest.approx([kappa, 4 / 6, 2 / 3, 7 / 9])


def test_three_annotators_are_compared_pair_by_pair():
    pages = {"p": {"A": span(1), "B": span(1), "C": ABSENT}, "q": {"A": span(1), "C": span(2)}}
    figures = field_agreement(pages)
    assert figures["status_agreement"].value == pytest.approx((1 / 3 + 1) / 2)
    assert figures["span_jaccard"].value == 0.5
    # Fleiss: agreement 2/3, and the share "present" is (2/3 + 1) / 2.
    assert figures["kappa"].value == pytest.approx((2 / 3 - 26 / 36) / (1 - 26 / 36))


def test_drawn_boxes_count_as_words_when_they_overlap():
    here, near, far = (span(boxes=[(left, 0, left + 10, 10)]) for left in (0, 2, 50))
    assert (box_iou(here, near), box_iou(here, far)) == (pytest.approx(8 / 12), 0)
    assert (span_jaccard(here, near), span_jaccard(here, far)) == (1, 0)
    assert box_iou(here, span(1)) is None


def test_values_are_compared_in_normal_form_where_both_could_read_them():
    assert string_match(span(1, text=": 김 해 시"), span(2, text="김해시."))
    assert string_match(span(1, text="a"), span(1, text="a", status="string_na")) is None
    assert not same_answer(span(1, text="12"), span(1, text="13"))


def test_a_repeated_id_is_told_apart_by_its_occurrence():
    first = lines("a.jsonl", record("p", annotation_ids=[7, 8]))
    second = lines("b.jsonl", record("p", annotation_ids=[7, 8], annotation_occ=[0, 1]))
    assert analyse_spans(first, second).figures["fields"]["f"]["span_jaccard"] == 1 / 3


def test_one_value_needs_no_list():
    spellings = ("a", ["9.50"]), ("b", "9.50")
    study, _reading = read_annotations(
        [lines(name, record("p", words=[1], values=given)) for name, given in spellings]
    )
    a, b = study.annotations
    assert a.fields["f"].values == b.fields["f"].values == ("9.50",)


def test_no_page_in_common_is_undefined():
    files = lines("a.jsonl", record("p", words=[1])), lines("a.jsonl", record("q", words=[1]))
    field = analyse_spans(*files).figures["fields"]["f"]
    assert (field["kappa"], field["span_jaccard"]) == (None, None)
    assert "no page in common" in field["kappa_reason"]


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([{"id": 1}], "line 1: a record needs"),
        ([record("p", words=[1]), record("p", words=[2])], "line 2: page p occurs twice"),
        ([record("p", words="1 2")], "line 1: the field f needs"),
        ([record("p", words=[1], status="maybe")], "line 1: the field f needs"),
        ([record("p", annotation_ids=[1], annotation_occ=[0, 0])], "line 1: the field f needs"),
        ([record("p", words=[1, "n/a"])], "line 1: the field f needs"),
        ([record("p")], "line 1: the field f needs"),
    ],
)
def test_a_malformed_file_is_named(records, cause):
    with pytest.raises(AssessmentError, match=f"b.jsonl, {cause}"):
        analyse_spans(lines("a.jsonl", record("p", words=[1])), lines("b.jsonl", *records))


def test_words_without_a_status_are_a_readable_value():
    lines = [b'{"doc_id": "p", "fields": {"f": {"words": %s}}}' % w for w in (b"[1, 2]", b"[2]")]
    figures = analyse_spans(*map(Upload, "ab", lines)).figures["fields"]["f"]
    assert (figures["status_agreement"], figures["span_jaccard"]) == (1, 0.5)


def test_the_same_words_match_in_whatever_order_they_were_joined():
    date = span(1, 2, 3, text="08/ 14/ 87")
    assert same_answer(date, span(1, 2, 3, text="14/ 87 08/"))
    assert not string_match(date, span(4, 5, 6, text="14/ 08/ 87"))
    assert not string_match(date, span(1, 2, 3, text="14/ 37 08/"))
