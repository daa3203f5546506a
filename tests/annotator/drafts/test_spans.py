import pytest
from pydantic import ValidationError

from annotator.drafts.presets import DISPATCH, RECEIPTS
from annotator.drafts.rules import LabelRule
from annotator.drafts.spans import draft
from annotator.drafts.strings import match_string
from annotator.formats.labels import Label
from tests.factories.pages import typed


def values(rules, *rows, height=None):
    words = typed(*rows)
    drafts = draft(words, rules, height=height or 30 * len(rows) + 20)
    return {
        name: [
            " ".join(words[index].text for index in span) for span in found.spans + found.secondary
        ]
        for name, found in drafts.items()
    }


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("제 목 : 건축 허가", {"제목": ["건축 허가"]}),
        ("제목:건축 허가", {"제목": ["제목:건축 허가"]}),
        ("제목건축 허가", {"제목": ["제목건축 허가"]}),
        ("수신자 김해시장", {"수신": ["김해시장"]}),
        ("수신 수신처 참조", {"수신": ["수신처 참조"]}),
        ("수신 건축과장 기안 과장", {"수신": ["건축과장"]}),
        ("문서번호 건축 58-1            비고", {"문서번호": ["건축 58-1"]}),
        (
            "문서번호 건축 58 시행일 1997 . 8 . (3년)",
            {"문서번호": ["건축 58"], "시행일자": ["1997 . 8 ."]},
        ),
        ("문서번호                      비고", {}),
        ("수신처 : 각 동장", {}),
        ("위 제목 건에 대하여", {}),
        ("수신 :", {}),
    ],
)
def test_the_dispatch_preset_on_one_line(row, expected):
    assert values(DISPATCH.rules, row) == expected


def test_lower_drafts_are_secondary_and_the_letterhead_is_never_the_authority():
    rows = [
        "김 해 시 장",
        "수신 갑",
        "제목 긴 제목의",
        "     둘째 줄",
        "본문이다",
        "수신 을",
        "시장",
        "김 해 시 장",
    ]
    assert values(DISPATCH.rules, *rows) == {
        "수신": ["갑", "을"],
        "제목": ["긴 제목의 둘째 줄"],
        "발신명의": ["김 해 시 장"],
    }
    assert "발신명의" not in values(DISPATCH.rules, *rows[:-1])


def test_the_receipts_preset():
    rows = [
        "TAX INVOICE",
        "Corner (M) Shop (1234-X)",
        "12 Mill Road,",
        "Leeds",
        "Tel: 555",
        "Date 3 Mar 2018 12:06",
    ]
    rows += ["Sub Total 9.00", "Total GST 0.50", "Total           9.50", "Total paid 10.00"]
    assert values(RECEIPTS.rules, *rows) == {
        "company": ["Corner (M) Shop"],
        "address": ["12 Mill Road, Leeds"],
        "date": ["3 Mar 2018"],
        "total": ["9.50"],
    }


def test_an_organiser_s_rule_is_data_and_its_phrases_are_literal():
    rule = LabelRule.model_validate(
        {"labels": ["No.(*"], "patterns": ["@-##"], "take": "match", "prefer": "last"}
    )
    assert values({"n": rule}, "no.(* A-12", "NO.(*  x B-34 y", "No A-56") == {
        "n": ["B-34", "A-12"]
    }


@pytest.mark.parametrize(
    "data", [{}, {"labels": [" "]}, {"labels": ["a"], "take": "match"}, {"labels": ["a"], "top": 1}]
)
def test_a_rule_that_cannot_match_is_refused(data):
    with pytest.raises(ValidationError):
        LabelRule.model_validate(data)


def test_a_string_matches_whole_words_by_value_norm():
    words = typed("No. 7 , Mill", "Road. 19.50")
    assert match_string(words, "NO.7,MILL ROAD").spans == [[0, 1, 2, 3, 4]]
    assert match_string(words, "9.50").status == "undecided"
    assert match_string(words, "..").status == "undecided"


def test_among_several_matches_the_labelled_one_wins_else_the_topmost():
    words = typed("TEA 9.50", "SUB TOTAL 9.50", "TOTAL : 9.50", "CASH 9.50")
    assert match_string(words, "9.50", rule=RECEIPTS.rules["total"]) == Label(
        "ok", [[7]], [[1], [4], [9]], "9.50"
    )
    assert match_string(words, "9.50") == Label("ok", [[1]], [[4], [7], [9]], "9.50")
