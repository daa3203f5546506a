import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.formats.readers.file_page import FilePage
from annotator.formats.words import Word, lines, reading_order, trim
from tests.factories.pages import typed


def read(words):
    return [" ".join(words[index].text for index in line) for line in lines(words)]


ROWS = ["one two three four five six seven eight nine ten"] * 2 + ["  and        the rest"]


@given(st.permutations(typed(*ROWS)), st.floats(-0.07, 0.07))
def test_lines_survive_any_file_order_and_a_skew_of_more_than_a_line(words, slope):
    skewed = [
        Word(text, (left, top + slope * left, right, bottom + slope * left))
        for text, (left, top, right, bottom), *_source in words
    ]
    assert read(skewed) == [" ".join(row.split()) for row in ROWS]


def test_small_and_tall_words_do_not_bend_a_line():
    words = typed("     a   b c", "     d e f")
    words += [Word(".", (75, 26, 79, 30)), Word("§", (10, 0, 40, 60))]
    assert read(words) == ["§ a . b c", "d e f"]


def test_vertical_text_is_read_in_columns_from_the_right():
    words = [
        Word(text, (x, y, x + 20, y + 60))
        for text, x, y in [("ccc", 0, 0), ("bbb", 30, 70), ("aaa", 30, 0)]
    ]
    assert read(words) == ["aaa bbb", "ccc"]


def test_a_right_to_left_line_is_split_and_read_from_the_right():
    sheet = FilePage()
    sheet.add_line("אב גד", (0, 0, 50, 10))
    assert [word.box[0] for word in sheet.words] == [30, 0]
    assert reading_order(sheet.words) == [0, 1]


@pytest.mark.parametrize(("keep", "span"), [(False, [1, 2, 3]), (True, [1, 2, 3, 4])])
def test_punctuation_is_trimmed_only_from_the_ends(keep, span):
    words = typed(": 1997 . 8 . )")
    assert trim(words, range(6), keep_full_stop=keep) == span
    assert trim(words, [0, 2]) == []
