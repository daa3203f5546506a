import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.annotation.answers import FieldAnswer
from annotator.annotation.checks import checked
from annotator.annotation.content import Content
from annotator.annotation.design import AnnotationDesign
from annotator.annotation.spans import span_text
from annotator.core.errors import UserError
from annotator.pages.tables import Page
from tests.factories.annotation import ok, span
from tests.factories.pages import typed

PAGE = Page(width=400, height=200, words=typed("일자 : 1997. 8 . 13 . )", "  해 시 장 -"))
CONTENT = Content.of_page(PAGE)


def check(entry, **options):
    answer = {"field": FieldAnswer(**entry)}
    return checked(
        answer, AnnotationDesign(collection="c", fields=[{"name": "field", **options}]), CONTENT
    )["field"]


def drawn(box, text="김", words=()):
    return {"status": "ok", "spans": [{"words": words, "boxes": [{"box": box, "text": text}]}]}


@pytest.mark.parametrize(
    ("words", "options", "value"),
    [
        (range(1, 8), {}, "1997. 8 . 13"),
        (range(1, 8), {"keep_full_stop": True}, "1997. 8 . 13 ."),
        ([10, 8, 9, 9], {}, "장 해 시"),
        ([11], {}, "-"),
    ],
)
def test_a_span_keeps_its_order_and_is_trimmed(words, options, value):
    assert span_text(check(ok(*words), **options).spans[0], CONTENT) == value


def test_a_drawn_box_takes_its_place_in_the_value():
    entry = check(drawn([10, 41, 22, 59], " 김\n", words=[8, 9, 10]))
    assert span_text(entry.spans[0], CONTENT) == "김 해 시 장"


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (ok(12), "not among the page's 12"),
        (ok(-1), "not among"),
        (ok(2, evidence=[99]), "not among"),
        (ok(2, secondary=[span(40)]), "not among"),
        (ok(), "needs a span"),
        ({"status": "absent", "spans": [span(2)]}, "cannot be absent"),
        ({"status": "ok", "spans": [span(2), span(3)]}, "one value"),
        (ok(2, secondary=[span(2)]), "two spans"),
        (drawn([1000, 4000, 2000, 6000]), "outside the page"),
        (drawn([-5, 10, 20, 30]), "outside the page"),
        (drawn([30, 10, 20, 30]), "is empty"),
        (drawn([10, 10, 20, 30], ""), "Type the text"),
    ],
)
def test_an_impossible_answer_is_refused(entry, cause):
    with pytest.raises(UserError, match=cause):
        check(entry)


def test_an_unreadable_field_needs_no_words():
    assert check({"status": "string_na"}).spans == ()


@given(st.lists(st.integers(0, 11), min_size=2, unique=True), st.booleans())
def test_the_stored_form_is_stable_and_ignores_the_order_of_spans(words, keep):
    options = {"multiple": True, "keep_full_stop": keep}
    once = check({"status": "ok", "spans": [span(*words[:1]), span(*words[1:])]}, **options)
    turned = {"status": "ok", "spans": [span(*words[1:]), span(*words[:1])]}
    assert check(once.model_dump(), **options) == once == check(turned, **options)
